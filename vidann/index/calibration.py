"""Estimates, from the sample, how many branches and leaves a search must follow to find its neighbours."""

from dataclasses import dataclass

import numpy as np

from vidann.core.arrays import Floats, Ints
from vidann.core.neighbours import LeaveOut
from vidann.index.coding import Codes
from vidann.index.root import NEIGHBOUR_COUNTS
from vidann.index.scan import NOWHERE
from vidann.index.table import Table
from vidann.index.tree import Tree

RECALL = 0.97
"""The share of the probes' neighbours that the paths must reach, a little above the 0.95 wanted for new videos."""
MIN_PATHS = (16, 32)
"""For each of NEIGHBOUR_COUNTS. Where points lie in tight clusters a few paths serve the probes, but not a query that
falls between clusters, and no row of the sample is such a query."""
BEAM_RECALL = 0.995
"""The share of neighbours that the branches followed must hold. Branches are cheap to search, so they lose little."""
MAX_PATHS = 2048
"""Leaves ranked for a probe. A neighbour beyond them counts as needing every leaf."""
MIN_PROBES = 50
"""With fewer probes in one kind of branch, all probes stand in for them."""


@dataclass(frozen=True, slots=True)
class Probes:
    """Rows of the sample that act as queries, with their true neighbours in it.

    The tree was fitted to rows much like them, such as other shots of their video, and finds those more easily than it
    will find a new video's neighbours. So a probe's own leaf and own group do not count.
    """

    codes: Codes
    neighbours: Ints  # (probes, the largest of `depths`) rows of the sample, or NOWHERE
    depths: tuple[int, ...]  # how many of those stand for each of NEIGHBOUR_COUNTS in the whole library

    @classmethod
    def first_rows(cls, sample: Codes, leaves: Ints, groups: Ints, count: int, total_points: int) -> "Probes":
        # In a tenth of the points, the nearest 2 lie about as far away as the nearest 20 do in all of them.
        depths = tuple(int(np.ceil(k * min(1, len(sample) / total_points))) for k in NEIGHBOUR_COUNTS)
        table = Table.of(sample)
        table.videos[: len(sample)], table.groups[: len(sample)] = leaves, groups
        leave_out = LeaveOut(leaves[:count].astype(np.int32), groups[:count].astype(np.int64), np.zeros(0, np.int32))
        return cls(sample[:count], table.nearest(sample[:count], depths[-1], leave_out=leave_out).ids, depths)


def beam_needed(tree: Tree, probes: Probes, leaves: Ints) -> int:
    """`leaves` holds the nearest leaf of each row of the sample."""
    branches = tree.branches.nodes
    neighbours = probes.neighbours[:, : probes.depths[0]]
    ranks = _ranks(tree.top.nearest(probes.codes, branches).ids, branches, tree.parents[leaves[neighbours]])
    return int(np.ceil(_quantile(ranks[neighbours != NOWHERE], branches, BEAM_RECALL)))


def paths_needed(tree: Tree, probes: Probes, placed: Ints) -> Floats:
    """See `Root.paths_needed`. `placed` holds the leaf and the second leaf of each row of the sample."""
    order = tree.descend(probes.codes, min(tree.leaves, MAX_PATHS)).ids
    first, second = (_ranks(order, tree.leaves, placed[probes.neighbours, column]) for column in (0, 1))
    buffered = tree.is_buffered(order[:, 0])
    needed = np.empty((2, len(probes.depths)), np.float32)
    for kind, (chosen, ranks) in enumerate([(~buffered, first), (buffered, np.minimum(first, second))]):
        counted = (probes.neighbours != NOWHERE) & (chosen | (chosen.sum() < MIN_PROBES))[:, None]
        for level, depth in enumerate(probes.depths):
            needed[kind, level] = _quantile(ranks[:, :depth][counted[:, :depth]], tree.leaves, RECALL)
    return np.maximum.accumulate(np.maximum(needed, MIN_PATHS), axis=1).astype(np.float32)


def _ranks(order: Ints, nodes: int, wanted: Ints) -> Ints:
    """Where each wanted node comes in its probe's order, from 1. NOWHERE and nodes not in the order come last."""
    ranks = np.full((len(order), nodes + 1), nodes, np.int32)
    np.put_along_axis(ranks, order, np.arange(1, order.shape[1] + 1, dtype=np.int32), axis=1)
    ranks[:, NOWHERE] = nodes
    return np.take_along_axis(ranks, wanted, axis=1)


def _quantile(ranks: Ints, nodes: int, share: float) -> float:
    """With no neighbour to go by, every node is needed."""
    return float(np.quantile(ranks, share)) if len(ranks) else nodes
