"""The k-means nodes above the points: a top node over branches, and branches over leaves."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays, Floats, Ints, nest, unnest
from vidann.index.coding import Codes
from vidann.index.scan import NOWHERE
from vidann.index.table import Found, Table

BLOCK_ROWS = 8192
"""Rows that descend together. Each branch reads those that visit it, so they should stay in the cache."""


@dataclass(frozen=True, slots=True)
class Tree:
    top: Table  # one node, whose rows are the centres of the branches
    branches: Table  # a node for each branch, whose rows are the centres of its leaves
    parents: NDArray[np.int32]  # (leaves,) each leaf's branch
    buffers: Floats  # (branches,) the overlap buffer around a branch's leaves; zero where it was dropped
    beam: int  # the fewest branches that a descent follows

    @property
    def leaves(self) -> int:
        return len(self.parents)

    def descend(self, codes: Codes, paths: int) -> Found:
        """The leaves at the ends of the best paths, nearest first."""
        beam = min(max(self.beam, paths), self.branches.nodes)
        blocks = (codes[start : start + BLOCK_ROWS] for start in range(0, max(len(codes), 1), BLOCK_ROWS))
        found = [self.branches.nearest(block, paths, self.top.nearest(block, beam).ids) for block in blocks]
        return Found(*(np.concatenate([getattr(one, field.name) for one in found]) for field in fields(Found)))

    def place(self, codes: Codes) -> NDArray[np.int32]:
        """Each row's leaf, and the leaf that takes its copy or NOWHERE, as two columns."""
        found = self.descend(codes, 2)
        leaves = found.ids.copy()
        leaves[margins(found) >= self.buffers[self.parents[leaves[:, 0]]], 1] = NOWHERE
        return leaves

    def is_buffered(self, leaves: Ints) -> NDArray[np.bool_]:
        return self.buffers[self.parents[leaves]] > 0

    def to_arrays(self) -> Arrays:
        own: Arrays = {"parents": self.parents, "buffers": self.buffers, "beam": np.array([self.beam])}
        return {**nest("top", self.top.to_arrays()), **nest("branches", self.branches.to_arrays()), **own}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Tree":
        top, branches = (Table.from_arrays(unnest(name, arrays)) for name in ("top", "branches"))
        return cls(top, branches, arrays["parents"], arrays["buffers"], int(arrays["beam"][0]))


def margins(found: Found) -> Floats:
    """How far inside its nearest leaf each row lies: 0 on the boundary with the second-nearest, 1 at the centre."""
    first, second = found.distances[:, 0], found.distances[:, 1]
    return np.asarray(1 - first / np.maximum(second, np.finfo(np.float32).tiny))
