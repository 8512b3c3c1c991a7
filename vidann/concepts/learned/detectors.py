"""Trained detectors, and how their scores of rows become scores of shots."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from vidann.concepts.interface import Footage
from vidann.concepts.learned.context import context
from vidann.concepts.learned.rivals import opposition
from vidann.concepts.pooling import row_shares
from vidann.core.arrays import Arrays, Floats
from vidann.models.pictures.views import unit

# A shot that the encoder never saw gets at most this share of its neighbours' chance, so it is never a hit by itself.
_UNSEEN_SHARE = 0.45
# A neighbour says half as much from this far away.
_HALVING_SECONDS = 20.0


@dataclass(frozen=True, eq=False)
class LinearDetectors:
    centre: Floats  # (the encoder's width,) the mean of the training rows
    weights: Floats  # (the encoder's width, concepts)
    biases: Floats  # (concepts,) with the weights, a centred vector's log odds
    rivals: Floats  # (concepts, concepts)
    rivalry: Floats  # (1,) how much they count

    @classmethod
    def blind(cls, concepts: int) -> Self:
        """For training videos that were all blank: they find nothing."""
        shapes = (0, (0, concepts), concepts, (concepts, concepts), 1)
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))

    def score(self, footage: Sequence[Footage]) -> list[Floats]:
        return [self._score(video) for video in footage]

    def to_arrays(self) -> Arrays:
        return asdict(self)

    def _score(self, video: Footage) -> Floats:
        if not len(video.rows) or not len(self.weights):
            return np.zeros((len(video.shots), len(self.biases)), np.float32)
        centred = unit(video.rows.vectors.astype(np.float32)) - self.centre
        odds = context(centred, np.zeros(len(centred), np.int32)) @ (centred @ self.weights + self.biases)
        odds -= self.rivalry * opposition(odds, self.rivals)
        shares = row_shares(video)
        chances = expit(shares @ odds)
        unseen = np.diff(shares.indptr) == 0
        chances[unseen] = _from_neighbours(video.shots[unseen].mean(axis=1), video.rows.spans, expit(odds))
        return np.asarray(chances, np.float32)


def _from_neighbours(moments: np.ndarray, spans: Floats, chances: np.ndarray) -> np.ndarray:
    """The mean of the rows before and after each moment, each marked down by its distance."""
    after = np.searchsorted(spans[:, 0], moments)
    beside = np.clip([after - 1, after], 0, len(spans) - 1)
    gaps = np.maximum(spans[beside, 0] - moments, moments - spans[beside, 1]).clip(min=0)
    shares = _UNSEEN_SHARE / (1 + gaps / _HALVING_SECONDS)
    return np.asarray((shares[..., None] * chances[beside]).mean(axis=0))
