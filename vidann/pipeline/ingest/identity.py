"""Which video in the catalog an upload is, if any."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from itertools import islice

from sqlalchemy import Connection

from vidann.core.errors import InputError, Outage, Unavailable
from vidann.core.uploads import File, Upload
from vidann.sources import Files, locations
from vidann.sources.values import clean
from vidann.storage import identities
from vidann.storage.catalog import pages
from vidann.storage.identities import Identity

MOST_COPIES = 25
"""How many videos with the same bytes are looked for at their old places. In a bucket, each costs a request."""


def listed_videos(db: Connection, written: Iterable[str]) -> dict[str, tuple[int, str]]:
    """The key and id of each video that a user's list names: exactly, or but for padding, or with backslashes."""
    spellings = {text: (locations.as_id(text), clean(text), clean(text).replace("\\", "/")) for text in written}
    known = {
        video.id: (key, video.id)
        for page in pages({each for some in spellings.values() for each in some})
        for key, video in identities.find(db, "id", page).items()
    }
    return {text: known[each] for text, some in spellings.items() for each in reversed(some) if each in known}


class Known:
    """The videos that a page of uploads might be."""

    def __init__(self, db: Connection, uploads: Sequence[Upload], contents: Collection[str] = ()) -> None:
        self.videos: dict[int, Identity] = {}
        self._by_id: dict[str, int] = {}
        self._by_location: defaultdict[str, list[int]] = defaultdict(list)
        self._by_content: defaultdict[str, list[int]] = defaultdict(list)
        self._learn(identities.find(db, "id", [upload.id for upload in uploads]))
        elsewhere = [upload.file.location for upload in uploads if upload.file and self.in_place(upload) is None]
        self._learn(identities.find(db, "location", elsewhere))
        self._learn(identities.with_contents(db, contents))

    def remember(self, key: int, identity: Identity) -> None:
        if key in self.videos:
            old = self.videos[key]
            del self._by_id[old.id]
            if old.file and old.content:
                self._by_location[old.file.location].remove(key)
                self._by_content[old.content].remove(key)
        self.videos[key] = identity
        self._by_id[identity.id] = key
        if identity.file and identity.content:
            self._by_location[identity.file.location].append(key)
            self._by_content[identity.content].append(key)

    def by_name(self, upload: Upload) -> int | None:
        """The video with this id or this file, which takes no reading to tell."""
        key = self.in_place(upload)
        if key is None and upload.file and not (upload.named and upload.id in self._by_id):
            key = self._first(self._by_location[upload.file.location], upload, lambda _: True)
        return self._by_id.get(upload.id) if key is None else key

    def moved(self, upload: Upload, content: str, is_gone: Callable[[Identity], bool]) -> int | None:
        """The video with these bytes whose own file is no longer there."""
        return self._first(self._by_content[content], upload, is_gone)

    def same(self, upload: Upload, content: str | None) -> int | None:
        """The video with these very bytes, preferably under this name. Without bytes, the one with this id."""
        key = self.by_name(upload)
        if content is None or key in self._by_content[content]:
            return key
        return next(iter(self._by_content[content]), None)

    def in_place(self, upload: Upload) -> int | None:
        key = self._by_id.get(upload.id)
        if key is None or not upload.file:
            return key
        file = self.videos[key].file
        return key if file and file.location == upload.file.location else None

    def _first(self, keys: list[int], upload: Upload, fits: Callable[[Identity], bool]) -> int | None:
        # Two ids that were both given on purpose are two videos, even over one file.
        possible = (key for key in keys if not (upload.named and self.videos[key].named))
        return next((key for key in islice(possible, MOST_COPIES) if fits(self.videos[key])), None)

    def _learn(self, found: dict[int, Identity]) -> None:
        for key, identity in found.items():
            if key not in self.videos:
                self.remember(key, identity)


class Absences:
    """Whether videos' files have left their places. Each is looked for once, until `forget`."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._is_absent = cache(self._look)

    def forget(self) -> None:
        self._is_absent.cache_clear()

    def is_gone(self, video: Identity) -> bool:
        return video.file is not None and self._is_absent(video.file.location)

    def is_deleted(self, file: File) -> bool:
        """Gone from a folder that is still there, and so not merely unmounted."""
        try:
            return self._is_absent(file.location) and self._files.is_folder(locations.split(file.location)[0])
        except (InputError, Unavailable):
            return False

    def _look(self, location: str) -> bool:
        try:
            return self._files.stat(location) is None
        except Outage:  # A guess would make a second video of one that has moved.
            raise
        except (InputError, Unavailable):
            return False
