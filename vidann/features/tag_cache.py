"""Tags' vectors, kept on disk. Each call adds one file of its own, so processes need no lock."""

import hashlib
import uuid
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import regex
from numpy.typing import NDArray

from vidann.core.arrays import Floats

MAX_NEW_TAGS = 3000
"""A call embeds no more, so that a huge vocabulary is worked through over several rebuilds, most wanted first."""

_READABLE = regex.compile(r"\p{Latin}")  # the towers were trained on English, and see only bytes in other scripts
_JOINERS = str.maketrans("-_", "  ")  # the tokenizer would drop them, and run the words together


@dataclass(frozen=True, slots=True)
class TagCache:
    folder: Path
    shipped: Path
    """The starter vocabulary's vectors, which would otherwise take a new user's first half minute."""
    prompt: str
    width: int
    embed: Callable[[Sequence[str]], Floats]

    def __call__(self, tags: Sequence[str]) -> Floats:
        """Zero for a tag that is past the limit, or that the tower cannot read."""
        vectors = np.zeros((len(tags), self.width), np.float32)
        readable = [place for place, tag in enumerate(tags) if _READABLE.search(tag)]
        texts = [self.prompt.format(tags[place].lower().translate(_JOINERS)) for place in readable]
        numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        vectors[readable] = self._vectors_of(list(numbers))[[numbers[text] for text in texts]]
        return vectors

    def _vectors_of(self, texts: list[str]) -> NDArray[np.float16]:
        keys = np.array([hashlib.sha256(text.encode()).hexdigest()[:24] for text in texts], "S24")
        missing = {key: place for place, key in enumerate(keys.tolist())}
        vectors = np.zeros((len(texts), self.width), np.float16)
        for path in [self.shipped, *sorted(self.folder.glob("*.npz"))]:
            # The tags of a file that is missing, or fails its zip checksum, are embedded again.
            with suppress(OSError, BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError):
                _take(path, missing, vectors)
        if new := list(missing.values())[:MAX_NEW_TAGS]:
            vectors[new] = self.embed([texts[place] for place in new])
            with suppress(OSError):  # a cache that cannot be written costs only time
                self._keep(keys[new], vectors[new])
        return vectors

    def _keep(self, keys: NDArray[np.bytes_], vectors: NDArray[np.float16]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f"{uuid.uuid4().hex}.partial"
        try:
            with partial.open("wb") as file:
                np.savez(file, keys=keys, vectors=vectors)
            partial.replace(partial.with_suffix(".npz"))
        finally:
            partial.unlink(missing_ok=True)


def _take(path: Path, missing: dict[bytes, int], vectors: NDArray[np.float16]) -> None:
    # Each member is read whole: its checksum is checked only at its end, which NumPy misses if its header is damaged.
    with ZipFile(path) as kept:
        keys = np.load(BytesIO(kept.read("keys.npy")))
        if found := {key: row for row, key in enumerate(keys.tolist()) if key in missing}:
            rows = np.load(BytesIO(kept.read("vectors.npy")))[list(found.values())]
            vectors[[missing.pop(key) for key in found]] = rows
