"""A record of all that a reading saw of its files, which later tells cheaply whether it would see the same."""

import json
import os
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import file_digest, sha256
from io import BufferedReader
from typing import NamedTuple, cast

from vidann.core.errors import InputError, Unavailable
from vidann.core.uploads import File
from vidann.sources import locations
from vidann.sources.files import REQUEST_THREADS, Entry, Files, Tree
from vidann.sources.limits import MAX_RECORD

PAGE_LOOKS = 2000
"""Compressed together. A check ends at the first page that differs."""
_FILE, _IS_FOLDER, _LISTING = "f", "d", "l"
_READ_AS_TEXT = (".json", ".m3u8")


class Looks(NamedTuple):
    asked: str
    """The kind and location of each look, compressed."""
    digest: str
    """Of the answers."""


class WatchedFiles(Files):
    def __init__(self, files: Files, source: str) -> None:
        """`source` itself is not watched as a file, so that a manifest may be written again with the same bytes."""
        self._systems, self._source = files._systems, source
        self._pages: list[Looks] = []
        self._asked: list[str] = []
        self._answers: list[str] = []
        self._listed: set[str] = set()
        self.failed = False
        """Whether some look got no answer, so that the record proves nothing."""

    def stat(self, location: str) -> File | None:
        watched = location != self._source and not (self._listed and locations.split(location)[0] in self._listed)
        try:
            file = super().stat(location)
        except InputError:
            self._saw(_FILE, location, "refused")
            raise
        except Unavailable:
            self.failed = True
            raise
        if watched:
            self._saw(_FILE, location, _stamp(file))
        return file

    def is_folder(self, location: str) -> bool:
        answer = super().is_folder(location)
        self._saw(_IS_FOLDER, location, str(answer))
        return answer

    def tree(self, folder: str) -> Tree:
        tree = super().tree(folder)

        def entries(location: str) -> Iterable[Entry]:
            # Before the reader's own look, so that what changes in between is never taken for read.
            try:
                self._saw(_LISTING, location, _listing(location))
                self._listed.add(location)
            except OSError:
                self.failed = True
            return tree(location)

        return entries

    def looks(self) -> list[Looks]:
        if self._asked:
            asked = b64encode(zlib.compress(json.dumps(self._asked).encode(), 1)).decode()
            self._pages.append(Looks(asked, _digest(self._answers)))
            self._asked, self._answers = [], []
        return self._pages

    def _saw(self, kind: str, location: str, answer: str) -> None:
        self._asked.append(kind + location)
        self._answers.append(answer)
        if len(self._asked) == PAGE_LOOKS:
            self.looks()


def look_the_same(files: Files, pages: Iterable[Sequence[str]]) -> bool:
    def answer(look: str) -> str:
        kind, location = look[0], look[1:]
        try:
            if kind == _FILE:
                return _stamp(files.stat(location))
            return _listing(location) if kind == _LISTING else str(files.is_folder(location))
        except InputError:
            return "refused"

    try:
        with ThreadPoolExecutor(REQUEST_THREADS) as threads:
            for asked, digest in pages:
                looks = json.loads(zlib.decompress(b64decode(asked)))
                each = threads.map if locations.scheme(looks[-1][1:]) else map
                if _digest(each(answer, looks)) != digest:
                    return False
    except (OSError, Unavailable):
        return False
    return True


def digest_of_bytes(files: Files, location: str) -> str | None:
    """None if it cannot be read, which the reading itself will explain."""
    try:
        with files.open(location) as stream:
            return file_digest(cast(BufferedReader, stream), "sha256").hexdigest()
    except (OSError, InputError, Unavailable):
        return None


def _stamp(file: File | None) -> str:
    return f"{file.size} {file.stamp}" if file else ""


def _listing(folder: str) -> str:
    """A digest of a local folder's entries. Sidecars and playlists count by their bytes too, whatever their times."""
    with os.scandir(locations.to_path(folder)) as items:
        return _digest(sorted(map(_state, items)))


def _state(item: os.DirEntry[str]) -> str:
    if item.is_dir(follow_symlinks=False):
        return f"{item.name}/"
    if item.is_symlink() and not os.path.isfile(item):  # noqa: PTH113
        return f"{item.name}/{os.path.isdir(item)} {os.path.exists(item)} {os.path.realpath(item)}"  # noqa: PTH110, PTH112
    status, text = item.stat(), ""
    if item.name.lower().endswith(_READ_AS_TEXT) and item.is_file() and status.st_size <= MAX_RECORD:
        with open(item.path, "rb", buffering=0) as stream:  # noqa: PTH123 (Path is slow for millions)
            text = sha256(stream.read(status.st_size)).hexdigest()
    return f"{item.name}/{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {text}"


def _digest(texts: Iterable[str]) -> str:
    return sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()
