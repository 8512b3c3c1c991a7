"""The journal: each removal and change of privacy, kept in the object store so that it outlives a lost catalog.

An entry is noted in the transaction that makes the change and saved afterwards, so an outage delays no removal.
"""

import json
import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, Literal
from uuid import uuid4

from sqlalchemy import Connection, func, insert, select, update

from vidann.core.errors import LibraryError, Unavailable
from vidann.storage.catalog import PAGE, Catalog, Now, Record, advance, pages, to_json
from vidann.storage.objects import ObjectStore
from vidann.storage.schema import journal

AREA = "journal"
Kind = Literal["removed", "readmitted", "private", "public"]

_UNSAVED = journal.c.unsaved.is_not(None)


@dataclass(frozen=True, slots=True)
class Entry:
    """It holds none of a video's text."""

    token: str
    at: float
    number: int
    kind: Kind
    id: str
    content: str | None = None
    key: int | None = None
    added_at: float | None = None
    """A restored catalog gives keys out again, so only with this does a key name one video."""
    speaker: str | None = None
    """Who said that it is private."""


def note(db: Connection, kind: Kind, videos: Sequence[Record]) -> None:
    """For rows of `videos`."""
    _note(db, kind, [(v.id, v.content, v.key, v.added_at, v.stated_by.get("private")) for v in videos])


def note_readmitted(db: Connection, video_id: str) -> None:
    _note(db, "readmitted", [(video_id,)])


def _note(db: Connection, kind: Kind, facts: Sequence[tuple[Any, ...]]) -> None:
    if facts:
        now, number = db.execute(select(Now())).scalar_one(), advance(db)
        entries = [Entry(uuid4().hex, now, number, kind, *fact) for fact in facts]
        db.execute(insert(journal), [{"token": e.token, "number": number, "unsaved": asdict(e)} for e in entries])


def unsaved(db: Connection) -> int:
    return db.execute(select(func.count()).where(_UNSAVED)).scalar_one()


def save(catalog: Catalog, objects: ObjectStore) -> None:
    """Write the noted entries to the object store. Those that cannot be written wait for the next call."""
    oldest = select(journal.c.unsaved).where(_UNSAVED).order_by(journal.c.number).limit(PAGE)
    try:
        while True:
            with catalog.read() as db:
                entries = db.scalars(oldest).all()
            if not entries:
                return
            # Named after the last, so that a catalog which knows that one knows them all.
            name = f"{datetime.fromtimestamp(entries[-1]['at'], UTC):%Y%m%d-%H%M%S}.{entries[-1]['token']}"
            objects.put(f"{AREA}/{name}.journal", to_json(entries).encode())
            with catalog.write() as db:
                saved = journal.c.token.in_([entry["token"] for entry in entries])
                db.execute(update(journal).where(saved).values(unsaved=None))
    except Unavailable as error:
        logging.getLogger(__name__).warning(
            "A restore could undo the latest removals, until the next ingest: %s", error
        )


def lost(catalog: Catalog, objects: ObjectStore) -> list[Entry]:
    """The saved entries that this catalog does not know, in the order in which they were made."""
    found: dict[str, Entry] = {}
    for keys in pages(stored.key for stored in objects.list(f"{AREA}/") if stored.key.endswith(".journal")):
        named = {key: key.split(".")[-2] for key in keys}
        unknown = _unknown(catalog, named.values())
        found |= {entry.token: entry for key in keys if named[key] in unknown for entry in _read(objects, key)}
    return sorted((found[token] for token in _unknown(catalog, found)), key=lambda entry: (entry.number, entry.at))


def mark_known(db: Connection, entries: Collection[Entry]) -> None:
    if entries:
        db.execute(insert(journal), [{"token": entry.token, "number": entry.number} for entry in entries])


def _unknown(catalog: Catalog, tokens: Iterable[str]) -> set[str]:
    unknown: set[str] = set()
    for page in pages(tokens):
        with catalog.read() as db:
            unknown |= set(page).difference(db.scalars(select(journal.c.token).where(journal.c.token.in_(page))))
    return unknown


def _read(objects: ObjectStore, key: str) -> list[Entry]:
    try:
        return [Entry(**fields) for fields in json.loads(objects.get(key))]
    except (ValueError, TypeError):
        raise LibraryError(
            f"{key} in {objects.name} is damaged. Copy it again, or delete it and repeat its removals by hand."
        ) from None
