"""Distances between histograms. Each is summed in a fixed order, so it does not depend on the rest of the batch."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints
from vidann.index.compiled import kernel, read_only

Counts = NDArray[np.uint16]

TILE = 128
"""Histograms compared with another at once. Those of 2,000 words take 1 MB, so they stay in a core's cache."""
MOST_SHARED = 8_000
"""Keyframes whose distances to each other are kept for all concepts: 256 MB."""
_ABSENT = 1e9
"""Stands in for 1 / 0. A product of four still fits a float32."""


def frequencies(words: Counts) -> Floats:
    shares: Floats = words / np.maximum(words.sum(axis=1, keepdims=True, dtype=np.float32), 1)
    return shares


def chi_square(ours: Counts, theirs: Counts) -> Floats:
    """(ours, theirs) the sum of (x - y)^2 / (x + y) over the words' frequencies, from 0 to 2.

    That is sum(x) + sum(y) - 4 sum(1 / (1/x + 1/y)), in which the words that x lacks can be skipped.
    """
    present = ours > 0
    counts = present.sum(axis=1)
    edges = np.concatenate([[0], np.cumsum(counts)])
    words = np.broadcast_to(np.arange(ours.shape[1], dtype=np.uint32), ours.shape)[present]
    inverses = np.reciprocal(frequencies(ours)[present])
    distances = np.empty((len(ours), len(theirs)), np.float32)
    for start in range(0, len(theirs), TILE):
        part = theirs[start : start + TILE]
        tile = np.reciprocal(np.maximum(frequencies(part), 1 / _ABSENT).T, order="C")
        sums = np.zeros((len(ours), len(part)), np.float32)
        _harmonic_sums(edges, words, inverses, tile, sums)
        totals = np.add.outer(counts > 0, part.any(axis=1), dtype=np.float32)
        distances[:, start : start + TILE] = np.maximum(totals - 4 * sums, 0)
    return distances


def squared_euclidean(ours: Floats, theirs: Floats) -> Floats:
    distances = np.empty((len(ours), len(theirs)), np.float32)
    ours = read_only(ours, np.float32)
    for start in range(0, len(theirs), TILE):
        tile = read_only(theirs[start : start + TILE].T, np.float32)
        sums = np.zeros((len(ours), tile.shape[1]), np.float32)
        _squared_sums(ours, tile, sums)
        distances[:, start : start + TILE] = sums
    return distances


class SharedDistances:
    """Chi-square distances within a pool. Every concept samples from its start, so that part is computed once."""

    def __init__(self, words: Counts) -> None:
        self._words = words

    @cached_property
    def _shared(self) -> Floats:
        return chi_square(self._words[:MOST_SHARED], self._words[:MOST_SHARED])

    def among(self, places: Ints) -> Floats:
        """The places are in ascending order."""
        split = int(np.searchsorted(places, MOST_SHARED))
        distances = np.empty((len(places), len(places)), np.float32)
        distances[:split, :split] = self._shared[np.ix_(places[:split], places[:split])]
        if split < len(places):
            distances[split:] = chi_square(self._words[places[split:]], self._words[places])
            distances[:split, split:] = distances[split:, :split].T
        return distances


@kernel
def _harmonic_sums(edges: Ints, words: Ints, inverses: Floats, tile: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        out, at, end = sums[row], edges[row], edges[row + 1]
        # Division is the slow step, so four words share one.
        while at + 4 <= end:
            x0, x1, x2, x3 = inverses[at], inverses[at + 1], inverses[at + 2], inverses[at + 3]
            y0, y1, y2, y3 = tile[words[at]], tile[words[at + 1]], tile[words[at + 2]], tile[words[at + 3]]
            for column in range(len(out)):
                a, b, c, d = x0 + y0[column], x1 + y1[column], x2 + y2[column], x3 + y3[column]
                out[column] += ((a + b) * (c * d) + (c + d) * (a * b)) / ((a * b) * (c * d))
            at += 4
        for last in range(at, end):
            x0, y0 = inverses[last], tile[words[last]]
            for column in range(len(out)):
                out[column] += np.float32(1) / (x0 + y0[column])


@kernel
def _squared_sums(ours: Floats, tile: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        out = sums[row]
        for place in range(len(tile)):
            x, y = ours[row, place], tile[place]
            for column in range(len(out)):
                out[column] += (x - y[column]) * (x - y[column])
