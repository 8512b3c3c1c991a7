"""One version of an object, as a seekable stream."""

import io
from typing import TYPE_CHECKING

from vidann.storage.s3 import S3

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

FIRST_BYTES = 4 << 20
"""A short clip comes in one request."""
FEWEST_BYTES, MOST_BYTES = 256 << 10, 8 << 20
"""A jump fetches the fewest. Reading on doubles each request, up to the most."""
KEPT_BLOCKS = 6
"""A decoder goes back and forth between a file's index and its tracks."""


class RangeReader(io.RawIOBase):
    """A read that fails raises Unavailable, so the stream ends only where the object does."""

    def __init__(self, s3: S3, address: str) -> None:
        self.name = address
        self._s3 = s3
        first, self._size, self._etag, _ = s3.read(address, 0, FIRST_BYTES)
        self._blocks = {0: first}
        """By where each starts, the most recently used last."""
        self._position = 0

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._position >= self._size:
            return 0
        start = self._block_here()
        self._blocks[start] = block = self._blocks.pop(start)
        target = memoryview(buffer)
        data = memoryview(block)[self._position - start :][: len(target)]
        target[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def _block_here(self) -> int:
        here, length = self._position, FEWEST_BYTES
        for start, block in self._blocks.items():
            if start <= here < start + len(block):
                return start
            if 0 <= here - start - len(block) < FEWEST_BYTES:
                length = max(length, min(2 * len(block), MOST_BYTES))
        self._blocks[here] = self._s3.read(self.name, here, here + length, self._etag).data
        if len(self._blocks) > KEPT_BLOCKS:
            del self._blocks[next(iter(self._blocks))]
        return here
