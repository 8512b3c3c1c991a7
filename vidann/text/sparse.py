"""The few operations on sparse count matrices that SciPy lacks."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Ints

BLOCK_ENTRIES = 1 << 18
"""Of a library's matrix, worked on at once. Larger temporaries cost page faults, and fall out of the cache."""


def find(ordered: Ints, wanted: Ints) -> Ints:
    """Where each wanted number is among sorted ones, or -1."""
    if not len(ordered):
        return np.full(np.shape(wanted), -1)
    # Given two types, NumPy would convert all the sorted ones. A number that does not fit fails the comparison.
    places = np.minimum(
        np.searchsorted(ordered, np.asarray(wanted).astype(ordered.dtype, copy=False)), len(ordered) - 1
    )
    return np.where(ordered[places] == wanted, places, -1)


def ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The numbers of all the ranges, end to end, after the range that each is from."""
    sizes = ends - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - (np.cumsum(sizes) - sizes))[owners]


def entry_rows(matrix: csr_array) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def row_columns(matrix: csr_array, row: int) -> Ints:
    columns: Ints = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
    return columns


def with_data(matrix: csr_array, data: NDArray[Any]) -> csr_array:
    """Other values in the same places."""
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def select(matrix: csr_array, kept: NDArray[np.bool_]) -> csr_array:
    """Only the entries that are marked."""
    places = np.flatnonzero(kept)
    starts = np.searchsorted(places, matrix.indptr).astype(matrix.indptr.dtype)
    return csr_array((matrix.data.take(places), matrix.indices.take(places), starts), shape=matrix.shape)


def row_blocks(sizes: NDArray[Any], limit: int) -> Iterator[slice]:
    """Runs of rows whose sizes add up to about the limit, which bounds the memory for working on one."""
    edges = [0, *np.flatnonzero(np.diff(np.cumsum(sizes) // limit)) + 1, len(sizes)]
    return map(slice, edges, edges[1:])


def column_sums(matrix: csr_array) -> NDArray[np.float64]:
    """In double precision, with no copy of the entries."""
    sums = np.zeros(matrix.shape[1])
    for start in range(0, matrix.nnz, BLOCK_ENTRIES):
        block = slice(start, start + BLOCK_ENTRIES)
        np.add.at(sums, matrix.indices[block], matrix.data[block].astype(np.float64))
    return sums


def incidence(rows: Sequence[Ints], width: int) -> csr_array:
    """A matrix of ones, from each row's columns."""
    columns = np.concatenate([np.empty(0, np.int32), *rows])
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(rows), width))


def summing(owners: Ints, count: int, weights: NDArray[Any] | None = None) -> csr_array:
    """The matrix whose product adds up the rows of each owner. `owners` is sorted, with one entry for each row."""
    starts = np.searchsorted(owners, np.arange(count + 1)).astype(np.int32)
    data = np.ones(len(owners), np.float32) if weights is None else weights
    return csr_array((data, np.arange(len(owners), dtype=np.int32), starts), shape=(count, len(owners)))


def values_at(matrix: csr_array, rows: Ints, columns: Ints) -> NDArray[Any]:
    """`matrix[rows, columns]` by binary search. The two may have any shapes that broadcast."""
    matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    places = entry_places(matrix, rows, columns)
    values: NDArray[Any] = np.concatenate([matrix.data, np.zeros(1, matrix.dtype)])[places]
    return values


def entry_places(matrix: csr_array, rows: Ints, columns: Ints) -> Ints:
    """Where each cell is among the stored entries, or -1."""
    width = np.int64(matrix.shape[1])
    cells = entry_rows(matrix) * width + matrix.indices
    if matrix.has_sorted_indices:
        return find(cells, rows * width + columns)
    order = np.argsort(cells, kind="stable")
    return np.append(order, -1)[find(cells[order], rows * width + columns)]


def strongest(matrix: csr_array, strengths: NDArray[Any], limit: int) -> csr_array:
    """At most `limit` entries of each row. Of equally strong ones, those in the first columns stay."""
    kept = np.ones(matrix.nnz, np.bool_)
    for row in np.flatnonzero(np.diff(matrix.indptr) > limit):
        entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
        strength, columns = strengths[entries], matrix.indices[entries]
        bar = np.partition(strength, -limit)[-limit]
        above, level = strength > bar, strength == bar
        last_column = np.sort(columns[level])[limit - above.sum() - 1]
        kept[entries] = above | (level & (columns <= last_column))
    return select(matrix, kept)


def matrix_to_arrays(matrix: csr_array) -> dict[str, NDArray[Any]]:
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}


def matrix_from_arrays(arrays: Arrays, width: int) -> csr_array:
    """Copies nothing, so that a memory-mapped matrix is read only where it is used."""
    return csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape=(len(arrays["indptr"]) - 1, width))
