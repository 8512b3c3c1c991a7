"""Finds the names of tags in text, however they are spaced."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays, Ints
from vidann.text.sparse import find, ranges
from vidann.text.terms import Field, Writing, shortened
from vidann.text.units import Units

# Longer names are sentences. The limit bounds the passes over a text.
MAX_UNITS = 24


@dataclass(frozen=True, slots=True)
class Finds:
    """Every place where a tag is named, but for a video's tag naming itself."""

    tags: Ints
    firsts: Ints  # units
    lasts: Ints
    exact: NDArray[np.bool_]  # whether it is spaced as the name is


@dataclass(frozen=True, slots=True)
class Phrases:
    hashes: NDArray[np.int64]  # (names,) sorted
    tags: Ints  # (names,)
    lengths: Ints  # (names,) in units
    beginnings: NDArray[np.int64]  # sorted; the runs that may grow into a name

    @classmethod
    def of(cls, names: Sequence[str], tags: Ints) -> Self:
        units = Units.of(names)
        steps = units.openings().growing()[:MAX_UNITS]
        whole = [runs[runs.at_end] for runs in steps]
        hashes = shortened(np.concatenate([runs.hashes for runs in whole]))
        firsts = np.concatenate([runs.firsts for runs in whole])
        lengths = np.concatenate([runs.lasts for runs in whole]) - firsts + 1
        beginnings = np.unique(shortened(np.concatenate([runs[~runs.at_end].hashes for runs in steps])))
        order = np.argsort(hashes, kind="stable")
        return cls(hashes[order], tags[units.texts[firsts]][order], lengths[order].astype(np.uint8), beginnings)

    def find(self, writing: Writing) -> Finds:
        units = writing.units
        runs = units.runs(np.flatnonzero(writing.fields != Field.CATEGORY))
        found = []
        for length in range(1, MAX_UNITS + 1):
            # Searching in order is several times quicker.
            hashes, back = np.unique(shortened(runs.hashes), return_inverse=True)
            places, names = ranges(*(np.searchsorted(self.hashes, hashes, side)[back] for side in ("left", "right")))
            found.append((self.tags[names], runs.firsts[places], runs.lasts[places], self.lengths[names] == length))
            # Any two words may be a name that is written as one.
            runs = (runs if length == 1 else runs[find(self.beginnings, hashes)[back] >= 0]).longer()
            if not len(runs):
                break
        tags, firsts, lasts, exact = map(np.concatenate, zip(*found, strict=True))
        itself = exact & (writing.fields[firsts] == Field.TAGS) & ~units.followed(firsts, -1) & ~units.followed(lasts)
        return Finds(tags[~itself], firsts[~itself], lasts[~itself], exact[~itself])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**arrays)
