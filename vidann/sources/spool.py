"""Entries of a listing that is too long to hold in memory, kept in a temporary file."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from vidann.core.errors import Outage
from vidann.core.uploads import File
from vidann.sources.files import Entry


class Spool:
    def __init__(self) -> None:
        # With no name, SQLite makes a file only when its cache is full, and deletes it with the connection.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE entries (heading, entry, PRIMARY KEY (heading, entry)) WITHOUT ROWID")

    def __del__(self) -> None:
        self._db.close()

    def add(self, headed: Iterable[tuple[str, Entry]]) -> None:
        """An entry that comes twice is kept once."""
        rows = (
            (heading, json.dumps([*entry[:3], entry.file and (entry.file.size, entry.file.stamp), *entry[4:]]))
            for heading, entry in headed
        )
        with _disk_errors():
            self._db.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?)", rows)

    def under(self, heading: str) -> Iterator[Entry]:
        return (entry for _, entry in self._read("WHERE heading = ?", heading))

    def __iter__(self) -> Iterator[tuple[str, Entry]]:
        return self._read("ORDER BY heading")

    def _read(self, clause: str, *values: str) -> Iterator[tuple[str, Entry]]:
        with _disk_errors():
            for heading, text in self._db.execute(f"SELECT * FROM entries {clause}", values):
                name, location, is_folder, file, *rest = json.loads(text)
                yield heading, Entry(name, location, is_folder, file and File(location, *file), *rest)


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise Outage(f"A long listing cannot be kept in a temporary file: {error}. Make room, or set TMPDIR.") from None
