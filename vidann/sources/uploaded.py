"""Uploaded files as a file system, read from the library's own folder or bucket."""

from collections.abc import Mapping
from dataclasses import replace
from typing import BinaryIO

from vidann.core.errors import InputError
from vidann.core.uploads import File
from vidann.sources import locations
from vidann.sources.buckets import Buckets
from vidann.sources.files import Files, Tree
from vidann.storage import originals
from vidann.storage.s3 import Access


class UploadedFiles:
    def __init__(self, store: str, access: Access) -> None:
        self._store = store
        self._files = Files({"s3": Buckets(access)})

    def open(self, location: str) -> BinaryIO:
        return self._files.open(self._address(location))

    def stat(self, location: str) -> File | None:
        found = self._files.stat(self._address(location))
        return found and replace(found, location=location)

    def is_folder(self, location: str) -> bool:
        return False

    def tree(self, folder: str) -> Tree:
        return lambda _: ()

    def metadata(self, location: str) -> Mapping[str, str]:
        return {}

    def _address(self, location: str) -> str:
        if not (key := originals.key_at(location)):
            raise InputError(f"{locations.shown(location)} is not an uploaded file. Give a path or an s3:// address.")
        return locations.join(self._store, key)
