"""The feed of changes: each id once, under the cursor of its latest change.

Cursors are given out in the order of commits, so a reader that asks for what follows its last one misses nothing.
"""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from vidann.storage.catalog import advance
from vidann.storage.schema import changes


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    cursor: int
    removed: bool


def record(db: Connection, ids: Collection[str], *, removed: bool = False) -> None:
    if ids:
        first = advance(db, len(ids)) - len(ids) + 1
        db.execute(delete(changes).where(changes.c.id.in_(ids)))
        rows = [{"id": video_id, "cursor": cursor, "removed": removed} for cursor, video_id in enumerate(ids, first)]
        db.execute(insert(changes), rows)


def after(db: Connection, cursor: int, limit: int) -> list[Change]:
    rows = db.execute(select(changes).where(changes.c.cursor > cursor).order_by(changes.c.cursor).limit(limit))
    return [Change(*row) for row in rows]
