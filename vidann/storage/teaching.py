"""The videos that a snapshot learns from, and what has changed about them since it was built."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select, true, union

from vidann.core.uploads import METADATA_FIELDS
from vidann.storage.catalog import Record, library_state
from vidann.storage.features import is_ready
from vidann.storage.schema import features, removals, snapshots, videos

_METADATA = tuple(videos.c[name] for name in METADATA_FIELDS)


def teachers(db: Connection, encoder: str, after: int, limit: int) -> Sequence[Record]:
    """A page of the videos to learn from, in key order."""
    extracted = (features.c.video == videos.c.key) & (features.c.encoder == encoder)
    return db.execute(
        select(videos.c.key, videos.c.id, videos.c.content, *_METADATA, features.c.row_count)
        .select_from(videos.outerjoin(features, extracted))
        .where(videos.c.key > after, videos.c.teaches, videos.c.location.is_(None) | features.c.video.is_not(None))
        .order_by(videos.c.key)
        .limit(limit)
    ).all()


def pictured(db: Connection, encoder: str, after: int, limit: int) -> Sequence[Record]:
    """A page of the videos that have this encoder's features and are not private, in key order."""
    return db.execute(
        select(videos.c.key, videos.c.id, *_METADATA, features.c.duration, features.c.shot_count)
        .join_from(videos, features)
        .where(videos.c.key > after, features.c.encoder == encoder, ~videos.c.private)
        .order_by(videos.c.key)
        .limit(limit)
    ).all()


def hidden_since(db: Connection, counter: int) -> list[int]:
    """The videos that a snapshot built at `counter` may have learnt from, and must no longer use. Sorted."""
    private = select(videos.c.key).where(videos.c.private == true(), videos.c.revised > counter)
    return sorted(db.scalars(union(private, select(removals.c.video).where(removals.c.revised > counter))))


def revised_since(db: Connection, counter: int, encoder: str, enough: int | None = None) -> int:
    """How many videos teach something other than they did at `counter`. Those not yet extracted do not count.

    With `enough`, the answer tells only whether they are that many, which seldom takes any counting.
    """
    before = db.scalar(select(func.max(snapshots.c.revisions)).where(snapshots.c.counter <= counter))
    if before is not None and library_state(db).revisions - before < (enough or 1):
        return 0
    edited = select(videos.c.key).where(videos.c.revised > counter, is_ready(encoder)).order_by(videos.c.revised.desc())
    gone = select(removals.c.video).where(removals.c.revised > counter)
    counts = (select(func.count()).select_from(rows.limit(enough).subquery()) for rows in (edited, gone))
    return sum(db.execute(count).scalar_one() for count in counts)
