"""One level of the tree as flat arrays: for each node, the coded rows below it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays, Floats, Ints
from vidann.core.errors import LibraryError
from vidann.core.neighbours import NOBODY, LeaveOut
from vidann.index.coding import Codes
from vidann.index.compiled import aligned, read_only
from vidann.index.scan import (
    CHUNK_TILES,
    NO_KEY,
    NO_OWNER,
    NOWHERE,
    Queries,
    Results,
    Rows,
    Scratch,
    group_visits,
    scan,
)
from vidann.index.simd import KEYS_A_STEP, QUAD, TILE_QUERIES, TILE_ROWS


@dataclass(frozen=True, slots=True)
class Found:
    ids: NDArray[np.int32]  # (queries, k) nearest first, ties by id; NOWHERE in places left over
    distances: Floats  # (queries, k) squared; meaningless in places left over
    visible: NDArray[np.int32]  # (queries,) rows of the visited nodes that were not hidden
    own: NDArray[np.int32]  # (queries,) rows of the visited nodes in the query's own video or group


@dataclass(frozen=True, slots=True)
class Table:
    """Each node's rows fill whole tiles. The slots left over have an infinite norm, so they are never found."""

    starts: NDArray[np.int64]  # (nodes + 1,) each node's first tile
    tiles: NDArray[np.uint8]  # (tiles, quads, TILE_ROWS, QUAD) codes plus 128, in the order that they are read
    scales: Floats  # (slots,)
    norms: Floats  # (slots,)
    ids: NDArray[np.int32]  # (slots,) the same for a row and its copy
    videos: NDArray[np.int32]  # (slots,)
    groups: NDArray[np.int64]  # (slots,)

    @classmethod
    def pack(cls, parts: Sequence[Codes], nodes: Ints, node_count: int, ids: Ints, order: Ints) -> tuple["Table", Ints]:
        """Lays out the rows of all `parts`, each under its node and there in the given order, and gives their slots."""
        sizes = np.bincount(nodes, minlength=node_count)
        starts = np.concatenate([[0], np.cumsum(-(-sizes // TILE_ROWS))])
        slots = np.empty(len(nodes), np.int64)
        gaps = starts[:-1] * TILE_ROWS - (np.cumsum(sizes) - sizes)
        # The narrowest type, because NumPy sorts 16-bit numbers in linear time.
        by_node = order[np.argsort(nodes.astype(np.min_scalar_type(node_count))[order], kind="stable")]
        slots[by_node] = np.arange(len(nodes)) + np.repeat(gaps, sizes)
        size = starts[-1] * TILE_ROWS
        table = cls(
            starts,
            aligned((starts[-1], parts[0].values.shape[1] // QUAD, TILE_ROWS, QUAD), np.uint8),
            np.zeros(size, np.float32),
            np.full(size, np.inf, np.float32),
            np.zeros(size, np.int32),
            np.full(size, NO_OWNER, np.int32),
            np.full(size, NO_OWNER, np.int64),
        )
        table.ids[slots] = ids
        quads = table.tiles.view(np.uint32)[..., 0]
        for part, places in zip(parts, np.split(slots, np.cumsum([len(part) for part in parts])), strict=False):
            quads[places // TILE_ROWS, :, places % TILE_ROWS] = (part.values.view(np.uint8) ^ 128).view(np.uint32)
            table.scales[places], table.norms[places] = part.scales, part.norms
        return table, slots

    @classmethod
    def of(cls, codes: Codes, nodes: Ints | None = None) -> "Table":
        """Rows that are known by their position, under the given nodes or all under one."""
        rows = np.arange(len(codes))
        nodes = np.zeros_like(rows) if nodes is None else nodes
        return cls.pack([codes], nodes, int(nodes.max(initial=0)) + 1, rows, rows)[0]

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1

    def nearest(self, codes: Codes, k: int, visits: Ints | None = None, leave_out: LeaveOut | None = None) -> Found:
        """The k nearest rows under the nodes in each query's row of `visits`, or under the first node."""
        count, dimensions = codes.values.shape
        visits = read_only(np.zeros((count, 1), np.int32) if visits is None else visits, np.int32)
        leave_out = leave_out or LeaveOut(
            np.full(count, NOBODY, np.int32), np.full(count, NOBODY, np.int64), np.zeros(0, np.int32)
        )
        queries = Queries(
            read_only(codes.values, np.int8),
            read_only(codes.scales, np.float32),
            read_only(codes.norms, np.float32),
            read_only(leave_out.videos, np.int32),
            read_only(leave_out.groups, np.int64),
            _bits(leave_out.hidden),
        )
        self._check(queries, visits, k)
        ends, visitors = np.zeros(2 * self.nodes, np.int64), np.empty(visits.size, np.int32)
        group_visits(visits, ends, visitors)
        keys = aligned((count, k + -k % KEYS_A_STEP), np.int64)
        keys.fill(NO_KEY)
        results = Results(keys, np.zeros(count, np.int32), np.zeros(count, np.int32))
        scratch = Scratch(
            aligned((TILE_QUERIES, dimensions), np.int8),
            np.zeros((TILE_QUERIES, 3), np.float32),
            aligned((TILE_QUERIES, CHUNK_TILES * TILE_ROWS), np.int32),
            aligned((CHUNK_TILES * TILE_ROWS,), np.float32),
        )
        rows = Rows(**{name: read_only(array, array.dtype) for name, array in self.to_arrays().items()})
        scan(rows, queries, ends, visitors, k, results, scratch)
        # Little-endian, as is every processor that Numba supports.
        ids, distances = keys.view(np.int32)[:, 0 : 2 * k : 2], keys.view(np.float32)[:, 1 : 2 * k : 2]
        return Found(ids, distances, results.visible, results.own)

    def _check(self, queries: Queries, visits: Ints, k: int) -> None:
        """The kernels check no bounds, and a request may have crossed a network."""
        lengths = {len(array) for array in (*queries[:-1], visits)}
        if (
            k < 1
            or len(lengths) > 1
            or queries.codes.shape[1] != self.tiles.shape[1] * QUAD
            or not NOWHERE <= visits.min(initial=0) <= visits.max(initial=0) < self.nodes
        ):
            raise LibraryError("The request does not fit this shard. Check that both come from the same snapshot.")

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Table":
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})


def _bits(videos: NDArray[np.int32]) -> NDArray[np.uint8]:
    bits = np.zeros((videos.max(initial=-1) >> 3) + 1, np.uint8)
    videos = videos[videos >= 0]
    np.bitwise_or.at(bits, videos >> 3, (1 << (videos & 7)).astype(np.uint8))
    return bits
