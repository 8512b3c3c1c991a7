"""The videos that the ridge learnt from, kept so that any of them can be unlearnt exactly."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Floats, Ints, nest, unnest
from vidann.index.compiled import kernel, read_only
from vidann.models.pictures.kernel import Basis, chunks
from vidann.text.sparse import entry_rows, matrix_from_arrays, matrix_to_arrays

# Leverages are below 1 by the penalty. This only guards against their rounding.
_MIN_SLACK = 1e-3


@dataclass(frozen=True, slots=True)
class Examples:
    keys: NDArray[np.int32]  # (videos,) sorted
    weights: Floats
    vectors: NDArray[np.float16]  # (videos, the encoder's width) their features are wider, and quick to make again
    targets: csr_array  # (videos, tags) 1 for a tag that the video has, negative for one rejected

    def table(self, basis: Basis) -> Floats:
        """For each tag: its coefficients, its targets' sum, and its uses."""
        table = np.zeros((self.targets.shape[1], len(basis.mixing) + 2), np.float32)
        for some in chunks(len(self.keys)):
            targets = self.targets[some]
            _add(table, targets.indices, targets, self.weights[some], basis.features(self.vectors[some]))
        return table

    def sums(self, places: Ints, features: Floats) -> tuple[Ints, Floats]:
        """The tags of these videos, and what they add to the table's row for each."""
        targets = self.targets[places]
        tags, rows = np.unique(targets.indices, return_inverse=True)
        sums = np.zeros((len(tags), features.shape[1] + 2), np.float32)
        _add(sums, rows, targets, self.weights[places], features)
        return tags, sums

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in _PLAIN_ARRAYS} | nest("targets", matrix_to_arrays(self.targets))

    @classmethod
    def from_arrays(cls, arrays: Arrays, tags: int) -> Self:
        targets = matrix_from_arrays(unnest("targets", arrays), tags)
        return cls(targets=targets, **{name: arrays[name] for name in _PLAIN_ARRAYS})


_PLAIN_ARRAYS = ("keys", "weights", "vectors")


def _add(table: Floats, rows: Ints, targets: csr_array, weights: Floats, features: Floats) -> None:
    """Adds each target to its row. A sparse product would make a table as large as the whole for each block."""
    videos = entry_rows(targets)
    amounts = read_only(targets.data * weights[videos], np.float32)
    _add_features(table, read_only(rows, np.int64), videos, amounts, read_only(features, np.float32))


@kernel
def _add_features(table: Floats, rows: Ints, videos: Ints, amounts: Floats, features: Floats) -> None:
    for entry in range(len(rows)):
        row, own, amount = table[rows[entry]], features[videos[entry]], amounts[entry]
        for column in range(len(own)):
            row[column] += amount * own[column]
        row[-2] += amount
        row[-1] += max(amount, np.float32(0))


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
        if not len(self.gains):
            return features
        whitened: Floats = (features @ self.directions.T * self.gains) @ self.directions
        whitened += features
        return whitened
