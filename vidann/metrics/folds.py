"""Folds and samples that keep a group's videos together, and do not move when other videos come or go."""

import numpy as np

from vidann.core.arrays import Ints


def fold_of(groups: Ints, folds: int) -> Ints:
    """A group's number is already a fixed hash of its name."""
    return groups % folds


def spread_sample(groups: Ints, size: int, per_group: int) -> Ints:
    """The places of up to `size` videos: one of each group before a second of any, in a fixed, shuffled order."""
    shuffled = np.random.default_rng(0).permutation(len(groups))
    by_group = shuffled[np.argsort(groups[shuffled], kind="stable")]
    turns = np.arange(len(groups)) - np.searchsorted(groups[by_group], groups[by_group])
    order = np.argsort(turns, kind="stable")
    return by_group[order[turns[order] < per_group][:size]]
