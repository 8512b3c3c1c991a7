"""Logistic regression on a few signs, drawn towards given weights so that a small library keeps them."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from vidann.core.arrays import Floats

# The pull of the given weights, which is that of a few dozen answers.
_PULL = 5.0
_MAX_STEPS = 30
_MAX_STRIDE = 1.0
_SETTLED = 1e-3


def fit_logistic(signs: Floats, answers: NDArray[np.bool_], default: Floats) -> Floats:
    """By Newton's method, in short strides."""
    weights, wide = default.astype(np.float64), signs.astype(np.float64)
    for _ in range(_MAX_STEPS):
        chances = expit(wide @ weights)
        slope = (chances - answers) @ wide + _PULL * (weights - default)
        step = np.linalg.solve((wide.T * (chances * (1 - chances))) @ wide + _PULL * np.eye(len(weights)), slope)
        weights -= step * _MAX_STRIDE / max(abs(step).max(), _MAX_STRIDE)
        if abs(step).max() < _SETTLED:
            break
    return weights.astype(np.float32)
