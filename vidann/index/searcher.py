"""Batch search: route queries by the root, ask the shards wherever they are, and merge their answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from vidann.core.arrays import Arrays, Floats, Ints
from vidann.core.neighbours import LeaveOut, Neighbours
from vidann.index.coding import Codes
from vidann.index.merging import Merged
from vidann.index.points import Points
from vidann.index.root import Root
from vidann.index.scan import NOWHERE
from vidann.index.shard import Shard, bin_points, build_shard
from vidann.index.training import sample_size, train_root

Ask = Callable[[Mapping[int, Arrays]], Mapping[int, Arrays]]
"""Takes a request for each shard that is needed, and returns the answers that came."""

BLOCK_ENTRIES = 1 << 21
"""Bounds memory: the queries in one round, times their paths and their k."""
WIDENING = 4
"""A query that met too few rows that it may use is searched again along this many times the paths."""
MIN_USABLE, AMPLE_USABLE = 0.25, 16
"""Usable rows, in multiples of what a search usually meets: with fewer it is always widened, with more never."""
USABLE_PER_OWN = 16
"""Between those, the usable rows wanted for each of the query's own, which push its neighbours to farther leaves."""


@dataclass(slots=True)
class _Search:
    """One call's inputs and progress."""

    k: int
    leave_out: LeaveOut
    merged: Merged
    asked: set[int] = field(default_factory=set)
    silent: set[int] = field(default_factory=set)


class ShardedSearcher:
    """Finds neighbours in the spill tree. A query's result depends on neither its batch nor the number of shards."""

    def __init__(self, root: Root, ask: Ask) -> None:
        self.root = root
        self._ask = ask

    def search(self, vectors: Floats, k: int, leave_out: LeaveOut) -> Neighbours:
        search = _Search(k, leave_out, Merged(len(vectors), k))
        waiting = np.arange(len(vectors) if k and self.root.points else 0)
        most_paths, fewest_paths = self.root.paths(k)
        leaf_rows = self.root.points / self.root.tree.leaves
        least, ample = MIN_USABLE * self.root.sure_paths(k) * leaf_rows, AMPLE_USABLE * fewest_paths * leaf_rows
        widening = 1
        while len(waiting):
            step = max(1, BLOCK_ENTRIES // (k + min(most_paths * widening, self.root.tree.leaves)))
            starved = []
            for queries in np.array_split(waiting, -(-len(waiting) // step)):
                codes = self.root.projection.code(vectors.take(queries, axis=0))
                usable, own = self._visit(search, queries, codes, self.root.route(codes, k, widening))
                wanted = np.clip(own * USABLE_PER_OWN, least, ample)
                short = (usable < wanted) | np.isinf(search.merged.distances[queries, -1])
                starved.append(queries[short & np.isfinite(codes.norms)])
            # A partial result is for the caller to retry, so more work on it would be wasted.
            if search.silent or fewest_paths * widening >= self.root.tree.leaves:
                break
            waiting, widening = np.concatenate(starved), widening * WIDENING
        places = search.merged.places
        coverage = 1 - len(search.silent) / max(len(search.asked), 1)
        return Neighbours(search.merged.distances, places[..., 0].copy(), places[..., 1:].view(np.float32), coverage)

    def _visit(self, search: _Search, queries: Ints, codes: Codes, leaves: Ints) -> tuple[Ints, Ints]:
        """Merges in what these leaves hold. Returns how many usable rows each query met, and how many of its own."""
        homes = self.root.shards_of(leaves)
        needs = np.zeros((self.root.shards + 1, len(queries)), bool)  # the last row takes NOWHERE
        needs[homes, np.arange(len(queries))[:, None]] = True
        callers = {int(shard): np.flatnonzero(needs[shard]) for shard in np.flatnonzero(needs[:-1].any(axis=1))}
        requests = {
            shard: {
                **codes[rows].to_arrays(),
                "leaves": np.where(homes.take(rows, axis=0) == shard, leaves.take(rows, axis=0), NOWHERE),
                "k": np.array([search.k]),
                "videos": search.leave_out.videos[queries[rows]],
                "groups": search.leave_out.groups[queries[rows]],
                "hidden": search.leave_out.hidden,
            }
            for shard, rows in callers.items()
        }
        answers = self._ask(requests) if requests else {}
        search.asked |= requests.keys()
        search.silent |= requests.keys() - answers.keys()
        visible, own = np.zeros((2, len(queries)), np.int64)
        for shard in requests.keys() & answers.keys():
            rows, answer = callers[shard], answers[shard]
            search.merged.add(queries[rows], answer)
            visible[rows] += answer["visible"]
            own[rows] += answer["own"]
        return visible - own, own


def local_searcher(root: Root, shards: Sequence[Shard]) -> ShardedSearcher:
    """Searches shards that this process holds, given in the order of their numbers."""
    return ShardedSearcher(root, lambda requests: {n: shards[n].answer(request) for n, request in requests.items()})


def build_shards(points: Points, shards: int = 1) -> tuple[Root, list[Shard]]:
    """Every step of a rebuild, in memory."""
    sample = points[np.random.default_rng(0).choice(len(points), sample_size(len(points)), replace=False)]
    root = train_root(sample.vectors, len(points), shards, groups=sample.groups)
    bins = bin_points(root, points)
    return root, [build_shard(root, shard, [bins.pop(shard)] if shard in bins else []) for shard in range(shards)]


def build_searcher(points: Points, shards: int = 1) -> ShardedSearcher:
    return local_searcher(*build_shards(points, shards))
