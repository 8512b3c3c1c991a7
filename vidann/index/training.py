"""Learns the root from a sample: the first step of a rebuild."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints
from vidann.core.errors import UsageError
from vidann.index.calibration import Probes, beam_needed, paths_needed
from vidann.index.coding import PCA_ROWS, Codes, Projection, codable_rows
from vidann.index.kmeans import decode, kmeans
from vidann.index.root import NEIGHBOUR_COUNTS, Root
from vidann.index.table import Table
from vidann.index.tree import Tree, margins

EXHAUSTIVE_POINTS = 10_000
"""Up to here, comparing a query with every point is about as quick as a descent."""
LEAVES_PER_ROOT_OF_POINTS = 2.0
"""Balances the time to choose leaves against the time to search them."""
LEAVES_PER_BRANCH = 128
SAMPLE_PER_LEAF = 96
PROBES = 1000
"""Rows kept out of k-means, to measure the tree as new queries will meet it."""
SPILL_SHARE = 0.3
"""The buffer is as wide as takes in this share of the points."""
MAX_SPILL_SHARE = 0.7
"""A branch that would copy more of its points than this drops its buffer."""


def sample_size(total_points: int) -> int:
    """How many points, drawn uniformly, `train_root` should be given."""
    return min(total_points, _leaf_count(total_points) * SAMPLE_PER_LEAF)


def train_root(sample: Floats, total_points: int, shards: int, *, seed: int = 0, groups: Ints | None = None) -> Root:
    """Learns the codes, the tree, and how much of it to search. Only the dealing of leaves depends on `shards`.

    The `groups` of the sample's rows, where known, make the estimate of the paths safer: see `Probes`.
    """
    if shards < 1:
        raise UsageError(f"An index cannot have {shards} shards. Ask for one or more.")
    rng = np.random.default_rng(seed)
    rows = rng.permutation(codable_rows(sample))
    exhaustive = total_points <= EXHAUSTIVE_POINTS or len(rows) <= 2 * PROBES
    projection = Projection.learn(np.asarray(sample[rows[:PCA_ROWS]], np.float32), narrow=not exhaustive)
    codes = projection.code(sample)[rows]
    if exhaustive:
        # A leaf for each shard, and every query searches them all.
        tree, _ = _grow(codes if len(codes) else projection.code(projection.centre[None]), shards, rng)
        homes = np.arange(tree.leaves, dtype=np.int32)
        needed = np.full((2, len(NEIGHBOUR_COUNTS)), tree.leaves, np.float32)
        return Root(projection, tree, homes, needed, shards, total_points)

    tree, centres = _grow(codes[PROBES:], _leaf_count(total_points), rng)
    found = tree.descend(codes, 2)
    probes = Probes.first_rows(codes, found.ids[:, 0], rows if groups is None else groups[rows], PROBES, total_points)
    buffers = _buffers(margins(found), tree.parents[found.ids[:, 0]], tree.branches.nodes)
    tree = replace(tree, buffers=buffers, beam=beam_needed(tree, probes, found.ids[:, 0]))
    placed = tree.place(codes)
    homes = _deal(decode(centres), np.bincount(placed[placed >= 0], minlength=tree.leaves), shards)
    return Root(projection, tree, homes, paths_needed(tree, probes, placed), shards, total_points)


def _leaf_count(total_points: int) -> int:
    return math.ceil(LEAVES_PER_ROOT_OF_POINTS * math.sqrt(total_points))


def _grow(codes: Codes, leaves: int, rng: np.random.Generator) -> tuple[Tree, Codes]:
    """A tree with no buffers, and its leaves' centres. Leaves come first, so that no branch's border cuts a cluster."""
    centres, _ = kmeans(codes, leaves, rng)
    branch_centres, parents = kmeans(centres, math.ceil(len(centres) / LEAVES_PER_BRANCH), rng)
    buffers = np.zeros(len(branch_centres), np.float32)
    tree = Tree(Table.of(branch_centres), Table.of(centres, parents), parents.astype(np.int32), buffers, len(buffers))
    return tree, centres


def _buffers(margins: Floats, branches: Ints, count: int) -> Floats:
    """One width for all branches, but none for those in which it would copy too many points."""
    width = np.quantile(margins, SPILL_SHARE)
    copied = np.bincount(branches[margins < width], minlength=count)
    return np.where(copied > MAX_SPILL_SHARE * np.bincount(branches, minlength=count), 0, width).astype(np.float32)


def _deal(centres: Floats, weights: Ints, shards: int) -> NDArray[np.int32]:
    """Each leaf's shard. Halving along the widest direction keeps near leaves together, and shards equally full."""
    homes = np.zeros(len(centres), np.int32)
    if shards == 1 or len(centres) < 2:
        return homes
    centred = centres.astype(np.float64) - centres.mean(axis=0)
    order = np.argsort(centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1], kind="stable")
    half = shards // 2
    middles = np.cumsum(weights[order]) - weights[order] / 2
    low, high = np.split(order, [np.searchsorted(middles, weights.sum() * half / shards)])
    homes[low] = _deal(centres[low], weights[low], half)
    homes[high] = half + _deal(centres[high], weights[high], shards - half)
    return homes
