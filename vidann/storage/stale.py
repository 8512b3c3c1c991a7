"""Stored suggestions that another snapshot made than the live one, and queuing them to be redone."""

from math import inf
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, select, tuple_

from vidann.storage import work
from vidann.storage.catalog import PAGE, Catalog
from vidann.storage.features import is_ready
from vidann.storage.schema import annotations, snapshots, videos
from vidann.storage.snapshots import Snapshot


def queue(catalog: Catalog, live: Snapshot, limit: int | None) -> None:
    """Queue every suggestion of a withdrawn snapshot, then up to `limit` of the stalest. A page at a time."""
    with catalog.read() as db:
        withdrawn = set(db.scalars(select(snapshots.c.id).where(snapshots.c.state == "withdrawn")))
        others = [name for name in _snapshots_in_use(db) if name != live.id]
    for name in others:
        if name in withdrawn:
            _queue_made_by(catalog, name, live, work.Priority.WITHDRAWN, inf)
    left = inf if limit is None else limit
    for name in others:
        if name not in withdrawn:
            left -= _queue_made_by(catalog, name, live, work.Priority.STALE, left)


def any_unqueued(db: Connection, live: Snapshot) -> bool:
    return (
        db.scalar(_redoable(live).where(_stale(live), ~work.is_queued(annotations.c.video, work.ANNOTATE)).limit(1))
        is not None
    )


def _snapshots_in_use(db: Connection) -> list[str]:
    """Those that stored suggestions were made by, the one with the stalest first."""
    order = annotations.c["snapshot", "annotated_at"]
    stalest: dict[str, float] = {}
    heads = select(*order).order_by(*order).limit(1)
    while head := db.execute(heads.where(annotations.c.snapshot > next(reversed(stalest), ""))).first():
        stalest[head.snapshot] = head.annotated_at
    return sorted(stalest, key=stalest.__getitem__)


def _queue_made_by(catalog: Catalog, snapshot: str, live: Snapshot, priority: int, most: float) -> int:
    order = annotations.c["annotated_at", "video"]
    rows = select(*order).where(annotations.c.snapshot == snapshot).order_by(*order)
    queued, place = 0, (0.0, 0)
    while queued < most:
        with catalog.write() as db:
            page = db.execute(rows.where(tuple_(*order) > place).limit(int(min(4 * PAGE, most - queued)))).all()
            if not page:
                break
            place, keys = (page[-1].annotated_at, page[-1].video), [row.video for row in page]
            work.hurry(db, work.ANNOTATE, keys, priority)
            queued += work.queue_missing(db, work.ANNOTATE, _redoable(live).where(videos.c.key.in_(keys)), priority)
    return queued


def _redoable(live: Snapshot) -> Select[*tuple[Any, ...]]:
    return (
        select(annotations.c.video, annotations.c.annotated_at)
        .join_from(annotations, videos)
        .where(is_ready(live.encoder))
    )


def _stale(live: Snapshot) -> ColumnElement[bool]:
    # Two ranges, unlike `!=`, are answered from the index, which keeps an idle run cheap.
    return (annotations.c.snapshot < live.id) | (annotations.c.snapshot > live.id)
