"""Local copies of objects, shared by every process on a machine."""

import os
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

IDLE_SECONDS = 900
"""A copy that nobody has asked for in this long goes at the next download. Whoever has it mapped keeps its bytes."""
_BLOCK = 1 << 20


class Cache:
    """A copy appears whole, by renaming, and its name ends in its checksum."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, address: str, version: str) -> Path | None:
        for path in self.folder.glob(f"{_digest(address)}.{_digest(version)}.*"):
            with suppress(FileNotFoundError):
                os.utime(path)
                if path.suffix == f".{_checksum(path)}":
                    return path
        return None

    def add(self, address: str, version: str, blocks: Iterable[bytes]) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in self.folder.iterdir():
            with suppress(OSError):  # Another process was quicker, or on Windows still has it open.
                if path.stat().st_mtime < time.time() - IDLE_SECONDS:
                    path.unlink()
        draft, checksum = self.folder / f"{uuid4().hex}.part", 0
        try:
            with draft.open("wb") as file:
                for block in blocks:
                    file.write(block)
                    checksum = zlib.crc32(block, checksum)
            return draft.replace(self.folder / f"{_digest(address)}.{_digest(version)}.{checksum}")
        finally:
            draft.unlink(missing_ok=True)

    def drop(self, addresses: Iterable[str]) -> None:
        gone = set(map(_digest, addresses))
        for path in self.folder.glob("*"):
            if path.name.partition(".")[0] in gone:
                with suppress(OSError):
                    path.unlink()


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:24]


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, _BLOCK), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum
