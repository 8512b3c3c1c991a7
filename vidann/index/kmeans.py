"""Lloyd's k-means over int8 codes, with the search loop as its assignment step."""

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints
from vidann.index.coding import Codes, quantise
from vidann.index.compiled import kernel
from vidann.index.table import Table

ROUNDS = 12


def kmeans(codes: Codes, count: int, rng: np.random.Generator) -> tuple[Codes, Ints]:
    """At most `count` centres, none of them without rows, and each row's nearest."""
    centres = decode(codes[rng.choice(len(codes), min(count, len(codes)), replace=False)])
    for _ in range(ROUNDS):
        nearest = _assign(codes, centres)
        sizes = np.bincount(nearest, minlength=len(centres))
        sums = np.zeros(centres.shape, np.float64)
        _add_rows(codes.values, codes.scales, nearest, sums)
        centres = (sums / np.maximum(sizes, 1)[:, None]).astype(np.float32)
        empty = np.flatnonzero(sizes == 0)
        centres[empty] = decode(codes[rng.integers(len(codes), size=len(empty))])
    used, nearest = np.unique(_assign(codes, centres), return_inverse=True)
    return quantise(centres[used]), nearest


def decode(codes: Codes) -> Floats:
    return codes.values * codes.scales[:, None]


def _assign(codes: Codes, centres: Floats) -> Ints:
    return np.ascontiguousarray(Table.of(quantise(centres)).nearest(codes, 1).ids[:, 0])


@kernel
def _add_rows(values: NDArray[np.int8], scales: Floats, clusters: Ints, sums: NDArray[np.float64]) -> None:
    for row in range(len(values)):
        total, scale = sums[clusters[row]], scales[row]
        for column in range(values.shape[1]):
            total[column] += values[row, column] * scale
