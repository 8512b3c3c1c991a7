"""The one door through which any location is listed, measured and opened."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import BinaryIO, NamedTuple, Protocol

from vidann.core.errors import InputError, Unavailable
from vidann.core.uploads import File
from vidann.sources import locations

REQUEST_THREADS = 8
"""Reading a little of many files waits on disks and networks more than on the processor."""

# Errors that prove that there is no such file, as opposed to a disk or share that did not answer.
_ABSENT = {errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP}


class Entry(NamedTuple):
    """One name in a folder."""

    name: str
    location: str
    is_folder: bool = False
    file: File | None = None
    """Size and stamp, where the listing gives them for nothing. Otherwise they are asked for when needed."""
    target: str = ""
    """For a link to a folder, where it leads."""
    written_at: float = 0
    age: float | None = None
    """Seconds since an object was written, by its server's clock. None for a local file."""


Tree = Callable[[str], Iterable[Entry]]
"""Gives the entries of each folder once, in any order."""


class FileSystem(Protocol):
    """One kind of storage. A failure of the storage raises Unavailable; a location it refuses raises InputError."""

    def open(self, location: str) -> BinaryIO:
        """A seekable stream with a `name`."""

    def stat(self, location: str) -> File | None:
        """None only when the file is surely absent."""

    def is_folder(self, location: str) -> bool: ...

    def tree(self, folder: str) -> Tree:
        """For a walk through a folder and all that lies below it."""

    def metadata(self, location: str) -> Mapping[str, str]:
        """Fields that the storage keeps with a file. They are read as a sidecar is."""


class Files:
    """Hands each location to the file system for its scheme. Local paths are always understood."""

    def __init__(self, schemes: Mapping[str, FileSystem] | None = None) -> None:
        self._systems: dict[str, FileSystem] = {"": LocalFiles(), **(schemes or {})}

    def open(self, location: str) -> BinaryIO:
        return self._system(location).open(location)

    def stat(self, location: str) -> File | None:
        return self._system(location).stat(location)

    def is_folder(self, location: str) -> bool:
        return self._system(location).is_folder(location)

    def tree(self, folder: str) -> Tree:
        return self._system(folder).tree(folder)

    def reachable(self, location: str) -> bool:
        return self.is_folder(location) or self.stat(location) is not None

    def metadata(self, location: str) -> Mapping[str, str]:
        return self._system(location).metadata(location)

    def _system(self, location: str) -> FileSystem:
        scheme = locations.scheme(location)
        if scheme not in self._systems:
            # Named without its password or signed query.
            address = re.sub(r"(?<=//)[^/]*@|\?.*", "", location)
            raise InputError(
                f"{address}: {scheme}:// addresses cannot be read. Copy it to a folder, and give that path."
            )
        return self._systems[scheme]


class LocalFiles:
    def open(self, location: str) -> BinaryIO:
        # Checked first, because opening a pipe or a device can block for ever.
        if self.stat(location) is None:
            raise Unavailable(f"{locations.shown(location)} is not there. Check that its disk or share is mounted.")
        try:
            return open(locations.to_path(location), "rb")  # noqa: PTH123 (keeps `name` a str)
        except OSError as error:
            raise unavailable(location, error) from error

    def stat(self, location: str) -> File | None:
        status = _status(location)
        if status is None:
            return None
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe, socket or device"
            raise InputError(f"{locations.shown(location)} is {kind}, not a regular file. Name a file instead.")
        return File(location, status.st_size, str(status.st_mtime_ns))

    def is_folder(self, location: str) -> bool:
        status = _status(location)
        return status is not None and stat.S_ISDIR(status.st_mode)

    def tree(self, folder: str) -> Tree:
        return self._entries

    def _entries(self, folder: str) -> Iterator[Entry]:
        try:
            with os.scandir(locations.to_path(folder)) as listing:
                for item in listing:
                    location = locations.from_path(item.path)
                    # isdir never raises, so a link that loops is left for `stat` to explain.
                    if item.is_symlink() and os.path.isdir(item):  # noqa: PTH112
                        yield Entry(item.name, location, True, target=locations.from_path(os.path.realpath(item)))
                    else:
                        yield Entry(item.name, location, item.is_dir(follow_symlinks=False))
        except OSError as error:
            raise unavailable(folder, error) from error

    def metadata(self, location: str) -> Mapping[str, str]:
        return {}


def unavailable(location: str, error: OSError) -> Unavailable:
    cause = error.strerror or error
    return Unavailable(f"{locations.shown(location)} cannot be read: {cause}. Check its permissions and its disk.")


def _status(location: str) -> os.stat_result | None:
    try:
        return os.stat(locations.to_path(location))  # noqa: PTH116 (Path is slow for millions)
    except UnicodeEncodeError as error:
        raise InputError(
            f"{locations.shown(location)} cannot be spelt in this system's encoding for file names. "
            "Correct the name, or set PYTHONUTF8=1."
        ) from error
    except ValueError:  # A NUL, which no file's name holds.
        return None
    except OSError as error:
        if error.errno in _ABSENT:
            return None
        raise unavailable(location, error) from error
