"""The videos that the ridge learnt from, kept so that any of them can be unlearnt exactly."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Floats, Ints, nest, unnest
from vidann.models.pictures.kernel import chunks
from vidann.text.sparse import matrix_from_arrays, matrix_to_arrays, with_data

# Leverages are below 1 by the penalty. This only guards against their rounding.
_MIN_SLACK = 1e-3


@dataclass(frozen=True, slots=True)
class Examples:
    keys: NDArray[np.int32]  # (videos,) sorted
    groups: NDArray[np.int64]
    weights: Floats
    features: NDArray[np.float16]  # (videos, landmarks) in the `Basis`
    targets: csr_array  # (videos, tags) 1 for a tag that the video has, negative for one rejected

    def sums(self, places: Ints) -> tuple[Ints, Floats]:
        """The tags of these videos, and what they add to each: its coefficients, its targets' sum, and its uses."""
        targets = self.targets[places]
        tags, columns = np.unique(targets.indices, return_inverse=True)
        weighted = targets.data * np.repeat(self.weights[places], np.diff(targets.indptr))
        targets = csr_array((weighted, columns, targets.indptr), shape=(len(places), len(tags)))
        sums = np.zeros((len(tags), self.features.shape[1] + 2), np.float32)
        for some in chunks(len(places), 32_768):
            sums[:, :-2] += targets[some].T @ self.features[places[some]].astype(np.float32)
        sums[:, -2] = targets.sum(axis=0)
        sums[:, -1] = with_data(targets, np.maximum(weighted, 0)).sum(axis=0)
        return tags, sums

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in _PLAIN_ARRAYS} | nest("targets", matrix_to_arrays(self.targets))

    @classmethod
    def from_arrays(cls, arrays: Arrays, tags: int) -> Self:
        targets = matrix_from_arrays(unnest("targets", arrays), tags)
        return cls(targets=targets, **{name: arrays[name] for name in _PLAIN_ARRAYS})


_PLAIN_ARRAYS = ("keys", "groups", "weights", "features")


@dataclass(frozen=True, slots=True)
class Removal:
    """Taking examples out changes the normal equations from I to I - U.T @ U, where U holds their weighted features."""

    directions: Floats  # (rank, landmarks)
    gains: Floats  # (rank,)

    @classmethod
    def of(cls, weighted: Floats) -> Self:
        """The work is done on whichever side of U is shorter."""
        if len(weighted) > weighted.shape[1]:
            leverages, axes = np.linalg.eigh(weighted.T @ weighted)
            return cls(axes.T, 1 / np.sqrt(np.maximum(1 - leverages, _MIN_SLACK)) - 1)
        leverages, axes = np.linalg.eigh(weighted @ weighted.T)
        slack = np.sqrt(np.maximum(1 - leverages, _MIN_SLACK))
        return cls(axes.T @ weighted, 1 / (slack * (1 + slack)))

    def whiten(self, features: Floats) -> Floats:
        """Multiplies by the inverse square root of the new equations. Done twice, it solves them."""
        whitened: Floats = (features @ self.directions.T * self.gains) @ self.directions
        whitened += features
        return whitened
