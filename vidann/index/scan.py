"""The one search loop: queries, grouped by the node that they visit, against that node's rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints
from vidann.core.neighbours import NOBODY
from vidann.index.compiled import kernel
from vidann.index.simd import TILE_QUERIES, TILE_ROWS, at_most, count_bits, insert_sorted, lowest_bit, measure_tile

CHUNK_TILES = 16
"""Tiles that all of a node's visitors see before the next are read, few enough to stay in the cache."""
NOWHERE = -1
"""In place of a node to visit, or of a row that was not found."""
NO_OWNER = -2
"""The video and the group of a row that has none. It differs from NOBODY so that the two never match."""
INFINITE = 0x7F800000
"""Distances are compared as the bits of float32, which sort as the numbers do. This is infinity."""
NO_KEY = (INFINITE << 32) - 1
"""A key is a distance's bits above a row's id. This one lies just under infinity, with the id NOWHERE."""
SPARE_CANDIDATES = 8
"""Inserting this many rows in vain costs about as much as one more step of tightening the bound."""


class Rows(NamedTuple):
    """See `Table`. `videos` and `groups` are read only if something is left out."""

    starts: Ints
    tiles: NDArray[np.uint8]
    scales: Floats
    norms: Floats
    ids: Ints
    videos: Ints
    groups: Ints


class Queries(NamedTuple):
    codes: NDArray[np.int8]
    scales: Floats
    norms: Floats
    videos: Ints
    groups: Ints
    hidden: NDArray[np.uint8]  # one bit for each video


class Results(NamedTuple):
    keys: Ints  # (queries, k or a little more) sorted
    visible: NDArray[np.int32]  # (queries,) rows met that were not hidden
    own: NDArray[np.int32]  # (queries,) rows met that had the query's video or group


class Scratch(NamedTuple):
    codes: NDArray[np.int8]  # (TILE_QUERIES, dimensions)
    terms: Floats  # (TILE_QUERIES, 3)
    distances: Ints  # (TILE_QUERIES, rows of a chunk)
    norms: Floats  # (rows of a chunk,)


@kernel
def group_visits(visits: Ints, ends: Ints, visitors: Ints) -> None:
    """Sorts queries by the nodes that they visit, in two rounds: `ends` has a place for each node in each.

    A query's first visit is its nearest node. Making those first sets bounds that spare work in all the others.
    """
    nodes = len(ends) // 2
    for placing in range(2):
        for query in range(len(visits)):
            offset = 0
            for node in visits[query]:
                if node != NOWHERE:
                    if placing:
                        visitors[ends[offset + node]] = query
                    ends[offset + node] += 1
                    offset = nodes
        if not placing:
            total = 0
            for run in range(len(ends)):
                ends[run], total = total, total + ends[run]


@kernel
def scan(rows: Rows, queries: Queries, ends: Ints, visitors: Ints, k: int, results: Results, scratch: Scratch) -> None:
    for run in range(len(ends)):
        begin, end, node = ends[run - 1] if run else 0, ends[run], run % (len(ends) // 2)
        if begin == end:
            continue
        for first_tile in range(rows.starts[node], rows.starts[node + 1], CHUNK_TILES):
            tiles = min(CHUNK_TILES, rows.starts[node + 1] - first_tile)
            low, high = first_tile * TILE_ROWS, (first_tile + tiles) * TILE_ROWS
            visible = _hide(rows.norms[low:high], rows.videos[low:high], queries.hidden, scratch.norms)
            scales = rows.scales[low:high]
            for first in range(begin, end, TILE_QUERIES):
                party = visitors[first : min(first + TILE_QUERIES, end)]
                _gather(queries, party, scratch)
                for tile in range(tiles):
                    measure_tile(
                        rows.tiles[first_tile + tile],
                        scales,
                        scratch.norms,
                        scratch.codes,
                        scratch.terms,
                        scratch.distances,
                        tile * TILE_ROWS,
                    )
                for seat in range(len(party)):
                    query, distances = party[seat], scratch.distances[seat][: high - low]
                    results.visible[query] += visible
                    video, group = queries.videos[query], queries.groups[query]
                    if video != NOBODY or group != NOBODY:
                        results.own[query] += _skip(
                            distances, rows.videos[low:high], video, rows.groups[low:high], group
                        )
                    _keep_nearest(distances, rows.ids[low:high], k, results.keys[query])


@kernel
def _hide(norms: Floats, videos: Ints, hidden: NDArray[np.uint8], shown: Floats) -> int:
    """Copies norms, with hidden videos moved infinitely far away. Returns how many rows are left."""
    for row in range(len(norms)):
        shown[row] = norms[row]
    if len(hidden):
        for row in range(len(norms)):
            byte = videos[row] >> 3
            if 0 <= byte < len(hidden):
                shown[row] = np.inf if hidden[byte] >> (videos[row] & 7) & 1 else norms[row]
    visible = 0
    for row in range(len(norms)):
        visible += shown[row] < np.inf
    return visible


@kernel
def _gather(queries: Queries, party: Ints, scratch: Scratch) -> None:
    for seat in range(len(party)):
        query = party[seat]
        total = np.int32(0)
        for column in range(queries.codes.shape[1]):
            code = queries.codes[query, column]
            scratch.codes[seat, column] = code
            total = np.int32(total + code)
        scratch.terms[seat, 0] = 2 * queries.scales[query]
        scratch.terms[seat, 1] = queries.norms[query]
        scratch.terms[seat, 2] = total


@kernel
def _skip(distances: Ints, videos: Ints, video: int, groups: Ints, group: int) -> int:
    """Moves the rows of a video and of a group infinitely far away, and counts them."""
    skipped = np.int32(0)
    for row in range(len(distances)):
        own = (videos[row] == video) | (groups[row] == group)
        distances[row] = INFINITE if own else distances[row]
        skipped = np.int32(skipped + own)
    return int(skipped)


@kernel
def _keep_nearest(distances: Ints, ids: Ints, k: int, keys: Ints) -> None:
    worst = keys[k - 1] >> 32
    bound = _tighten(distances, worst, k) if keys[k - 1] == NO_KEY else worst
    while True:
        for start in range(0, len(distances), TILE_ROWS):
            mask = at_most(distances, start, bound)
            while mask:
                row = start + lowest_bit(mask)
                mask &= mask - 1
                insert_sorted(keys, np.int64(distances[row]) << 32 | ids[row])
        if keys[k - 1] >> 32 <= bound:
            return
        # Rows that repeat each other count once, so the tightened bound left places unfilled.
        bound = worst


@kernel
def _tighten(distances: Ints, bound: int, k: int) -> int:
    """Lowers a bound, by bisection, until hardly more than k distances are within it."""
    least = np.int32(INFINITE)
    for row in range(len(distances)):
        least = min(least, distances[row])
    low, step = int(least) - 1, 1 << 23  # a step that doubles a float32
    while bound - low > 1:
        trial = min(low + step, (low + bound) >> 1)
        within = 0
        for start in range(0, len(distances), TILE_ROWS):
            within += count_bits(at_most(distances, start, trial))
        if k <= within <= k + SPARE_CANDIDATES:
            return trial
        low, bound, step = (trial, bound, 2 * step) if within < k else (low, trial, step)
    return bound
