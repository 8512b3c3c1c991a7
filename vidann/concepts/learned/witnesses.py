"""The two opinions on a row, that of a concept's examples and that of its name, in the same units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vidann.core.arrays import Floats

# Three videos cannot show a spread, so imaginary ones join them, which vary evenly in this many directions.
_IMAGINARY_VIDEOS = 4
_DIRECTIONS = 200
_TINY = 1e-20


@dataclass(frozen=True, slots=True)
class Witness:
    """Its strengths are standard deviations above the footage that lacks the concept."""

    weights: Floats  # (width, concepts) for centred vectors
    biases: Floats  # (concepts,)
    strengths: Floats  # (rows, concepts) each from a fit that did not see the row's group

    @classmethod
    def of(cls, directions: Floats, readings: Floats, lacking: Floats, variance: float) -> Self:
        """`lacking` is each row's weight as a counter-example, and `variance` the rows' total variance."""
        videos = lacking.sum(axis=0)
        means = (lacking * readings).sum(axis=0) / np.maximum(videos, _TINY)
        readings = readings - means
        imagined = _IMAGINARY_VIDEOS * (directions**2).sum(axis=0) * variance / min(_DIRECTIONS, len(directions))
        spreads = np.sqrt(((lacking * readings**2).sum(axis=0) + imagined) / (videos + _IMAGINARY_VIDEOS) + _TINY)
        return cls(directions / spreads, -means / spreads, readings / spreads)

    def times(self, factors: Floats) -> Self:
        return type(self)(self.weights * factors, self.biases * factors, self.strengths * factors)
