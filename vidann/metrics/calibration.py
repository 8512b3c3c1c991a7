"""Whether scores can be read as chances: of the suggestions that score about 0.3, are three in ten right?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.metrics.ranking import NO_TAG, hits_in, top_lists

BINS = 10
# As many suggestions as a person is shown.
LISTED = 10


@dataclass(frozen=True, slots=True)
class Reliability:
    """Sums over each video's best suggestions, in bins of score of equal width."""

    counts: NDArray[np.float64]  # (BINS,)
    scores: NDArray[np.float64]
    hits: NDArray[np.float64]

    @classmethod
    def of(cls, scores: csr_array, truth: csr_array) -> Self:
        lists, values = top_lists(scores, LISTED)
        hits, values = hits_in(lists, truth)[lists != NO_TAG], values[lists != NO_TAG]
        bins = np.minimum(values * BINS, BINS - 1).astype(np.intp)
        return cls(*(np.bincount(bins, own, BINS).astype(np.float64) for own in (None, values, hits)))

    @classmethod
    def pooled(cls, parts: Iterable[Self]) -> Self:
        return cls(*np.sum([(part.counts, part.scores, part.hits) for part in parts], axis=0))

    @property
    def error(self) -> float:
        """The expected calibration error: the gap between a bin's mean score and its hit rate, weighted by its size."""
        return float(np.abs(self.scores - self.hits).sum() / max(self.counts.sum(), 1))
