"""Ridge regression from rows to all concepts at once, with what it says of rows that it has not seen."""

from itertools import pairwise

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from vidann.concepts.learned.lessons import Lessons
from vidann.core.arrays import Floats

# In units of a row's mean squared distance from the centre, so that it suits any encoder.
_PENALTY = 1.0
_LEAST_VARIANCE = 1e-4  # for a library of copies


class Ridge:
    """The rows are the same for every concept and every round, so each fold's matrix is factored once."""

    def __init__(self, lessons: Lessons) -> None:
        self._weights = lessons.weights[:, None]
        self.centre = lessons.weights @ lessons.vectors / lessons.weights.sum()
        self.centred = lessons.vectors - self.centre
        self._folds = [slice(*ends) for ends in pairwise(np.cumsum([0, *np.bincount(lessons.folds)]))]
        scatters = [(self.centred[fold] * self._weights[fold]).T @ self.centred[fold] for fold in self._folds]
        scatter = np.sum(scatters, axis=0)
        self.variance = max(float(np.trace(scatter) / lessons.weights.sum()), _LEAST_VARIANCE)
        whole = scatter + np.eye(len(self.centre), dtype=np.float32) * np.float32(_PENALTY * self.variance)
        self._whole = cho_factor(whole, check_finite=False)
        self._without = [cho_factor(whole - own, check_finite=False) for own in scatters]

    def damped(self, directions: Floats) -> Floats:
        """Plays down the library's main variations, which are more of style than of subject."""
        damped: Floats = cho_solve(self._whole, directions, check_finite=False)
        return damped

    def fit(self, targets: Floats) -> tuple[Floats, Floats]:
        """(width, concepts) coefficients for centred vectors, and (rows, concepts) held-out predictions."""
        # A last column of ones gives the sums that centre each fold's targets.
        weighted = np.hstack([targets * self._weights, self._weights])
        moments = np.array([self.centred[fold].T @ weighted[fold] for fold in self._folds])
        totals = np.array([weighted[fold].sum(axis=0) for fold in self._folds])
        moment, total = moments.sum(axis=0), totals.sum(axis=0)
        held_out = [
            self.centred[fold] @ _solve(factor, moment - own_moment, total - own_total)
            for fold, factor, own_moment, own_total in zip(self._folds, self._without, moments, totals, strict=True)
        ]
        return _solve(self._whole, moment, total), np.concatenate(held_out)


def _solve(factor: tuple[Floats, bool], moment: Floats, total: Floats) -> Floats:
    means = total[:-1] / max(total[-1], np.float32(1e-6))
    coefficients: Floats = cho_solve(factor, moment[:, :-1] - moment[:, -1:] * means, check_finite=False)
    return coefficients
