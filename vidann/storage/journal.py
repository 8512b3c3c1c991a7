"""The journal: each removal and change of privacy, kept in the object store so that it outlives a lost catalog.

An entry is noted in the transaction that makes the change and saved afterwards, so an outage delays no removal.
"""

import json
import logging
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, Literal
from uuid import uuid4

from sqlalchemy import Connection, func, insert, select, update

from vidann.core.errors import LibraryError, Unavailable
from vidann.storage.catalog import PAGE, Catalog, Now, Record, advance, pages, to_json
from vidann.storage.objects import MissingObject, ObjectStore
from vidann.storage.schema import journal

AREA = "journal"
LATEST = f"{AREA}/latest"
"""The token of the last saved entry. One request for it tells whether a catalog has gone back in time."""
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
            if not _is_ahead(catalog, objects):
                objects.put(LATEST, entries[-1]["token"].encode())
            with catalog.write() as db:
                saved = journal.c.token.in_([entry["token"] for entry in entries])
                db.execute(update(journal).where(saved).values(unsaved=None))
    except Unavailable as error:
        logging.getLogger(__name__).warning(
            "A restore could undo the latest removals, until the next ingest: %s", error
        )


def require_current(catalog: Catalog, objects: ObjectStore) -> None:
    """Refuse a catalog that lacks the latest removal. A store that is down holds up nothing."""
    with suppress(Unavailable):
        if _is_ahead(catalog, objects):
            raise older_than(catalog, objects)


def older_than(catalog: Catalog, objects: ObjectStore) -> LibraryError:
    return LibraryError(
        f"{catalog.name} lacks removals or uploads that {objects.name} records, as after a recovery to an earlier "
        "time. Check that they belong together, then run `vidann restore`."
    )


def _is_ahead(catalog: Catalog, objects: ObjectStore) -> bool:
    try:
        token = objects.get(LATEST)
    except MissingObject:
        return False
    return bool(re.fullmatch(b"[0-9a-f]{32}", token) and unknown(catalog, [token.decode()]))


def note_upload(db: Connection, token: str) -> None:
    """Before its file is written, so that collection can tell a file that this catalog let go from one it never met."""
    db.execute(insert(journal).values(token=token, number=0))


def lost(catalog: Catalog, objects: ObjectStore) -> list[Entry]:
    """The saved entries that this catalog does not know, in the order in which they were made."""
    found: dict[str, Entry] = {}
    for keys in pages(stored.key for stored in objects.list(f"{AREA}/") if stored.key.endswith(".journal")):
        named = {key: key.split(".")[-2] for key in keys}
        new = unknown(catalog, named.values())
        found |= {entry.token: entry for key in keys if named[key] in new for entry in _read(objects, key)}
    return sorted((found[token] for token in unknown(catalog, found)), key=lambda entry: (entry.number, entry.at))


def mark_known(db: Connection, entries: Collection[Entry]) -> None:
    if entries:
        db.execute(insert(journal), [{"token": entry.token, "number": entry.number} for entry in entries])


def unknown(catalog: Catalog, tokens: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for page in pages(tokens):
        with catalog.read() as db:
            found |= set(page).difference(db.scalars(select(journal.c.token).where(journal.c.token.in_(page))))
    return found


def _read(objects: ObjectStore, key: str) -> list[Entry]:
    try:
        return [Entry(**fields) for fields in json.loads(objects.get(key))]
    except (ValueError, TypeError):
        raise LibraryError(
            f"{key} in {objects.name} is damaged. Copy it again, or delete it and repeat its removals by hand."
        ) from None
