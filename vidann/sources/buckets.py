"""Buckets as a file system, in which a slash in a key makes a folder."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from email.errors import MessageError
from email.header import decode_header, make_header
from typing import BinaryIO

from vidann.core.errors import InputError
from vidann.core.uploads import File
from vidann.sources import locations
from vidann.sources.files import Entry, Tree
from vidann.sources.kinds import Kind, kind_of
from vidann.sources.manifests import manifest_format
from vidann.sources.ranges import RangeReader
from vidann.sources.spool import Spool
from vidann.storage.s3 import S3, Access, Page, Part, Refused, split_address

GLANCE = 1000
"""The most names that S3 lists in one answer."""


class Buckets:
    def __init__(self, access: Access, hidden: Iterable[str] = ()) -> None:
        """`hidden` are prefixes that listings pass over: the library's own objects."""
        self._s3 = S3(access)
        self._hidden = tuple(hidden)

    def open(self, location: str) -> BinaryIO:
        return io.BufferedReader(RangeReader(self._s3, _checked(location)))

    def stat(self, location: str) -> File | None:
        found = self._peek(location)
        return found and File(location, found.size, found.etag)

    def is_folder(self, location: str) -> bool:
        """A prefix that holds nothing yet counts too, unless it is named as a video or a manifest is."""
        key = split_address(location)[1]
        if manifest_format(key) or kind_of(key.rpartition("/")[2]) is Kind.VIDEO:
            return not self.stat(location) and self._holds_any(location)
        return self._holds_any(location) or not (key and self.stat(location))

    def tree(self, folder: str) -> Tree:
        """Listed at once, which takes a request for each thousand objects however they are arranged."""
        spool = Spool()
        for page in self._s3.pages(_checked(f"{folder}/")):
            folders: defaultdict[str, list[Entry]] = defaultdict(list)
            for entry in self._entries(folder, page):
                add_to_tree(folders, folder, entry)
            spool.add((above, entry) for above, entries in folders.items() for entry in entries)
        return spool.under

    def glance(self, folder: str) -> tuple[list[Entry], bool]:
        """As many of a folder's own objects as one request gives, and whether those are all."""
        page = next(self._s3.pages(f"{folder}/", deep=False, size=GLANCE))
        return list(self._entries(folder, page)), page.is_last

    def starting(self, prefix: str) -> Iterator[Entry]:
        for page in self._s3.pages(_checked(prefix), deep=False):
            yield from self._entries(prefix, page)

    def metadata(self, location: str) -> Mapping[str, str]:
        found = self._peek(location)
        return {name: _header_text(value) for name, value in found.metadata.items()} if found else {}

    def hides(self, location: str) -> bool:
        return location.startswith(self._hidden)

    def _peek(self, location: str) -> Part | None:
        # The answer to HEAD has no body, so it cannot tell a missing object from a missing bucket.
        try:
            return self._s3.read(_checked(location), 0, 1)
        except Refused as error:
            if error.code == "NoSuchKey":
                return None
            raise

    def _holds_any(self, folder: str) -> bool:
        return bool(next(self._s3.pages(f"{_checked(folder)}/", size=1)).objects)

    def _entries(self, prefix: str, page: Page) -> Iterator[Entry]:
        bucket = split_address(prefix)[0]
        for item in page.objects:
            location = f"s3://{bucket}/{item.key}"
            if not location.endswith("/") and not self.hides(location):
                file = File(location, item.size, item.etag)
                yield Entry(locations.split(location)[1], location, file=file, written_at=item.written_at, age=item.age)


def add_to_tree(folders: defaultdict[str, list[Entry]], root: str, entry: Entry) -> None:
    """File an entry under its folder, and each folder that is new under the one above."""
    while entry.location != root:
        folder = locations.split(entry.location)[0]
        known = folder in folders
        folders[folder].append(entry)
        if known:
            return
        entry = Entry(locations.split(folder)[1], folder, is_folder=True)


def _checked(location: str) -> str:
    if "@" in split_address(location)[0]:
        raise InputError("An s3:// address cannot hold keys. Write s3://BUCKET/KEY, and set VIDANN_SOURCES_S3_*.")
    return location


def _header_text(value: str) -> str:
    """A header is ASCII, so S3 spells other text as mail does (RFC 2047). Some clients send plain UTF-8."""
    try:
        return str(make_header(decode_header(value))) if value.isascii() else value.encode("latin-1").decode()
    except (ValueError, LookupError, MessageError):
        return value
