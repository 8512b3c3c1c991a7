"""What users are told about a library and about each of its videos."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from vidann.storage import backups, decisions, features, hits, snapshots, suggestions, tallies, videos
from vidann.storage.catalog import library_state
from vidann.storage.encoders import serving_encoder
from vidann.storage.hits import Hit
from vidann.storage.schema import annotations, work
from vidann.storage.schema import videos as videos_table
from vidann.storage.suggestions import Suggestions
from vidann.storage.work import FOR_KEYFRAMES

MAX_PROBLEMS = 1000


@dataclass(frozen=True, slots=True)
class Problem:
    id: str
    location: str
    set_aside: bool
    """If not, the next run tries it again."""
    reason: str


@dataclass(frozen=True, slots=True)
class Status:
    videos: int = 0
    extracted: int = 0
    annotated: int = 0
    failed: int = 0
    snapshot: str | None = None
    text_only: int = 0
    waiting: int = 0
    """Videos with a step still to do."""
    encoder: str | None = None
    held: bool = False
    """Whether a rollback has stopped automatic publishing."""
    refusal: str | None = None
    """Why the newest snapshot was not published, if the gate refused it."""
    backfill_paused: bool = False
    backing_up: bool = False
    """Whether an open backup keeps collection from deleting."""
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class VideoState(Suggestions):
    state: str
    """`annotated`, `waiting` or `failed`."""
    reason: str | None
    """Why it failed or had to wait, or why only part of its file was used."""
    snapshot: str | None
    path: str | None
    title: str
    description: str
    category: str
    group: str
    uploader_tags: tuple[str, ...]
    accepted: tuple[str, ...]
    rejected: tuple[str, ...]
    private: bool
    duration: float | None
    shot_count: int | None
    concepts: tuple[Hit, ...]


def read_status(db: Connection) -> Status:
    state = library_state(db)
    troubled = select(videos_table.c.id, videos_table.c.location, work.c.set_aside, work.c.reason).join_from(
        work, videos_table
    )
    problems = db.execute(troubled.where(work.c.reason.is_not(None)).order_by(work.c.video).limit(MAX_PROBLEMS))
    return Status(
        videos=tallies.count(db, "videos"),
        extracted=tallies.count(db, "extracted", state.encoder or ""),
        annotated=tallies.count(db, "annotated"),
        failed=tallies.count(db, "failed"),
        snapshot=state.snapshot,
        text_only=tallies.count(db, "text_only"),
        waiting=tallies.count(db, "waiting"),
        encoder=state.encoder,
        held=state.held,
        refusal=next((newest.refusal for newest in snapshots.kept(db)), None),
        backfill_paused=state.backfill_paused,
        backing_up=backups.any_open(db),
        problems=tuple(Problem(*row) for row in problems),
    )


def read_videos(db: Connection, keys: Sequence[int]) -> list[VideoState]:
    described = videos.describe(db, keys)
    keys = [key for key in keys if key in described]
    stored = suggestions.load(db, keys)
    snapshot_of = dict(
        db.execute(select(annotations.c.video, annotations.c.snapshot).where(annotations.c.video.in_(keys))).all()
    )
    queued = db.execute(select(work).where(work.c.video.in_(keys), ~FOR_KEYFRAMES))
    troubles = {row.video: row for row in queued if row.reason}
    extracted = features.of_videos(db, serving_encoder(db), keys)
    decided, sighted = decisions.of_videos(db, keys), hits.of_videos(db, keys)
    states = []
    for key, tags in zip(keys, suggestions.present(db, [stored[key] for key in keys]), strict=True):
        video, trouble, found = described[key], troubles.get(key), extracted.get(key)
        failed = trouble and trouble.set_aside
        states.append(
            VideoState(
                id=video.id,
                tags=tags,
                state="failed" if failed else "annotated" if key in snapshot_of else "waiting",
                reason=trouble.reason if trouble else (found.warning or None) if found else None,
                snapshot=snapshot_of.get(key),
                path=video.location,
                title=video.title,
                description=video.description,
                category=video.category,
                group=video.group,
                uploader_tags=tuple(video.tags),
                accepted=decided[key].accepted,
                rejected=decided[key].rejected,
                private=video.private,
                duration=round(found.duration, 4) if found else None,
                shot_count=found.shot_count if found else None,
                concepts=tuple(sighted[key]),
            )
        )
    return states
