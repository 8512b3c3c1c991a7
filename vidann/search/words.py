"""How much of a query's words each video has."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints
from vidann.text.postings import Terms, holders, stem_terms, tag_terms, word_terms
from vidann.text.stop_lists import stop_words_among
from vidann.text.tags import tag_key
from vidann.text.units import STEM_LETTERS, Hashes, Units

MAX_UNITS = 64
"""Words, or characters of a script without spaces. The text tower reads no more either."""
MAX_TAG_UNITS = 6
"""The longest stretch of a query that is looked up among the suggestions."""
# What a match is worth, beside one of the word with its neighbour.
OUT_OF_PHRASE, PLURAL, STEM, ONE_CHARACTER = 0.9, 0.75, 0.55, 0.3


@dataclass(frozen=True, slots=True)
class Match:
    """The videos that have a stretch of the query, and how good a match each is, from 0 to 1."""

    first: int
    last: int
    keys: Ints
    worths: Floats


@dataclass(frozen=True, slots=True)
class Words:
    text: str
    units: Units
    wanted: Sequence[int]
    """The places of the units that count."""

    @classmethod
    def of(cls, text: str) -> Self:
        units = Units.of([text])
        keys = [tag_key(units.spelling(place, place)) for place in range(min(len(units), MAX_UNITS))]
        stopped = stop_words_among(keys) if len(keys) > 1 else set()
        wanted = [place for place, key in enumerate(keys) if key not in stopped or units.unspaced[place]]
        # A query with no letters, such as an emoji, is one unit that only a whole tag can match.
        return cls(text, units, wanted or range(max(len(keys), 1)))

    def in_metadata(self, blocks: Collection[Terms], spellings: Iterable[str]) -> list[Match]:
        """`spellings` are the keys of the tags that mean the same as the whole query."""
        sought = [*self._terms(), *((0, MAX_UNITS, 1.0, term) for term in tag_terms(spellings))]
        found = holders(blocks, np.array([term for *_, term in sought], np.uint64))
        return [
            Match(first, last, keys, worth * weights)
            for (first, last, worth, _), (keys, weights) in zip(sought, found, strict=True)
            if len(keys)
        ]

    def phrases(self, preferred: Callable[[str], str]) -> Iterator[tuple[int, int, str]]:
        """Each stretch that could be a tag, with that tag's key."""
        yield 0, MAX_UNITS, tag_key(preferred(self.text))
        count = min(len(self.units), MAX_UNITS)
        for first in range(count):
            for last in range(first, min(first + MAX_TAG_UNITS, count)):
                spelling = self.units.spelling(first, last)
                for form in (spelling, _other_number(spelling)):
                    yield first, last, tag_key(preferred(form))

    def coverage(self, matches: Collection[Match], size: int) -> Floats:
        """By key, from 0 to 1. A word weighs more the fewer videos have it."""
        total, weights = np.zeros(size, np.float32), 0.0
        for place in self.wanted:
            best = np.zeros(size, np.float32)
            for match in matches:
                if match.first <= place <= match.last:
                    best[match.keys] = np.maximum(best[match.keys], match.worths)
            weight = math.log(1 + size / max(int(np.count_nonzero(best > 0)), 1))
            total += weight * best
            weights += weight
        return total / np.float32(weights)

    def _terms(self) -> Iterator[tuple[int, int, float, np.uint64]]:
        units = self.units
        if not len(units):
            return
        whole, stems, pairs = word_terms(units.hashes), stem_terms(units.stems), units.runs().longer()
        for first, term in zip(pairs.firsts[:MAX_UNITS], word_terms(pairs.hashes), strict=False):
            yield first, first + 1, 1.0, term
        for place in self.wanted:
            if units.unspaced[place]:
                inside = units.unspaced[max(place - 1, 0) : place + 2].sum() > 1
                yield place, place, ONE_CHARACTER if inside else 1.0, whole[place]
                continue
            yield place, place, OUT_OF_PHRASE if len(self.wanted) > 1 else 1.0, whole[place]
            if units.sizes[place] >= STEM_LETTERS:
                yield place, place, STEM, stems[place]
            for term in _terms_of_word(_other_number(units.spelling(place, place))):
                yield place, place, PLURAL, term


def _other_number(word: str) -> str:
    """The commonest plural of a singular, or the reverse. Stems cannot do this for a short word."""
    if len(word) < 3 or not word.isascii() or not word[-1].isalpha():
        return word
    return word[:-1] if word[-1] in "sS" else f"{word}s"


def _terms_of_word(word: str) -> Hashes:
    return word_terms(Units.of([word]).hashes)


def tagged(blocks: Collection[Terms], spellings: Collection[str]) -> NDArray[np.int64]:
    """The videos that have a tag under any of its keys, unless a reviewer rejected it."""
    given, rejected = (
        np.concatenate([keys for keys, _ in holders(blocks, tag_terms(spellings, rejected=verdict))])
        for verdict in (False, True)
    )
    return np.setdiff1d(given, rejected).astype(np.int64)
