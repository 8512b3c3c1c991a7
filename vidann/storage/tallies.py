"""Exact counts that take no counting. Triggers keep them: see migrations/triggers.py."""

from sqlalchemy import Connection, delete, select

from vidann.storage.schema import tallies


def count(db: Connection, kind: str, name: str = "") -> int:
    return db.scalar(select(tallies.c.value).where(tallies.c.kind == kind, tallies.c.name == name)) or 0


def by_name(db: Connection, kind: str, limit: int | None = None) -> dict[str, int]:
    """Those that are not zero, in the order of their names."""
    rows = select(tallies.c.name, tallies.c.value).where(tallies.c.kind == kind, tallies.c.value != 0)
    return dict(db.execute(rows.order_by(tallies.c.name).limit(limit)).all())


def forget_zeros(db: Connection) -> None:
    db.execute(delete(tallies).where(tallies.c.value == 0))
