"""The part of the index that every process holds: it codes vectors, and routes points and queries to shards."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays, Floats, Ints, nest, pack_json, unnest, unpack_json
from vidann.core.errors import LibraryError
from vidann.index.coding import Codes, Projection
from vidann.index.scan import NOWHERE
from vidann.index.tree import Tree

FORMAT = 1
NEIGHBOUR_COUNTS = (20, 200)
"""The values of k for which the paths are measured. Others are read off the power law through these two."""
FAR_LEAF = 2
"""Past its first paths, a query skips the leaves that are this many times as far as its nearest, by squared distance.
The paths are measured for queries that fall between clusters, and one in the middle of a cluster needs far fewer."""
SURE_PATHS, NEIGHBOURS_A_SURE_PATH = 16, 4


@dataclass(frozen=True, slots=True)
class Root:
    projection: Projection
    tree: Tree
    homes: NDArray[np.int32]  # (leaves,) each leaf's shard
    paths_needed: Floats  # (without and with a buffer, NEIGHBOUR_COUNTS)
    shards: int
    points: int

    def paths(self, k: int) -> tuple[int, int]:
        """How many leaves a query searches if it lands in a branch without a buffer, and in one with."""
        few, many = self.paths_needed.T
        low, high = NEIGHBOUR_COUNTS
        paths = few * (many / few) ** (np.log(max(k, low) / low) / np.log(high / low))
        plain, buffered = np.minimum(np.rint(paths), self.tree.leaves)
        return int(max(plain, buffered)), int(buffered)

    def sure_paths(self, k: int) -> int:
        """How many it searches however far they are."""
        return min(self.paths(k)[1], max(SURE_PATHS, k // NEIGHBOURS_A_SURE_PATH))

    def route(self, codes: Codes, k: int, widening: int = 1) -> NDArray[np.int32]:
        """Each query's leaves, nearest first and then NOWHERE."""
        plain, buffered = (min(paths * widening, self.tree.leaves) for paths in self.paths(k))
        found = self.tree.descend(codes, buffered if self.tree.buffers.all() else plain)
        leaves = found.ids
        if widening == 1 and buffered < self.tree.leaves:
            sure = self.sure_paths(k)
            leaves[:, sure:][found.distances[:, sure:] / FAR_LEAF > found.distances[:, :1]] = NOWHERE
        leaves[self.tree.is_buffered(leaves[:, 0]), buffered:] = NOWHERE
        return leaves

    def shards_of(self, leaves: Ints) -> NDArray[np.int32]:
        """The shard of each leaf, and NOWHERE for NOWHERE."""
        return np.append(self.homes, np.int32(NOWHERE)).take(leaves)

    def to_arrays(self) -> Arrays:
        facts = {"format": FORMAT, "shards": self.shards, "points": self.points}
        return {
            "facts": pack_json(facts),
            "centre": self.projection.centre,
            "axes": self.projection.axes,
            "homes": self.homes,
            "paths_needed": self.paths_needed,
            **nest("tree", self.tree.to_arrays()),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Root":
        facts = unpack_json(arrays["facts"])
        if (version := facts.pop("format")) != FORMAT:
            raise LibraryError(f"The index has format {version}, and this vidann reads {FORMAT}. Run `vidann rebuild`.")
        projection = Projection(arrays["centre"], arrays["axes"])
        return cls(
            projection, Tree.from_arrays(unnest("tree", arrays)), arrays["homes"], arrays["paths_needed"], **facts
        )
