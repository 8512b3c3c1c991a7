"""Converted models on disk, in a cache that several processes may share."""

import hashlib
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from vidann.core.errors import Unavailable
from vidann.features.weights import sha256

BAKED = Path(sys.prefix, "share", "vidann")
"""Where an image keeps the models that were built into it. Laid out like the cache, and only ever read."""

Convert = Callable[[bool], bytes]
"""Makes a model, in int8 or else in float32."""


@dataclass(frozen=True, slots=True)
class ModelFile:
    stem: Path
    """Such as `CACHE/IDENTITY/pictures`."""
    convert: Convert
    int8: bool

    @property
    def name(self) -> str:
        """Files of one name make vectors that may be compared, whichever machine converted them."""
        return f"{self.stem.parent.name}/{self.stem.name}-{'int8' if self.int8 else 'float32'}"

    @property
    def path(self) -> Path:
        return self.stem.parents[1] / f"{self.name}.onnx"

    @property
    def baked(self) -> Path:
        return BAKED / f"{self.name}.onnx"

    def exists(self) -> bool:
        return any(path.with_suffix(".sha256").exists() and path.exists() for path in (self.baked, self.path))

    def ready(self) -> Path:
        """A whole copy, converted now if there is none."""
        if _is_whole(self.baked):
            return self.baked
        self.fill(lambda: [self.convert(self.int8)])
        return self.path

    def fill(self, blocks: Callable[[], Iterable[bytes]], expected: str | None = None) -> bool:
        """Write the cache's copy unless it is whole already. False if the blocks do not have the expected SHA-256."""
        try:
            return _is_whole(self.path) or _write(self.path, blocks, expected)
        except OSError as error:
            raise Unavailable(
                f"The model cannot be prepared in {self.path.parent} ({error}). "
                "Check the permissions and the free disk space."
            ) from error


def _write(path: Path, blocks: Callable[[], Iterable[bytes]], expected: str | None) -> bool:
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if _is_whole(path):  # another process made it meanwhile
            return True
        path.with_suffix(".sha256").unlink(missing_ok=True)  # A cluster's machine then asks the object store.
        partial, digest = path.with_suffix(".partial"), hashlib.sha256()
        try:
            with partial.open("wb") as file:
                for block in blocks():
                    file.write(block)
                    digest.update(block)
            if expected not in (None, digest.hexdigest()):
                return False
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        path.with_suffix(".sha256").write_text(digest.hexdigest(), "ascii")
        return True


def _is_whole(path: Path) -> bool:
    """Damaged weights would load, and give wrong vectors."""
    try:
        return path.with_suffix(".sha256").read_bytes() == sha256(path).encode()
    except OSError:
        return False
