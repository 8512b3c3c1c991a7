"""Asking a snapshot for suggestions, and the task that stores them."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from vidann.core.arrays import Floats
from vidann.core.errors import LibraryError
from vidann.core.features import Rows
from vidann.core.groups import group_number
from vidann.core.neighbours import LeaveOut, Neighbours, Searcher
from vidann.core.suggestions import Suggestion
from vidann.core.uploads import Metadata
from vidann.models.videos import Video
from vidann.models.worth import teaching_worth
from vidann.pipeline.annotate import BATCH_VIDEOS
from vidann.pipeline.concepts.detecting import find_hits
from vidann.pipeline.rules import current_rules
from vidann.pipeline.services import Services
from vidann.settings import Settings
from vidann.storage import counters, decisions, hits, joined_groups, snapshots, suggestions, videos, work
from vidann.storage.catalog import library_state
from vidann.storage.decisions import Decided
from vidann.storage.indexes import open_tagger
from vidann.storage.leases import hold_lease
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import rows_from
from vidann.storage.snapshots import Snapshot
from vidann.storage.tag_rules import TagRules
from vidann.storage.work import Claim


@dataclass(frozen=True)
class _OnDemand:
    """Opening the shards checks gigabytes of a large library, which text alone should not wait for."""

    services: Services
    snapshot: Snapshot

    def search(self, vectors: Floats, k: int, leave_out: LeaveOut) -> Neighbours:
        return self._opened.search(vectors, k, leave_out)

    @cached_property
    def _opened(self) -> Searcher:
        return self.services.searchers.open(self.snapshot)


def ask(services: Services, snapshot: Snapshot, batch: Sequence[Video], asked: Settings) -> list[list[Suggestion]]:
    with services.catalog.read() as db:
        hidden = videos.hidden_since(db, snapshot.counter)
        joined = joined_groups.of_videos(db, snapshot.id, [video.key for video in batch])
    batch = [replace(video, group=joined.get(video.key, video.group)) for video in batch]
    tagger, rules = open_tagger(services.objects, snapshot), current_rules(services.catalog)
    options: dict[str, Any] = {"model": asked.model, "top": asked.top, "threshold": asked.threshold}
    found = tagger.suggest(batch, _OnDemand(services, snapshot), hidden=hidden, blocked=rules.withheld, **options)
    # The snapshot may be older than a closed vocabulary.
    return [[replace(s, tag=rules.preferred(s.tag)) for s in own if rules.allows(s.key)] for own in found]


def as_video(rules: TagRules, key: int, video_id: str, metadata: Metadata, rows: Rows, decided: Decided) -> Video:
    seen, rejected = rules.apply(metadata, decided)
    return Video(key, group_number(metadata.group, video_id), seen, rows, rejected)


def stored_videos(services: Services, encoder: str, keys: Collection[int]) -> dict[int, Video]:
    """Those of the videos that are text only, or have this encoder's features."""
    rules = current_rules(services.catalog)
    with services.catalog.read() as db:
        described, decided = videos.describe(db, keys), decisions.of_videos(db, keys)
    rows = {key: Rows.none() for key, video in described.items() if not video.location}
    for stored, piece in read_pieces(services.catalog, services.objects, encoder, "rows", described.keys() - rows):
        rows[stored.video] = rows_from(piece)
    return {
        key: as_video(rules, key, video.id, videos.metadata_of(video), rows[key], decided[key])
        for key, video in described.items()
        if key in rows
    }


def annotate_batch(services: Services, since: float, sharers: int) -> dict[str, Any]:
    """The task. A video that lacks features is let go, because storing them queues it again."""
    settings = services.settings
    with hold_lease(services.catalog, settings.lease_seconds) as lease:
        with services.catalog.claim() as db:
            live = snapshots.live(db)
            began = library_state(db).counter
            claims = work.claim(db, lease, work.ANNOTATE, BATCH_VIDEOS, since) if live else []
        if not live or not claims:
            return {"handled": 0, "videos": 0}
        batch = _readable_videos(services, live.encoder, claims)
        found = ask(services, live, list(batch.values()), settings)
        results = dict(zip(batch, found, strict=True))
        corpus = open_tagger(services.objects, live).corpus
        worth = {key: teaching_worth(corpus, batch[key], own) for key, own in results.items()}
        sighted = find_hits(services, live, batch)
        with services.catalog.write() as db:
            # Otherwise the claims lapse with the lease, and the batch is done again.
            state, hidden = library_state(db), videos.hidden_since(db, began)
            current = state.snapshot == live.id and state.ruled_at <= began and not suggestions.cite(found, hidden)
            held = work.finish(db, claims) if current else []
            kept = {claim.video: results[claim.video] for claim in held if claim.video in results}
            counters.count_annotations(db, [claim for claim in held if claim.video in kept])
            suggestions.store(db, live.id, kept, worth)
            hits.store(db, {key: sighted[key] for key in kept})
    return {"handled": len(held), "videos": len(kept)}


def _readable_videos(services: Services, encoder: str, claims: Sequence[Claim]) -> dict[int, Video]:
    """A video whose features are damaged waits, with the reason, and holds up no other."""
    try:
        return stored_videos(services, encoder, [claim.video for claim in claims])
    except LibraryError as error:
        if len(claims) > 1:
            half = len(claims) // 2
            return _readable_videos(services, encoder, claims[:half]) | _readable_videos(
                services, encoder, claims[half:]
            )
        logging.getLogger(__name__).warning("%s", error)
        with services.catalog.write() as db:
            work.give_up(db, claims[0], str(error), set_aside=False)
        return {}
