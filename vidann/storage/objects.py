"""The object store: immutable bulk data under keys such as `packs/NAME`."""

import os
import shutil
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol
from uuid import uuid4

from vidann.core.errors import LibraryError, Unavailable

COLLECTED_AREAS = ("packs", "snapshots", "scratch", "prints")
"""Objects here last only as long as the catalog names them."""
AREAS = (*COLLECTED_AREAS, "models", "originals", "unclaimed")
"""Every key starts with one of these."""
COPY_BYTES = 4 << 20


class MissingObject(LibraryError):
    def __init__(self, key: str, store: str) -> None:
        super().__init__(f"{key} is missing from {store}. Restore it from a backup, or run `vidann doctor --repair`.")
        self.key = key


class StoredObject(NamedTuple):
    key: str
    size: int
    written_at: float


class ObjectStore(Hashable, Protocol):
    name: str

    def prepare(self) -> None:
        """Make its folder or its bucket, if that is missing."""

    def put(self, key: str, data: bytes) -> None:
        """Store all of it or none of it."""

    def put_stream(self, key: str, stream: BinaryIO) -> None:
        """The same, for more than memory holds."""

    def get(self, key: str, start: int = 0, end: int | None = None) -> bytes: ...

    def path(self, key: str) -> Path:
        """A local file with the object's bytes, for memory-mapping."""

    def list(self, prefix: str) -> Iterator[StoredObject]:
        """The objects under a prefix that ends in a slash."""

    def delete(self, keys: Iterable[str]) -> None:
        """A key that is already gone is no error."""


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self._folder = folder

    def prepare(self) -> None:
        with self._errors(""):
            self._folder.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, data: bytes) -> None:
        self.put_stream(key, BytesIO(data))

    def put_stream(self, key: str, stream: BinaryIO) -> None:
        target = self._folder / key
        draft = target.with_name(f"{target.name}.{uuid4().hex}.part")
        with self._errors(key):
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    shutil.copyfileobj(stream, file, COPY_BYTES)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)

    def get(self, key: str, start: int = 0, end: int | None = None) -> bytes:
        with self._errors(key), (self._folder / key).open("rb") as file:
            file.seek(start)
            return file.read(-1 if end is None else end - start)

    def path(self, key: str) -> Path:
        with self._errors(key):
            return (self._folder / key).resolve(strict=True)

    def list(self, prefix: str) -> Iterator[StoredObject]:
        for folder, _, names in os.walk(self._folder / prefix):
            for name in names:
                path = Path(folder, name)
                with suppress(FileNotFoundError):
                    status = path.stat()
                    yield StoredObject(path.relative_to(self._folder).as_posix(), status.st_size, status.st_mtime)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            path = self._folder / key
            with self._errors(key):
                path.unlink(missing_ok=True)
            if key.count("/") > 1:
                with suppress(OSError):  # It stays until it is empty.
                    path.parent.rmdir()

    @contextmanager
    def _errors(self, key: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise MissingObject(key, self.name) from error
        except OSError as error:
            raise Unavailable(
                f"{self._folder / key}: {error.strerror}. Check the disk's space and permissions, then try again."
            ) from error
