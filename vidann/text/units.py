"""Many texts at once, cut into hashed units: words, or single characters in the scripts that run words together.

The hash of a run of units is that of its letters alone, so `Hip-Hop`, `#hiphop` and `hip hop` are the same.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray

from vidann.core.arrays import Ints
from vidann.text.words import ADDRESSES, MAX_TEXT_CHARACTERS

Hashes = NDArray[np.uint64]

# The first letters of a word stand for all its inflections.
STEM_LETTERS = 5

_GAP, _SILENT, _LETTER, _MARK, _UNSPACED = range(5)
_KINDS = {
    _SILENT: regex.compile(r"(?![\u200b\u200c])[\p{Default_Ignorable_Code_Point}\u0300-\u036f\u0640\u064b-\u0652]"),
    _MARK: regex.compile(r"\p{M}"),
    # Korean has spaces, but writes its particles on to the word.
    _UNSPACED: regex.compile(r"(?=\p{L})[\p{Ideographic}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Line_Break=SA}\u30fc]"),
    _LETTER: regex.compile(r"[\p{L}\p{N}]"),
}
_LATIN = regex.compile(r"\p{Latin}")
_SIGNS = regex.compile(r"(?:\+\+|#)(?<=(?<![A-Za-z0-9#])[A-Za-z](?:\+\+|#))(?![A-Za-z])")
_BASE = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.concatenate([np.ones(1, np.uint64), np.full(MAX_TEXT_CHARACTERS, _BASE)]))


@dataclass(frozen=True, slots=True)
class Units:
    letters: str
    """The texts end to end, in compatibility form."""
    texts: Ints  # (units,) sorted; the text that each unit is in
    starts: Ints  # into `letters`
    ends: Ints
    sizes: Ints  # in letters that count
    hashes: Hashes
    stems: Hashes
    unspaced: NDArray[np.bool_]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        cleaned = list(map(_cleaned, texts))
        letters = "\n".join(cleaned) + "\n"
        kinds, codes = _classify(letters)
        places = np.flatnonzero(kinds >= _LETTER)
        gaps, kinds, codes = np.cumsum(kinds == _GAP, dtype=np.int32)[places], kinds[places], codes[places]
        # A mark belongs to the letter before it.
        unspaced = kinds[np.maximum.accumulate(np.where(kinds == _MARK, 0, np.arange(len(kinds))))] == _UNSPACED
        opens = np.ones(len(places), np.bool_)
        opens[1:] = (gaps[1:] != gaps[:-1]) | ((unspaced[1:] | unspaced[:-1]) & (kinds[1:] != _MARK))
        firsts = np.flatnonzero(opens)
        sizes = np.diff(firsts, append=len(places))
        sums = np.zeros(len(places) + 1, np.uint64)
        np.cumsum(codes * _POWERS[np.arange(len(places)) - np.repeat(firsts, sizes)], out=sums[1:])
        return cls(
            letters=letters,
            texts=np.searchsorted(np.cumsum([len(text) + 1 for text in cleaned]), places[firsts], side="right"),
            starts=places[firsts],
            ends=places[firsts + sizes - 1] + 1,
            sizes=sizes,
            hashes=sums[firsts + sizes] - sums[firsts],
            stems=sums[firsts + np.minimum(sizes, STEM_LETTERS)] - sums[firsts],
            unspaced=unspaced[firsts],
        )

    def __len__(self) -> int:
        return len(self.texts)

    def spelling(self, first: int, last: int) -> str:
        spelling = " ".join(self.letters[self.starts[first] : self.ends[last]].split())
        # The compatibility form splits this vowel of Thai and Lao, which nobody types so.
        return spelling.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")

    def runs(self, firsts: Ints | None = None) -> "Runs":
        """Runs of one unit: at the given places, or everywhere."""
        firsts = np.arange(len(self)) if firsts is None else firsts
        return Runs(self, firsts, firsts, self.hashes[firsts], _POWERS[self.sizes[firsts]])

    def openings(self) -> "Runs":
        """The first unit of each text that has any."""
        return self.runs(np.flatnonzero(np.diff(self.texts, prepend=-1)))

    def followed(self, places: Ints, step: int = 1) -> NDArray[np.bool_]:
        """Whether the unit so many places on is in the same text."""
        others = places + step
        same: NDArray[np.bool_] = self.texts.take(others, mode="clip") == self.texts[places]
        return same & (others >= 0) & (others < len(self))


@dataclass(frozen=True, slots=True)
class Runs:
    """Stretches of units, each within one text."""

    units: Units
    firsts: Ints
    lasts: Ints
    hashes: Hashes
    _powers: Hashes

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, kept: NDArray[np.bool_]) -> "Runs":
        return Runs(self.units, self.firsts[kept], self.lasts[kept], self.hashes[kept], self._powers[kept])

    @property
    def at_end(self) -> NDArray[np.bool_]:
        return ~self.units.followed(self.lasts)

    def longer(self) -> "Runs":
        """Each with the next unit added. Those at the end of their text are dropped."""
        runs = self[~self.at_end]
        added = self.units.runs(runs.lasts + 1)
        hashes = runs.hashes + runs._powers * added.hashes
        return Runs(self.units, runs.firsts, added.lasts, hashes, runs._powers * added._powers)

    def growing(self) -> list["Runs"]:
        """These runs at every length, up to the ends of their texts."""
        steps = [self]
        while len(steps[-1]):
            steps.append(steps[-1].longer())
        return steps


def code_points(letters: str) -> NDArray[np.uint32]:
    return np.frombuffer(letters.encode("utf-32-le", "surrogatepass"), "<u4")


def _cleaned(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:MAX_TEXT_CHARACTERS])[:MAX_TEXT_CHARACTERS]
    # The pattern is slow, and few texts can match it.
    return ADDRESSES.sub(" ", text) if "@" in text or "://" in text or "www." in text else text


def _classify(letters: str) -> tuple[NDArray[np.uint8], Hashes]:
    """Each character's kind, and a well-mixed number that its cases and accents share."""
    points = code_points(letters)
    seen = np.bincount(points)
    present = np.flatnonzero(seen)
    kinds, codes = np.zeros(len(seen), np.uint8), np.zeros(len(seen), np.uint64)
    kinds[present], plain = np.array(list(map(_describe, present.tolist()))).T
    mixed = plain.astype(np.uint64) * np.uint64(0xBF58476D1CE4E5B9)
    codes[present] = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
    kinds = kinds[points]
    for signs in _SIGNS.finditer(letters):
        kinds[signs.start() : signs.end()] = _LETTER
    return kinds, codes[points]


@lru_cache(maxsize=1 << 16)
def _describe(point: int) -> tuple[int, int]:
    character = chr(point)
    kind = next((kind for kind, pattern in _KINDS.items() if pattern.match(character)), _GAP)
    plain = unicodedata.normalize("NFD", character) if _LATIN.match(character) else character
    return kind, ord(plain.casefold()[0])
