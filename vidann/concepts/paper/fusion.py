"""Late fusion (section 3.4): a weighted sum of the models' scores, with weights for each concept."""

from itertools import product

import numpy as np

from vidann.concepts.paper.search import Flags, Scores, average_precision, first_best, has_both
from vidann.core.arrays import Ints

STEPS = 10
"""Weights are tenths."""


def weight_grid(models: int) -> Scores:
    """Every way to share the weight, starting with all of it on the first model."""
    return np.array(
        [np.divide(row, STEPS) for row in product(range(STEPS, -1, -1), repeat=models) if sum(row) == STEPS]
    )


def best_weights(scores: Scores, shows: Flags, shots: Ints) -> Scores:
    """From held-out (keyframes, models) scores, the weights that rank the keyframes' shots best."""
    grid = weight_grid(scores.shape[1])
    if not has_both(shows):
        return np.array(grid[0])
    _, first, numbers, counts = np.unique(shots, return_index=True, return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(numbers, column) / counts for column in scores.T])
    return np.array(grid[first_best([average_precision(means @ weights, shows[first]) for weights in grid])])
