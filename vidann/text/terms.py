"""What uploaders wrote about some videos, as hashed terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Ints
from vidann.core.uploads import Metadata
from vidann.text.units import STEM_LETTERS, Hashes, Runs, Units
from vidann.text.words import MAX_TAGS

# Few enough to sort as one number with the place of a video, and enough that a million videos have a few collisions.
TERM_BITS = 48
MAX_VIDEOS = 1 << (63 - TERM_BITS)


class Field(IntEnum):
    TITLE = 0
    DESCRIPTION = 1
    CATEGORY = 2
    TAGS = 3


class Kind(IntEnum):
    """Bits, since a video may have one term in several ways."""

    TITLE = 1
    DESCRIPTION = 2
    CATEGORY = 4
    TAG = 8
    TAG_WORD = 16
    TITLE_STEM = 32
    TAG_STEM = 64


@dataclass(frozen=True, slots=True)
class Terms:
    """Each video's distinct terms: words, pairs of words, stems, whole tags and the category."""

    videos: Ints  # (terms,) sorted
    hashes: NDArray[np.int64]  # sorted within a video
    kinds: NDArray[np.uint8]
    firsts: Ints  # the units of one place where it is written
    lasts: Ints


@dataclass(frozen=True, eq=False)
class Writing:
    count: int
    units: Units
    videos: Ints  # (units,)
    fields: Ints  # (units,)

    @classmethod
    def of(cls, videos: Sequence[Metadata]) -> Self:
        """Up to MAX_VIDEOS."""
        texts = [(one.title, one.description, one.category, *one.tags[:MAX_TAGS]) for one in videos]
        units = Units.of([text for own in texts for text in own])
        starts = np.cumsum([0, *map(len, texts)])
        owners = np.repeat(np.arange(len(texts)), np.diff(starts))[units.texts]
        return cls(len(videos), units, owners, np.minimum(units.texts - starts[owners], Field.TAGS))

    @cached_property
    def terms(self) -> Terms:
        found = list(self._occurrences())
        firsts = np.concatenate([runs.firsts for _, runs, _ in found])
        lasts = np.concatenate([runs.lasts for _, runs, _ in found])
        kinds = np.concatenate([np.full(len(runs), kind, np.uint8) for kind, runs, _ in found])
        keys = self.videos[firsts] << TERM_BITS | shortened(np.concatenate([hashes for _, _, hashes in found]))
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        shown = np.minimum.reduceat(order, starts)
        kinds = np.bitwise_or.reduceat(kinds[order], starts)
        return Terms(keys[shown] >> TERM_BITS, keys[shown] % (1 << TERM_BITS), kinds, firsts[shown], lasts[shown])

    def _occurrences(self) -> Iterator[tuple[Kind, Runs, Hashes]]:
        units = self.units
        for field, kind in (
            (Field.TITLE, Kind.TITLE),
            (Field.DESCRIPTION, Kind.DESCRIPTION),
            (Field.TAGS, Kind.TAG_WORD),
        ):
            ones = units.runs(np.flatnonzero(self.fields == field))
            twos = ones.longer()
            joined = twos[units.unspaced[twos.firsts] & units.unspaced[twos.lasts]]
            if field == Field.TITLE:
                chosen = [ones, twos, joined.longer()]
            else:
                chosen = [ones[~units.unspaced[ones.firsts]], joined]
            yield from ((kind, runs, runs.hashes) for runs in chosen)
            if field != Field.DESCRIPTION:
                long = ones[units.sizes[ones.firsts] >= STEM_LETTERS]
                yield Kind.TITLE_STEM if field == Field.TITLE else Kind.TAG_STEM, long, ~units.stems[long.firsts]
        openings = units.openings()
        for runs in openings[self.fields[openings.firsts] >= Field.CATEGORY].growing():
            whole = runs[runs.at_end]
            tags, categories = (whole[self.fields[whole.firsts] == field] for field in (Field.TAGS, Field.CATEGORY))
            yield Kind.TAG, tags, tags.hashes
            yield Kind.CATEGORY, categories, categories.hashes * np.uint64(3)


def shortened(hashes: Hashes) -> NDArray[np.int64]:
    return (hashes >> np.uint64(64 - TERM_BITS)).astype(np.int64)
