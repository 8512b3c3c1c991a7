"""Backups in the catalog: while one is open no named object is deleted, and a restored dump is told from its source."""

from uuid import uuid4

from sqlalchemy import Connection, delete, func, insert, select, text, update

from vidann.core.errors import LibraryError
from vidann.storage.catalog import Now
from vidann.storage.schema import backups

MAX_HOURS = 7 * 24
"""A forgotten backup must not keep removed videos' bytes for ever."""

_OPEN = backups.c.ended_at.is_(None) & (backups.c.expires_at > Now())


def begin(db: Connection, seconds: float) -> str:
    name = uuid4().hex[:12]
    db.execute(insert(backups).values(name=name, expires_at=Now() + seconds))
    return name


def end(db: Connection, name: str) -> None:
    if not db.execute(update(backups).where(backups.c.name == name, _OPEN).values(ended_at=Now())).rowcount:
        raise LibraryError(
            f"Backup {name!r} is not open. If its time ran out, its copy may lack objects that its dump names. "
            "Take it again, with more --hours."
        )


def any_open(db: Connection) -> bool:
    return db.scalar(select(backups.c.name).where(_OPEN).limit(1)) is not None


def age(db: Connection) -> float | None:
    """Seconds since the last backup ended, if any has."""
    return db.scalar(select(Now() - func.max(backups.c.ended_at)))


def awaits_restore(db: Connection) -> bool:
    """A dump holds a materialized view's query and not its rows, so restoring one gives `born` another value."""
    return _has_birth(db) and bool(db.scalar(text("SELECT birth.born <> library.born FROM birth, library")))


def note_restored(db: Connection) -> None:
    """The dump's own backup is open in it, and must not go on holding collection."""
    db.execute(delete(backups).where(backups.c.ended_at.is_(None)))
    if _has_birth(db):
        db.execute(text("UPDATE library SET born = (SELECT born FROM birth)"))


def _has_birth(db: Connection) -> bool:
    return db.dialect.name == "postgresql"
