"""Turns an encoder's vectors into int8 codes, narrowing wide ones by PCA first."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays, Floats, Ints
from vidann.core.errors import LibraryError
from vidann.index.compiled import kernel, read_only
from vidann.index.simd import QUAD

MAX_DIMENSIONS = 256
"""Wider vectors are narrowed to this. More costs memory and time in proportion, and adds little to tagging."""
LARGEST_VALUE = 1e15
"""Beyond this, squared distances could overflow float32."""
CENTRE_ROWS = 2048
PCA_ROWS = 32_768
BLOCK_ROWS = 2048
"""Rows coded at once, few enough to stay in the cache."""


@dataclass(frozen=True, slots=True)
class Codes:
    """Vectors as `values * scales`. A scale for each row means that no outlier is clipped or coarsens the others."""

    values: NDArray[np.int8]  # (n, a multiple of QUAD)
    scales: Floats  # (n,)
    norms: Floats  # (n,) squared; infinite for a row that was not finite, which is then near to nothing

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Ints) -> "Codes":
        values = self.values[rows] if isinstance(rows, slice) else self.values.take(rows, axis=0)
        return Codes(values, self.scales[rows], self.norms[rows])

    def to_arrays(self) -> Arrays:
        return {"codes": self.values, "scales": self.scales, "norms": self.norms}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Codes":
        return cls(arrays["codes"], arrays["scales"], arrays["norms"])

    @classmethod
    def blank(cls, rows: int, dimensions: int) -> "Codes":
        values = np.zeros((rows, dimensions + -dimensions % QUAD), np.int8)
        return cls(values, np.zeros(rows, np.float32), np.full(rows, np.inf, np.float32))


@dataclass(frozen=True, slots=True)
class Projection:
    """Moves vectors to the library's centre and, if it has axes, onto them."""

    centre: Floats  # (width,)
    axes: Floats  # (width, MAX_DIMENSIONS - 1), or (width, 0) where vectors are kept whole

    @classmethod
    def learn(cls, sample: Floats, *, narrow: bool) -> "Projection":
        """`sample` is finite and in random order."""
        width = sample.shape[1]
        # The median, because one wild row would drag a mean away from all the others and coarsen their codes.
        centre = np.median(sample[:CENTRE_ROWS], axis=0) if len(sample) else np.zeros(width, np.float32)
        if not narrow or width <= MAX_DIMENSIONS:
            return cls(centre, np.zeros((width, 0), np.float32))
        centred = sample[:PCA_ROWS].astype(np.float64) - centre
        axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-MAX_DIMENSIONS:-1]
        return cls(centre, np.ascontiguousarray(axes, np.float32))

    def code(self, vectors: Floats) -> Codes:
        width, axes = self.axes.shape
        if len(vectors) and vectors.shape[1:] != (width,):
            raise LibraryError(
                f"The index holds vectors of {width} dimensions and was given an array of shape {vectors.shape}. "
                "They come from another encoder: run `vidann rebuild`."
            )
        codes = Codes.blank(len(vectors), axes + 1 if axes else width)
        for start in range(0, len(vectors), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            centred = vectors[block] - self.centre
            _quantise_into(self._narrow(centred) if axes else centred, codes[block])
        return codes

    def _narrow(self, centred: Floats) -> Floats:
        """The coordinates on the axes, then the length of what they miss, so that distances lose less."""
        # A matrix product's rounding depends on the batch's size. In double precision it is too small to move a code.
        exact = centred.astype(np.float64)
        with np.errstate(invalid="ignore", over="ignore"):
            kept = exact @ self.axes.astype(np.float64)
            missed = np.einsum("ij,ij->i", exact, exact) - np.einsum("ij,ij->i", kept, kept)
            return np.column_stack([kept, np.sqrt(np.maximum(missed, 0))]).astype(np.float32)


def codable_rows(vectors: Floats) -> Ints:
    """The rows that stay within LARGEST_VALUE whatever the projection. A NaN or an infinity does not."""
    return np.flatnonzero(
        np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32, casting="same_kind") < (LARGEST_VALUE / 2**10) ** 2
    )


def quantise(vectors: Floats) -> Codes:
    codes = Codes.blank(*vectors.shape)
    _quantise_into(vectors, codes)
    return codes


def _quantise_into(vectors: Floats, codes: Codes) -> None:
    vectors = read_only(vectors, np.float32)
    _quantise(vectors, vectors.view(np.int32), codes.values, codes.scales, codes.scales.view(np.int32), codes.norms)


@kernel
def _quantise(
    vectors: Floats, bits: Ints, values: NDArray[np.int8], scales: Floats, scale_bits: Ints, norms: Floats
) -> None:
    for row in range(len(vectors)):
        # The largest magnitude is found among the bit patterns: that vectorises, and a NaN comes out on top.
        largest = np.int32(0)
        for column in range(vectors.shape[1]):
            largest = max(largest, np.int32(bits[row, column] & 0x7FFFFFFF))
        scale_bits[row] = largest
        if not scales[row] <= LARGEST_VALUE:
            scales[row] = 0
            continue
        scale = max(scales[row] / np.float32(127), np.float32(1e-30))
        inverse = np.float32(1) / scale
        squares = np.int32(0)
        for column in range(vectors.shape[1]):
            value = np.int32(np.rint(vectors[row, column] * inverse))
            values[row, column] = value
            squares = np.int32(squares + value * value)
        scales[row] = scale
        norms[row] = scale * scale * np.float32(squares)
