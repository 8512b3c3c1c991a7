"""Videos' words as hashed terms, and finding the videos that have a term.

An entry is 64 bits: a term's 48, the weight that the video gives it in 4, and the video's place in its block in 12.
Text is only ever hashed, so none of it can be taken for query syntax.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints
from vidann.text.tags import tag_key
from vidann.text.units import STEM_LETTERS, Hashes, Units
from vidann.text.words import MAX_TAGS

PLACE_BITS, WEIGHT_BITS = 12, 4
BLOCK_VIDEOS, FULL_WEIGHT = 1 << PLACE_BITS, (1 << WEIGHT_BITS) - 1
DESCRIPTION_CHARACTERS = 300
"""A description soon turns from the video to links and credits."""
TITLE, TAG, DESCRIPTION = 1.0, 0.85, 0.55
LEAST_SHARE, SHORT_UNITS = 0.8, 4
"""A word counts in full in a text of a few words, and for ever nearer this share in a longer one."""

_BELOW_TERM = np.uint64((1 << PLACE_BITS + WEIGHT_BITS) - 1)
_PLACE = np.uint64(BLOCK_VIDEOS - 1)


@dataclass(frozen=True, slots=True)
class Wording:
    title: str
    description: str
    tags: Sequence[str]
    """The uploader's and the accepted ones."""
    rejected: Sequence[str] = ()


def word_terms(hashes: Hashes) -> Hashes:
    return hashes * np.uint64(0x9E3779B97F4A7C15) & ~_BELOW_TERM


def stem_terms(hashes: Hashes) -> Hashes:
    return word_terms(~hashes)


def tag_terms(keys: Iterable[str], *, rejected: bool = False) -> Hashes:
    """For whole tags, by their keys."""
    return word_terms(np.fromiter((_hash(key) ^ rejected for key in keys), np.uint64))


def terms_of(wordings: Sequence[Wording]) -> list[bytes]:
    """Each video's entries, with no place yet. Up to `BLOCK_VIDEOS` at a time."""
    rejected = [set(map(tag_key, wording.rejected)) for wording in wordings]
    kept = [
        {key: tag for tag in wording.tags[-MAX_TAGS:] if (key := tag_key(tag)) not in keys}
        for wording, keys in zip(wordings, rejected, strict=True)
    ]
    places = np.arange(len(wordings), dtype=np.uint64)
    tag_places, rejected_places = (np.repeat(places, list(map(len, keys))) for keys in (kept, rejected))
    entries = [
        _word_entries([wording.title for wording in wordings], places, TITLE),
        _word_entries([tag for tags in kept for tag in tags.values()], tag_places, TAG),
        _word_entries([w.description[:DESCRIPTION_CHARACTERS] for w in wordings], places, DESCRIPTION, pairs=False),
        tag_terms(key for keys in kept for key in keys) | _weight_bits(np.array(TAG)) | tag_places,
        tag_terms((key for keys in rejected for key in keys), rejected=True) | rejected_places,
    ]
    # With the place on top, sorting brings each video's entries together, and a term's heaviest last.
    joined = np.concatenate(entries)
    turned = np.sort(joined >> np.uint64(PLACE_BITS) | joined << np.uint64(64 - PLACE_BITS))
    last = np.ones(len(turned), np.bool_)
    last[:-1] = np.diff(turned >> np.uint64(WEIGHT_BITS)) != 0
    edges = np.searchsorted(turned[last] >> np.uint64(64 - PLACE_BITS), places[1:])
    return [own.astype("<u8").tobytes() for own in np.split(turned[last] << np.uint64(PLACE_BITS), edges)]


def _word_entries(texts: Sequence[str], places: Hashes, weight: float, *, pairs: bool = True) -> Hashes:
    """Words, stems and neighbouring pairs. Scripts without spaces have their pairs in any case."""
    units = Units.of(texts)
    lengths = np.bincount(units.texts)[units.texts]
    marks = places[units.texts] | _weight_bits(
        weight * (LEAST_SHARE + (1 - LEAST_SHARE) * np.minimum(1, SHORT_UNITS / lengths))
    )
    long = units.sizes >= STEM_LETTERS
    both = units.runs(None if pairs else np.flatnonzero(units.unspaced)).longer()
    terms = [word_terms(units.hashes), stem_terms(units.stems[long]), word_terms(both.hashes)]
    entries: Hashes = np.concatenate(terms) | np.concatenate([marks, marks[long], marks[both.firsts]])
    return entries


def _weight_bits(weights: NDArray[np.float64]) -> Hashes:
    return np.round(weights * FULL_WEIGHT).astype(np.uint64) << np.uint64(PLACE_BITS)


@lru_cache(maxsize=1 << 16)
def _hash(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest())


@dataclass(frozen=True, slots=True)
class Terms:
    """The entries of the videos whose keys lie in one block, sorted."""

    first_key: int
    entries: Hashes

    @classmethod
    def of(cls, terms: Mapping[int, bytes]) -> Self:
        keys = np.array(list(terms), np.uint64)
        places = np.repeat(keys & _PLACE, [len(own) // 8 for own in terms.values()])
        return cls(int(keys[0] & ~_PLACE), np.sort(np.frombuffer(b"".join(terms.values()), "<u8") | places))

    def without(self, keys: Collection[int]) -> "Terms":
        kept = np.ones(BLOCK_VIDEOS, np.bool_)
        kept[np.array(list(keys)) - self.first_key] = False
        return Terms(self.first_key, self.entries[kept[(self.entries & _PLACE).view(np.int64)]])

    def __add__(self, other: "Terms") -> "Terms":
        return Terms(self.first_key, np.insert(self.entries, self.entries.searchsorted(other.entries), other.entries))


def holders(blocks: Collection[Terms], terms: Hashes) -> list[tuple[Ints, Floats]]:
    """For each term, the keys of the videos that have it, and the weight that each gives it."""
    bounds = np.stack([terms, terms + _BELOW_TERM + np.uint64(1)], axis=1)
    spans = [block.entries.searchsorted(bounds).tolist() for block in blocks]
    first_keys = np.array([block.first_key for block in blocks], np.int64)
    found: list[tuple[Ints, Floats]] = []
    for term in range(len(terms)):
        parts = [block.entries[slice(*own[term])] for block, own in zip(blocks, spans, strict=True)]
        entries = (np.concatenate([terms[:0], *parts]) & _BELOW_TERM).view(np.int64)
        keys = np.repeat(first_keys, list(map(len, parts))) + entries % BLOCK_VIDEOS
        found.append((keys, ((entries >> PLACE_BITS) / FULL_WEIGHT).astype(np.float32)))
    return found
