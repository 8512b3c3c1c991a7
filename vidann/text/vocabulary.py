"""Numbers for words, held in arrays so that a vocabulary of any size opens at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays, Ints
from vidann.text.sparse import find
from vidann.text.tags import tag_key


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """Tags and words, numbered in the order of their keys' hashes, whichever video came first."""

    hashes: NDArray[np.int64]  # (words,) sorted
    letters: NDArray[np.uint8]  # every word's commonest spelling, in UTF-8, end to end
    offsets: NDArray[np.int64]  # (words + 1,) into `letters`

    @classmethod
    def of(cls, spellings: Sequence[str]) -> Self:
        """From one spelling for each key."""
        hashes = _hash(map(tag_key, spellings))
        order = np.argsort(hashes)
        encoded = [spellings[place].encode() for place in order]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(hashes[order], np.frombuffer(b"".join(encoded), np.uint8), offsets)

    def __len__(self) -> int:
        return len(self.hashes)

    def numbers(self, keys: Iterable[str]) -> Ints:
        """Each key's number, or -1 for one that is not in the vocabulary."""
        return find(self.hashes, _hash(keys))

    def numbers_of(self, other: "Vocabulary") -> Ints:
        """The same, for all the words of another vocabulary."""
        return find(self.hashes, other.hashes)

    def spelling(self, word: int) -> str:
        return self.letters[self.offsets[word] : self.offsets[word + 1]].tobytes().decode()

    def key(self, word: int) -> str:
        return tag_key(self.spelling(word))

    def subset(self, kept: NDArray[np.bool_]) -> "Vocabulary":
        lengths = np.diff(self.offsets)
        offsets = np.concatenate([[0], np.cumsum(lengths[kept])])
        return Vocabulary(self.hashes[kept], self.letters[np.repeat(kept, lengths)], offsets)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"hashes": self.hashes, "letters": self.letters, "offsets": self.offsets}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**arrays)


def _hash(keys: Iterable[str]) -> NDArray[np.int64]:
    # At 64 bits, ten million keys have three chances in a million that any two collide.
    return np.frombuffer(b"".join(blake2b(key.encode(), digest_size=8).digest() for key in keys), "<i8")
