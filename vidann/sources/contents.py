"""One folder's entries, in parts that each hold all the renditions and sidecars of their uploads."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING

from vidann.sources import locations
from vidann.sources.files import Entry
from vidann.sources.kinds import Kind, kind_of
from vidann.sources.renditions import kin_name

if TYPE_CHECKING:
    from vidann.sources.spool import Spool

MOST_HELD = 50_000
"""A folder of more files than this waits on disk, and is taken in parts of about this many."""

_NAME = attrgetter("name")


class Contents:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.folders: list[Entry] = []
        self.playlists: list[Entry] = []
        self.has_stream = False
        self.is_empty = True
        self._files: list[Entry] = []
        self._spool: Spool | None = None
        for entry in entries:
            self.is_empty = False
            (self.folders if entry.is_folder else self._files).append(entry)
            if not entry.is_folder and kind_of(entry.name) is Kind.SEGMENT:
                self.has_stream = True
                if entry.name.lower().endswith(".m3u8"):
                    self.playlists.append(entry)
            if len(self._files) > MOST_HELD:
                self._spill()
        self.folders.sort(key=_NAME)
        self.playlists.sort(key=_NAME)

    def parts(self) -> Iterator[list[Entry]]:
        """Of the files, each sorted by name."""
        if self._spool:
            self._spill()
            for _, kin in groupby(self._spool, itemgetter(0)):
                self._files += (entry for _, entry in kin)
                if len(self._files) >= MOST_HELD:
                    yield sorted(self._files, key=_NAME)
                    self._files = []
        yield sorted(self._files, key=_NAME)

    def _spill(self) -> None:
        from vidann.sources.spool import Spool

        self._spool = self._spool or Spool()
        self._spool.add((kin_name(locations.as_id(entry.name)), entry) for entry in self._files)
        self._files = []
