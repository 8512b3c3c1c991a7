"""Asks a snapshot for suggestions, for stored videos and new ones alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from vidann.core.arrays import Floats
from vidann.core.features import Rows
from vidann.core.groups import group_number
from vidann.core.neighbours import LeaveOut, Neighbours, Searcher
from vidann.core.suggestions import Suggestion
from vidann.core.uploads import Metadata
from vidann.models.videos import Video
from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.settings import Settings
from vidann.storage import decisions, joined_groups, teaching, videos
from vidann.storage.decisions import Decided
from vidann.storage.indexes import open_tagger
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import rows_from
from vidann.storage.snapshots import Snapshot
from vidann.storage.tag_rules import TagRules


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
        hidden = teaching.hidden_since(db, snapshot.counter)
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
