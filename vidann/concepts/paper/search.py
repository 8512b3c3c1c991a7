"""Choosing a model's settings for one concept, by cross-validated average precision."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.metrics.folds import scrambled
from vidann.metrics.ranking import average_precisions

Flags = NDArray[np.bool_]
Scores = NDArray[np.float64]

FOLDS = 3
SEARCH_POSITIVES, SEARCH_NEGATIVES = 500, 1_000
"""A search fits dozens of models, so it takes only this much of a larger training set."""


def average_precision(scores: Scores, shows: Flags) -> float:
    return float(average_precisions(csr_array(scores[None]).T, csr_array(shows[None]).T)[0])


def splits(groups: Ints, shows: Flags) -> list[tuple[Ints, Ints]]:
    """The places to train on and to hold out, for each fold that leaves both labels on both sides.

    Groups are dealt out in turn, those that show the concept first, so three such groups fill all three folds.
    """
    names, numbers = np.unique(groups, return_inverse=True)
    order = np.lexsort((scrambled(names), np.bincount(numbers, shows) == 0))
    folds = (np.argsort(order) % FOLDS)[numbers]
    pairs = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(FOLDS)]
    return [(taught, held) for taught, held in pairs if has_both(shows[taught]) and has_both(shows[held])]


def search_splits(groups: Ints, shows: Flags) -> list[tuple[Ints, Ints]]:
    part = np.concatenate([np.flatnonzero(shows)[:SEARCH_POSITIVES], np.flatnonzero(~shows)[:SEARCH_NEGATIVES]])
    return [(part[taught], part[held]) for taught, held in splits(groups[part], shows[part])]


def has_both(shows: Flags) -> bool:
    return bool(shows.any() and not shows.all())


def first_best(precisions: Sequence[float] | Scores) -> int:
    """Grids list the safest setting first, so it wins a tie, and wins when nothing could be held out."""
    return int(np.argmax(np.round(precisions, 9)))
