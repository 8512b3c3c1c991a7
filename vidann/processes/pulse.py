"""What the decoder's process tells its parent, by which a stalled disk is told from a stalled decoder."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from vidann.sources.files import unavailable

PULSE = {"steps": 0, "reading": False}

_MOST_PASSES = 10
"""Reading is progress until a file has been read this many times over. After that, the decoder goes in circles."""


def step() -> None:
    PULSE["steps"] += 1


@contextmanager
def reading(location: str) -> Iterator[None]:
    """Whatever hangs or fails in this block is the storage's fault. FFmpeg raises OSError too, so only here is it."""
    PULSE["reading"] = True
    try:
        yield
    except OSError as error:
        raise unavailable(location, error) from error
    finally:
        PULSE["reading"] = False


class WatchedFile:
    """On a share, even a seek to the end, or closing, asks the server."""

    def __init__(self, file: IO[bytes], location: str) -> None:
        self._file = file
        self.name = location
        self._bytes_left = _MOST_PASSES * self.seek(0, io.SEEK_END)
        self.seek(0)

    def read(self, size: int = -1) -> bytes:
        with reading(self.name):
            data = self._file.read(size)
        self._bytes_left -= len(data)
        if data and self._bytes_left > 0:
            step()
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with reading(self.name):
            return self._file.seek(offset, whence)

    def close(self) -> None:
        with reading(self.name):
            self._file.close()
