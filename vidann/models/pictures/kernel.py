"""A Gaussian kernel on unit vectors, as explicit features: a vector's likeness to each of some landmarks (Nyström)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, inv, solve_triangular
from scipy.sparse import csr_array

from vidann.core.arrays import Floats, Ints
from vidann.metrics.folds import spread_sample
from vidann.metrics.ranking import best_places

# Both ladders are in the library's own units: its mean distance between videos, and the kernel's height.
_SHARPNESSES = (0.5, 1.0, 2.0, 4.0)
_PENALTIES = (0.1, 0.3, 1.0, 3.0)
# With fewer groups than this, the best step of a ladder is an accident.
_MIN_GROUPS = 12
# Keeps the landmarks' kernel matrix invertible when two of them are copies.
_JITTER = 1e-3
# In a library of near-copies, a sharper kernel would only magnify rounding.
_LEAST_DISTANCE = 0.02
_CHUNK = 2048
_VIDEOS_PER_LANDMARK = 12
_LANDMARK_SOURCES = 16_384


@dataclass(frozen=True, slots=True)
class Setting:
    sharpness: float
    """The kernel is 1 + exp(-sharpness * distance² / 2). The constant stands for each tag's base rate."""
    penalty: float

    @classmethod
    def choose(cls, vectors: Floats, weights: Floats, groups: Ints, targets: csr_array) -> Self:
        """The one whose predictions for each group, made from the others, correlate best with its tags."""
        centre = vectors.mean(axis=0)
        distance = max(1 - float(centre @ centre), _LEAST_DISTANCE)
        if len(np.unique(groups)) < _MIN_GROUPS:
            return cls(1 / distance, 0.3)
        # Halfway between counting each use of a tag alike and counting each tag alike.
        wanted = targets.toarray() / np.maximum(abs(targets).sum(axis=0), 1) ** np.float32(0.25)
        wanted -= weights @ wanted / weights.sum()

        # Squared error would favour timid predictions, and only their order matters.
        def agreement(setting: Self) -> float:
            predicted = wanted - setting.held_out_residuals(vectors, weights, groups, wanted)
            return float((weights @ (predicted * wanted)).sum() / np.sqrt((weights @ predicted**2).sum() + 1e-12))

        return max((cls(one / distance, other) for one, other in product(_SHARPNESSES, _PENALTIES)), key=agreement)

    def held_out_residuals(self, vectors: Floats, weights: Floats, groups: Ints, targets: Floats) -> Floats:
        """Each video's targets, less what exact kernel ridge regression on the other groups predicts for it."""
        precision = inv(self.kernel(vectors, vectors) + np.diag(self.penalty / weights))
        duals = precision @ targets
        residuals: Floats = duals / precision.diagonal()[:, None]
        numbers, sizes = np.unique(groups, return_counts=True)
        for group in numbers[sizes > 1]:
            members = np.flatnonzero(groups == group)
            residuals[members] = np.linalg.solve(precision[np.ix_(members, members)], duals[members])
        return residuals

    def kernel(self, vectors: NDArray[np.floating], others: NDArray[np.floating]) -> Floats:
        values: Floats = vectors @ others.T
        values -= np.einsum("ij,ij->i", vectors, vectors)[:, None] / 2
        values -= np.einsum("ij,ij->i", others, others) / 2
        values *= self.sharpness
        np.exp(values, out=values)
        values += 1
        return values


@dataclass(frozen=True, slots=True)
class Basis:
    """Features in which the ridge's normal equations are the identity, so that solving them is adding up."""

    setting: Setting
    landmarks: Floats  # (landmarks, the encoder's width)
    mixing: Floats  # (landmarks, landmarks)

    @classmethod
    def fit(cls, setting: Setting, landmarks: Floats, vectors: NDArray[np.floating], weights: Floats) -> Self:
        identity = np.eye(len(landmarks))
        # In two steps, since in one the matrix's condition number would be squared.
        precise = landmarks.astype(np.float64)
        first = _whitening(setting.kernel(precise, precise) + _JITTER * identity)
        plain = cls(setting, landmarks, first.astype(np.float32))
        normal = setting.penalty * identity
        for some in chunks(len(vectors)):
            features = plain.features(vectors[some]) * np.sqrt(weights[some, None])
            normal += features.T @ features
        return cls(setting, landmarks, (first @ _whitening(normal)).astype(np.float32))

    def features(self, vectors: NDArray[np.floating]) -> Floats:
        return self.setting.kernel(np.asarray(vectors, np.float32), self.landmarks) @ self.mixing


def choose_landmarks(vectors: NDArray[np.floating], groups: Ints, marks: Ints, count: int) -> Floats:
    """Every video if there is room, which is exact. Otherwise the middles of small neighbourhoods.

    Sampled videos would be less accurate, and would themselves be scored better than any new video is.
    """
    if len(vectors) <= count:
        return vectors.astype(np.float32)
    sources = vectors[spread_sample(groups, _LANDMARK_SOURCES, len(groups), marks)].astype(np.float32)
    nearest = np.concatenate(
        [best_places(sources[:count][some] @ sources.T, _VIDEOS_PER_LANDMARK) for some in chunks(count, 256)]
    )
    landmarks: Floats = sources[nearest].mean(axis=1)
    return landmarks


def chunks(count: int, size: int = _CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def _whitening(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """W, such that W.T @ matrix @ W is the identity."""
    whitening: NDArray[np.float64] = solve_triangular(cholesky(matrix), np.eye(len(matrix)))
    return whitening
