"""The object store: immutable bulk data under keys such as `packs/NAME`."""

import os
import shutil
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol
from uuid import uuid4

from vidann.core.errors import LibraryError, disk_errors, disk_failure

COLLECTED_AREAS = ("packs", "snapshots", "scratch", "prints")
"""Objects here last only as long as the catalog names them."""
AREAS = (*COLLECTED_AREAS, "models", "originals", "unclaimed")
"""Every key starts with one of these."""
COPY_BYTES = 4 << 20
CREATE_TRIES = 100


class MissingObject(LibraryError):
    def __init__(self, key: str, store: str) -> None:
        super().__init__(f"{key} is missing from {store}. Check VIDANN_OBJECT_STORE, and run the step again.")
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

    def drop_copy(self, key: str) -> None:
        """What `path` gave was damaged. If that was a copy, the next call makes another."""

    def list(self, prefix: str) -> Iterator[StoredObject]:
        """The objects under a prefix that ends in a slash."""

    def delete(self, keys: Iterable[str]) -> None:
        """A key that is already gone is no error."""


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self._folder = folder

    def prepare(self) -> None:
        with disk_errors(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, data: bytes) -> None:
        self.put_stream(key, BytesIO(data))

    def put_stream(self, key: str, stream: BinaryIO) -> None:
        target = self._folder / key
        draft = target.with_name(f"{target.name}.{uuid4().hex}.part")
        with disk_errors(target):
            try:
                with _create(draft) as file:
                    shutil.copyfileobj(stream, file, COPY_BYTES)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(target)
            finally:
                with suppress(OSError):
                    draft.unlink()
            # A row is about to name it, so after a power cut its name must be there as well as its bytes.
            for folder in (*target.parents[: key.count("/")], self._folder):
                _flush(folder)

    def get(self, key: str, start: int = 0, end: int | None = None) -> bytes:
        with self._errors(key), (self._folder / key).open("rb") as file:
            file.seek(start)
            return file.read(-1 if end is None else end - start)

    def path(self, key: str) -> Path:
        with self._errors(key):
            return (self._folder / key).resolve(strict=True)

    def drop_copy(self, key: str) -> None:
        pass

    def list(self, prefix: str) -> Iterator[StoredObject]:
        for folder, _, names in os.walk(self._folder / prefix, onerror=_unless_gone):
            for name in names:
                path = Path(folder, name)
                with suppress(FileNotFoundError):
                    status = path.stat()
                    yield StoredObject(path.relative_to(self._folder).as_posix(), status.st_size, status.st_mtime)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            path = self._folder / key
            with disk_errors(path):
                path.unlink(missing_ok=True)
            if key.count("/") > 1:
                with suppress(OSError):  # It stays until it is empty.
                    path.parent.rmdir()

    @contextmanager
    def _errors(self, key: str) -> Iterator[None]:
        with disk_errors(self._folder / key):
            try:
                yield
            except FileNotFoundError as error:
                raise MissingObject(key, self.name) from error


def _create(path: Path) -> BinaryIO:
    """Another process's `delete` takes the folder away while it is empty."""
    for _ in range(CREATE_TRIES - 1):
        with suppress(FileNotFoundError, FileExistsError):
            path.parent.mkdir(parents=True, exist_ok=True)
            return path.open("wb")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("wb")


def _flush(folder: Path) -> None:
    # Windows opens no folder, and some file systems flush none.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _unless_gone(error: OSError) -> None:
    """A folder that cannot be read must not pass for an empty one."""
    if not isinstance(error, FileNotFoundError):
        raise disk_failure(error) from error
