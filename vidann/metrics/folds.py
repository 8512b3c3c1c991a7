"""Folds and samples that keep a group's videos together, and do not move when other videos come or go."""

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Ints


def fold_of(groups: Ints, folds: int) -> Ints:
    """A group's number is already a fixed hash of its name."""
    return groups % folds


def scrambled(*numbers: Ints) -> NDArray[np.uint64]:
    """A hash at each place of the arrays: a random draw that depends on the thing drawn for, and not on its place."""
    mixed = np.zeros(len(numbers[0]), np.uint64)
    for own in numbers:
        # SplitMix64's constants.
        mixed = mixed + own.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed


def spread_sample(groups: Ints, size: int, per_group: int, marks: Ints) -> Ints:
    """The places of up to `size` videos: one of each group before a second of any, in a fixed, shuffled order.

    `marks` tell a group's videos apart, so the order in which they are given does not matter.
    """
    shuffled = np.argsort(scrambled(groups, marks), kind="stable")
    by_group = shuffled[np.argsort(groups[shuffled], kind="stable")]
    turns = np.arange(len(groups)) - np.searchsorted(groups[by_group], groups[by_group])
    order = np.lexsort((scrambled(groups[by_group]), turns))
    return by_group[order[turns[order] < per_group][:size]]
