"""What earlier listings of a bucket found, so that objects which have not changed are not read again."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import compress
from typing import Any, NamedTuple

from vidann.core.uploads import Upload
from vidann.sources.memory import Memory
from vidann.storage import identities, listings
from vidann.storage.catalog import PAGE, Catalog, pages
from vidann.storage.identities import Identity


class Outcome(NamedTuple):
    """What ingest made of an upload. At most one field is set."""

    key: int | None = None
    removed: str = ""
    """The id of the removed video that it is."""
    refusal: str = ""


class _Found(NamedTuple):
    """Stored as JSON. It holds none of a video's text, which must be gone when the video is removed."""

    note: Any
    states: Sequence[tuple[int, str]]
    removed: Sequence[str]


@dataclass
class _Reading:
    mark: str
    note: Any
    expected: int
    outcomes: list[Outcome] = field(default_factory=list)


class StoredMemory(Memory):
    """A reading holds while its videos are as it left them. Any other is made again."""

    def __init__(self, catalog: Catalog, source: str, count: Callable[[Outcome], None]) -> None:
        self._catalog, self._source, self._count = catalog, source, count
        self._expected: dict[str, _Found] = {}
        self._seen = array("q")
        """The start of each mark that the listing has met. Sparing another by chance does no harm."""
        self._open: dict[str, _Reading] = {}
        self._done: list[_Reading] = []

    def expect(self, marks: Sequence[str]) -> None:
        self._seen.extend(_start(mark) for mark in marks if mark)
        with self._catalog.read() as db:
            page = {mark: _Found(*found) for mark, found in listings.readings_of(db, self._source, marks)}
            now = identities.find(db, "key", [key for found in page.values() for key, _ in found.states])
            ids = [video_id for found in page.values() for video_id in found.removed]
            removed = {row.id for row in identities.removed(db, ids, ())} if ids else set()
        self._expected = {
            mark: found
            for mark, found in page.items()
            if removed.issuperset(found.removed) and all(_state(now.get(key)) == state for key, state in found.states)
        }

    def recall(self, mark: str) -> Any | None:
        if not (found := self._expected.pop(mark, None)):
            return None
        for key, _ in found.states:
            self._count(Outcome(key))
        for video_id in found.removed:
            self._count(Outcome(removed=video_id))
        return found.note

    def keep(self, mark: str, note: Any, uploads: Sequence[Upload] = ()) -> None:
        if not mark:
            return
        reading = _Reading(mark, note, len(uploads))
        self._open.update((upload.origin, reading) for upload in uploads)
        if not uploads:
            self._done.append(reading)

    def witness(self, upload: Upload, outcome: Outcome) -> None:
        if (reading := self._open.pop(upload.origin, None)) and not outcome.refusal:
            reading.outcomes.append(outcome)
            if len(reading.outcomes) == reading.expected:
                self._done.append(reading)
        if len(self._done) >= PAGE:
            self.save()

    def save(self) -> None:
        for page in pages(self._done):
            with self._catalog.write() as db:
                now = identities.find(db, "key", [o.key for reading in page for o in reading.outcomes if o.key])
                found = {
                    reading.mark: _Found(
                        reading.note,
                        [(key, _state(now.get(key))) for key, _, _ in reading.outcomes if key],
                        [removed for _, removed, _ in reading.outcomes if removed],
                    )
                    for reading in page
                }
                listings.keep_readings(db, self._source, found)
        self._done.clear()

    def forget_unused(self) -> None:
        import numpy as np

        seen, last = np.sort(self._seen), ""
        while True:
            with self._catalog.read() as db:
                marks = listings.marks_after(db, self._source, last, 10 * PAGE)
            if not marks:
                return
            last, starts = marks[-1], [*map(_start, marks)]
            unseen = np.searchsorted(seen, starts) == np.searchsorted(seen, starts, side="right")
            if unseen.any():
                with self._catalog.write() as db:
                    listings.forget_readings(db, self._source, list(compress(marks, unseen)))


def _start(mark: str) -> int:
    return int(mark[:15], 16)


def _state(video: Identity | None) -> str:
    return blake2b(repr(video).encode(), digest_size=8).hexdigest()
