"""Dot products with every row of a large table, from int8 codes: good to about 1%, and several times quicker."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints
from vidann.index.coding import BLOCK_ROWS, quantise
from vidann.index.compiled import kernel
from vidann.index.simd import TILE_QUERIES, TILE_ROWS, measure_tile
from vidann.index.table import Table


@dataclass(frozen=True, slots=True)
class Products:
    table: Table
    rows: int

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        """`vectors` are finite, and there is at least one."""
        parts = [quantise(vectors[start : start + BLOCK_ROWS]) for start in range(0, len(vectors), BLOCK_ROWS)]
        rows = np.arange(len(vectors))
        return cls(Table.pack(parts, np.zeros_like(rows), 1, rows, rows)[0], len(vectors))

    def with_each(self, vectors: Floats) -> Floats:
        """(vectors, rows)"""
        codes = quantise(np.pad(vectors, ((0, -len(vectors) % TILE_QUERIES), (0, 0))))
        lengths, row_lengths = np.sqrt(codes.norms), np.sqrt(self.table.norms)
        # The loop gives no negative results. A row's length less its product with a unit vector is never one.
        scales = codes.scales / np.where(lengths > 0, lengths, 1)
        terms = np.stack([scales, 0 * scales, codes.values.sum(axis=1)], axis=1, dtype=np.float32)
        products = np.empty((len(codes), len(row_lengths)), np.float32)
        _measure(self.table.tiles, self.table.scales, row_lengths, codes.values, terms, products.view(np.int32))
        products = products[: len(vectors), : self.rows]
        np.subtract(row_lengths[: self.rows], products, out=products)
        products *= lengths[: len(vectors), None]
        return products


@kernel
def _measure(
    tiles: NDArray[np.uint8], scales: Floats, norms: Floats, codes: NDArray[np.int8], terms: Floats, out: Ints
) -> None:
    for tile in range(len(tiles)):
        for first in range(0, len(codes), TILE_QUERIES):
            measure_tile(tiles[tile], scales, norms, codes[first:], terms[first:], out[first:], tile * TILE_ROWS)
