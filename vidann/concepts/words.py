"""What a query is matched against: every word of a video's tags, title and description, stop words included."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from vidann.core.uploads import Metadata
from vidann.text.units import Units
from vidann.text.words import MAX_TAGS

# Enough videos to spread the cost of a call to NumPy, and few enough to stay in the cache.
_BATCH = 256


@dataclass(frozen=True, slots=True)
class Words:
    units: frozenset[int]
    """Their hashes."""
    sequence: bytes
    """The same in order, with a zero after each tag or field so that no phrase runs from one into the next."""

    @classmethod
    def of(cls, metadata: Metadata) -> "Words":
        return next(cls.of_each([metadata]))

    @classmethod
    def of_each(cls, videos: Iterable[Metadata]) -> Iterator["Words"]:
        """Several times quicker than one video at a time."""
        remaining = iter(videos)
        while batch := [(one.title, one.description, *one.tags[:MAX_TAGS]) for one in islice(remaining, _BATCH)]:
            first_texts = np.cumsum([0, *map(len, batch)])
            units = Units.of([text for texts in batch for text in texts])
            hashes = np.zeros(len(units) + first_texts[-1], np.uint64)
            hashes[np.arange(len(units)) + units.texts] = units.hashes
            for start, end in pairwise((np.searchsorted(units.texts, first_texts) + first_texts).tolist()):
                yield cls(frozenset(hashes[start:end].tolist()), hashes[start:end].tobytes())


@dataclass(frozen=True, slots=True)
class Phrase:
    """One word, or several in a row. These may also be run together, so that `hip-hop` finds `#hiphop`."""

    first: int
    joined: int
    sequence: bytes

    @classmethod
    def of(cls, text: str) -> "Phrase | None":
        """None if it holds no letter or digit."""
        units = Units.of([text])
        if not len(units):
            return None
        joined = units.openings().growing()[-2].hashes[0]
        return cls(int(units.hashes[0]), int(joined), units.hashes.tobytes())

    def matches(self, words: Words) -> bool:
        return self.joined in words.units or (self.first in words.units and self.sequence in words.sequence)
