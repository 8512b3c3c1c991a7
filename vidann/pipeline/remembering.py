"""What earlier listings of a bucket found, so that objects which have not changed are not read again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple

from vidann.core.uploads import Upload
from vidann.sources.memory import Memory
from vidann.storage import listings, videos
from vidann.storage.catalog import PAGE, Catalog, pages
from vidann.storage.videos import Identity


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
    """A reading holds while its videos are as it left them. Any other is made again, as a folder's always is."""

    def __init__(self, catalog: Catalog, source: str, count: Callable[[Outcome], None]) -> None:
        self._catalog, self._source, self._count = catalog, source, count
        self._unused = self._load()
        self._open: dict[str, _Reading] = {}
        self._done: list[_Reading] = []

    def recall(self, mark: str) -> Any | None:
        if not (found := self._unused.pop(mark, None)):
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
                now = videos.identities(db, "key", [o.key for reading in page for o in reading.outcomes if o.key])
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
        for page in pages(self._unused):
            with self._catalog.write() as db:
                listings.forget_readings(db, self._source, page)

    def _load(self) -> dict[str, _Found | None]:
        """None for a reading that no longer holds."""
        loaded: dict[str, _Found | None] = {}
        while True:
            with self._catalog.read() as db:
                rows = listings.readings_after(db, self._source, next(reversed(loaded), ""), PAGE)
                page = {mark: _Found(*found) for mark, found in rows}
                if not page:
                    return loaded
                now = videos.identities(db, "key", [key for found in page.values() for key, _ in found.states])
                removed = {row.id for row in videos.removed(db, [i for f in page.values() for i in f.removed], ())}
            for mark, found in page.items():
                same = all(key in now and _state(now[key]) == state for key, state in found.states)
                loaded[mark] = found if same and removed.issuperset(found.removed) else None


def _state(video: Identity | None) -> str:
    return blake2b(repr(video).encode(), digest_size=8).hexdigest()
