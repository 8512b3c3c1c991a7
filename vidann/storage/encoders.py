"""Which encoders a library extracts with: its own, and the live snapshot's until the new one is published."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Select, delete, exists, select, update

from vidann.storage import codebooks, work
from vidann.storage.catalog import Now, library_state
from vidann.storage.features import HAS_FEATURES
from vidann.storage.schema import features, library, snapshots, videos
from vidann.storage.schema import work as work_table


def encoders_in_use(db: Connection) -> list[str]:
    """The one that serves suggestions comes first."""
    state = library_state(db)
    serving = db.scalar(select(snapshots.c.encoder).where(snapshots.c.id == state.snapshot))
    return [encoder for encoder in dict.fromkeys([serving, state.encoder]) if encoder]


def serving_encoder(db: Connection) -> str:
    """Empty until the library has one."""
    return next(iter(encoders_in_use(db)), "")


def use_encoder(db: Connection, encoder: str) -> None:
    db.execute(update(library).values(encoder=encoder, barren_at=None))
    queue_extractions(db)


def queue_extractions(db: Connection) -> None:
    """Queue the features that the encoders and codebooks in use lack, and drop the work of any other."""
    drop_unused_work(db)
    for encoder in encoders_in_use(db):
        work.queue_missing(db, encoder, _lacking(encoder), work.Priority.BACKFILL)
    queue_keyframes(db, None, work.Priority.BACKFILL)


def drop_unused_work(db: Connection) -> None:
    steps = [work.ANNOTATE, *encoders_in_use(db), *codebooks.in_use(db)]
    db.execute(delete(work_table).where(work_table.c.step.not_in(steps)))


def queue_keyframes(db: Connection, keys: Collection[int] | None, priority: int) -> None:
    """For these videos, or all. Only one that has its vectors is queued, so that keyframes never hold up its tags."""
    for identity in codebooks.in_use(db):
        lacking = _lacking(identity).where(HAS_FEATURES)
        work.queue_missing(db, identity, lacking if keys is None else lacking.where(videos.c.key.in_(keys)), priority)


def _lacking(identity: str) -> Select[*tuple[Any, ...]]:
    extracted = exists().where(features.c.video == videos.c.key, features.c.encoder == identity)
    return select(videos.c.key, Now()).where(videos.c.location.is_not(None), ~extracted)
