"""The vocabulary as users see it: what the live snapshot has learnt, with the rules and the decisions on each tag."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.storage import decisions, snapshots, teaching
from vidann.storage.catalog import Catalog, library_state, pages
from vidann.storage.indexes import open_tagger
from vidann.storage.objects import ObjectStore
from vidann.storage.snapshots import Snapshot
from vidann.storage.tag_rules import Rule
from vidann.text.tags import tag_key


@dataclass(frozen=True, slots=True)
class Tag:
    tag: str
    id: str | None
    """In a controlled vocabulary."""
    videos: int
    """How many the live snapshot learnt it from."""
    quality: float | None
    """Measured on held-out videos, where there were enough."""
    accepted: int
    rejected: int
    added: bool
    blocked: bool
    merged_into: str | None


def list_tags(services: Services, containing: str = "", part: slice = slice(None)) -> list[Tag]:
    """The commonest first, and those that start with `containing` before those that hold it."""
    with services.catalog.read() as db:
        live, ruled_at = snapshots.live(db), library_state(db).ruled_at
        hidden = tuple(teaching.hidden_since(db, live.counter) if live else ())
    everything = _known(services.catalog, services.objects, live, hidden, ruled_at)
    wanted = tag_key(containing)
    keys = [key for key in everything if wanted in key]
    keys = sorted(keys, key=lambda key: not key.startswith(wanted))[part]
    with services.catalog.read() as db:
        verdicts = Counter({(key, yes): n for page in pages(keys) for key, yes, n in decisions.tallies(db, page)})
    return [replace(everything[key], accepted=verdicts[key, True], rejected=verdicts[key, False]) for key in keys]


@lru_cache(maxsize=1)
def _known(
    catalog: Catalog, objects: ObjectStore, live: Snapshot | None, hidden: tuple[int, ...], ruled_at: int
) -> dict[str, Tag]:
    """By key, with no decisions counted."""
    rules = current_rules(catalog)
    learnt: dict[str, tuple[str, int]] = {}
    quality: dict[str, float] = {}
    if live:
        tagger = open_tagger(objects, live)
        vocabulary, weights = tagger.corpus.vocabulary, tagger.corpus.weights[~np.isin(tagger.corpus.keys, hidden)]
        words, counts = np.unique(weights.indices[weights.data > 0], return_counts=True)
        spellings = map(vocabulary.spelling, words)
        learnt = {tag_key(tag): (tag, count) for tag, count in zip(spellings, counts.tolist(), strict=True)}
        quality = tagger.quality()

    def tag(key: str) -> Tag:
        spelling, uses = learnt.get(key, ("", 0))
        rule = rules.by_key.get(key, Rule(key, spelling))
        measured = round(quality[key], 3) if key in quality else None
        return Tag(rule.tag, rule.term, uses, measured, 0, 0, rule.added, rule.blocked, rule.merged_into)

    known = {key: tag(key) for key in learnt.keys() | rules.by_key}
    return dict(sorted(known.items(), key=lambda entry: (-entry[1].videos, entry[1].tag)))
