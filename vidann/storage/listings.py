"""When each scheduled source was listed, who listens to it, and what its listings have read."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, delete, insert, select, update

from vidann.storage.catalog import Record
from vidann.storage.schema import leases, listings, readings, recollections


def by_source(db: Connection) -> dict[str, Record]:
    return {row.source: row for row in db.execute(select(listings))}


def record(db: Connection, source: str, **values: Any) -> None:
    if not db.execute(update(listings).where(listings.c.source == source).values(values)).rowcount:
        db.execute(insert(listings).values(source=source, **values))


def take_turn(db: Connection, source: str, lease: str) -> bool:
    """False while another run is listing the source."""
    if db.scalar(
        select(listings.c.source).join(leases, leases.c.token == listings.c.lease).where(listings.c.source == source)
    ):
        return False
    record(db, source, lease=lease)
    return True


def marks_after(db: Connection, source: str, mark: str, limit: int) -> Sequence[str]:
    rows = select(readings.c.mark).where(readings.c.source == source, readings.c.mark > mark)
    return db.scalars(rows.order_by(readings.c.mark).limit(limit)).all()


def readings_of(db: Connection, source: str, marks: Collection[str]) -> Sequence[Record]:
    rows = select(readings.c.mark, readings.c.found).where(readings.c.source == source, readings.c.mark.in_(marks))
    return db.execute(rows).all()


def keep_readings(db: Connection, source: str, found: Mapping[str, Any]) -> None:
    forget_readings(db, source, list(found))
    db.execute(insert(readings), [{"source": source, "mark": mark, "found": what} for mark, what in found.items()])


def recollection(db: Connection, source: str) -> Any | None:
    return db.scalar(select(recollections.c.found).where(recollections.c.source == source))


def begin_recollection(db: Connection, source: str) -> str:
    """Returns the token for `keep_recollection`, which lapses if the recollections are forgotten meanwhile."""
    token = uuid4().hex
    db.execute(delete(recollections).where(recollections.c.source == source))
    db.execute(insert(recollections).values(source=source, token=token))
    return token


def keep_recollection(db: Connection, token: str, found: Any) -> None:
    db.execute(update(recollections).where(recollections.c.token == token).values(found=found))


def forget_recollections(db: Connection) -> None:
    db.execute(delete(recollections))


def forget_readings(db: Connection, source: str, marks: Collection[str]) -> None:
    db.execute(delete(readings).where(readings.c.source == source, readings.c.mark.in_(marks)))
