"""Finds like fingerprints among any number: multi-probe hashing over a sorted array.

A signature is the signs of a fingerprint's 64 rotated coordinates, so two differ in about as many bits as the angle
between their fingerprints says. Its leading bits name its cell. Nothing is learnt, so sorted arrays can be merged.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints

Codes = NDArray[np.int8]
"""(moments, 64) fingerprints."""
Signatures = NDArray[np.uint64]

BITS = 64
MOST_IN_CELL = 256
"""No more of a cell is read, so that a picture that thousands of videos share costs little."""
# A still picture is kept once: a moment is dropped until it has moved this far from the last one kept.
_STILL_COSINE = 0.99
# The cells that are probed differ from the asker's own in any of its least certain bits.
_UNCERTAIN_BITS = 6
_BLOCK = 256


def unit(codes: NDArray[np.int8] | Floats) -> Floats:
    """A blank stays zero."""
    vectors = codes.astype(np.float32)
    vectors /= np.sqrt(np.maximum(np.einsum("ij,ij->i", vectors, vectors), 1e-6))[:, None]
    return vectors


def changes(codes: Codes) -> Ints:
    """The moments that are worth indexing: those that are not blank, and not like the last one kept."""
    moments = unit(codes)
    kept = np.asarray(codes.any(axis=1))
    last = 0
    for place in (np.flatnonzero(np.einsum("ij,ij->i", moments[1:], moments[:-1]) >= _STILL_COSINE) + 1).tolist():
        last = place - 1 if kept[place - 1] else last
        kept[place] = moments[place] @ moments[last] < _STILL_COSINE
    return np.flatnonzero(kept)


def signatures(codes: Codes, rotation: int = 0) -> Signatures:
    signs = np.empty((len(codes), BITS // 8), np.uint8)
    for start in range(0, len(codes), _BLOCK):
        signs[start : start + _BLOCK] = np.packbits(codes[start : start + _BLOCK] @ _rotation(rotation) > 0, axis=1)
    return signs.view(">u8").ravel().astype(np.uint64)


def near(
    codes: Codes, tables: Sequence[Signatures], *, cell_bits: int, radius: int, rotation: int = 0
) -> Iterator[list[tuple[int, Ints, Ints, Ints]]]:
    """For one block of the codes after another, what sorted tables hold within `radius` bits of each.

    An entry has a table's number, and for each find the asker's place, the place in the table and the distance.
    """
    inside = np.uint64((1 << BITS - cell_bits) - 1)
    for first in range(0, len(codes), _BLOCK):
        block = codes[first : first + _BLOCK]
        own = signatures(block, rotation)
        probes = _probes(np.abs(block @ _rotation(rotation))[:, :cell_bits], own & ~inside)
        order = np.argsort(probes, axis=None)
        cells, askers = probes.ravel()[order], order // probes.shape[1]
        found: list[tuple[int, Ints, Ints, Ints]] = []
        for number, table in enumerate(tables):
            if not len(table):
                continue
            some = slice(cells.searchsorted(table[0] & ~inside), cells.searchsorted(table[-1], "right"))
            starts, ends = table.searchsorted(cells[some]), table.searchsorted(cells[some] | inside, "right")
            if (crowded := np.flatnonzero(ends - starts > MOST_IN_CELL)).size:
                # Read around those that are most like the asker.
                middles = table.searchsorted(cells[some][crowded] | (own[askers[some][crowded]] & inside))
                starts[crowded] = np.clip(middles - MOST_IN_CELL // 2, starts[crowded], ends[crowded] - MOST_IN_CELL)
            counts = np.minimum(ends - starts, MOST_IN_CELL)
            places = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
            asking = np.repeat(askers[some], counts)
            distances = np.bitwise_count(table[places] ^ own[asking])
            close = distances <= radius
            found.append((number, first + asking[close], places[close], distances[close].astype(np.intp)))
        yield found


def _probes(margins: Floats, cells: Signatures) -> Signatures:
    uncertain = np.argsort(margins, axis=1, kind="stable")[:, :_UNCERTAIN_BITS]
    probes = cells[:, None]
    for flips in (np.uint64(1) << (BITS - 1 - uncertain).astype(np.uint64)).T:
        probes = np.hstack([probes, probes ^ flips[:, None]])
    return probes


@cache
def _rotation(number: int) -> Floats:
    """Stored signatures rely on it. It comes from a hash, and its products are exact, so that all machines agree."""
    places = np.arange(BITS)
    hadamard = (-1.0) ** np.bitwise_count(places[:, None] & places)
    signs = np.unpackbits(np.frombuffer(blake2b(bytes([number]), digest_size=16).digest(), np.uint8)) * 2.0 - 1
    return np.asarray((signs[:BITS, None] * hadamard) @ (signs[BITS:, None] * hadamard), np.float32)
