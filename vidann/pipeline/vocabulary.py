"""The vocabulary as users see it: what the live snapshot has learnt, with the rules and the decisions on each tag."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from vidann.pipeline.rules import current_rules
from vidann.pipeline.services import Services
from vidann.storage import decisions, snapshots, videos
from vidann.storage.indexes import open_tagger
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


def list_tags(services: Services) -> list[Tag]:
    """The commonest first."""
    rules = current_rules(services.catalog)
    with services.catalog.read() as db:
        live = snapshots.live(db)
        hidden = videos.hidden_since(db, live.counter) if live else []
        verdicts = Counter({(key, accepted): count for key, accepted, count in decisions.tallies(db)})
    learnt: dict[str, tuple[str, int]] = {}
    quality: dict[str, float] = {}
    if live:
        tagger = open_tagger(services.objects, live)
        vocabulary, weights = tagger.corpus.vocabulary, tagger.corpus.weights[~np.isin(tagger.corpus.keys, hidden)]
        words, counts = np.unique(weights.indices[weights.data > 0], return_counts=True)
        spellings = map(vocabulary.spelling, words)
        learnt = {tag_key(tag): (tag, count) for tag, count in zip(spellings, counts.tolist(), strict=True)}
        quality = tagger.quality()

    def tag(key: str) -> Tag:
        spelling, uses = learnt.get(key, ("", 0))
        rule = rules.by_key.get(key, Rule(key, spelling))
        measured = round(quality[key], 3) if key in quality else None
        tallies = verdicts[key, True], verdicts[key, False]
        return Tag(rule.tag, rule.term, uses, measured, *tallies, rule.added, rule.blocked, rule.merged_into)

    return sorted(map(tag, learnt.keys() | rules.by_key), key=lambda one: (-one.videos, one.tag))
