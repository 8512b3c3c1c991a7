"""The feed of changes: each id once, under the cursor of its latest change.

Cursors are given out in the order of commits, so a reader that asks for what follows its last one misses nothing.
"""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, insert, select, update

from vidann.storage.catalog import Now, advance, library_state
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


def announce_all(db: Connection) -> None:
    """Move the whole feed past any cursor that was given out after this catalog's backup.

    Those numbers are lost, but the counter gains far less than a million a second, so it never overtakes the clock.
    """
    microseconds = int(db.execute(select(Now())).scalar_one() * 1e6)
    first = advance(db, max(0, microseconds - library_state(db).counter))
    places = select(changes.c.id, func.row_number().over(order_by=changes.c.cursor).label("place")).subquery()
    moved = db.execute(update(changes).where(changes.c.id == places.c.id).values(cursor=places.c.place + first))
    advance(db, moved.rowcount)


def after(db: Connection, cursor: int, limit: int) -> list[Change]:
    rows = db.execute(select(changes).where(changes.c.cursor > cursor).order_by(changes.c.cursor).limit(limit))
    return [Change(*row) for row in rows]
