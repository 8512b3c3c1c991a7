"""Nearest-neighbour votes (equation 3), for colour and texture and for motion."""

from collections import defaultdict
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.concepts.interface import SHOWS, UNKNOWN
from vidann.concepts.paper.distances import squared_euclidean
from vidann.concepts.paper.pool import Pool
from vidann.concepts.paper.search import Scores
from vidann.core.arrays import Floats
from vidann.core.keyframes import Keyframes


@dataclass(frozen=True, slots=True)
class Votes:
    """The nearest keyframe that has a label for the concept votes. Those equally near, such as stills, share it."""

    FEATURE: ClassVar[str]

    vectors: Floats  # (keyframes, width)
    labels: NDArray[np.int8]  # (keyframes, concepts)

    @classmethod
    def train(cls, pool: Pool) -> Self:
        labelled = (pool.labels != UNKNOWN).any(axis=1)
        return cls(getattr(pool.keyframes, cls.FEATURE)[labelled], pool.labels[labelled])

    def score(self, keyframes: Keyframes) -> Scores:
        distances = squared_euclidean(getattr(keyframes, self.FEATURE), self.vectors)
        known = np.ascontiguousarray((self.labels != UNKNOWN).T)
        # Concepts that label the same keyframes have the same neighbours.
        alike = defaultdict(list)
        for concept in np.flatnonzero(known.any(axis=1)):
            alike[known[concept].tobytes()].append(concept)
        votes = np.zeros((len(keyframes), len(known)))
        for concepts in alike.values():
            voters = np.flatnonzero(known[concepts[0]])
            own = distances.take(voters, axis=1)
            nearest = csr_array(own == own.min(axis=1, keepdims=True), dtype=np.float32)
            votes[:, concepts] = nearest @ (self.labels[np.ix_(voters, concepts)] == SHOWS)
            votes[:, concepts] /= np.diff(nearest.indptr)[:, None]
        return votes


class ColourTextureVotes(Votes):
    FEATURE = "colour_texture"


class MotionVotes(Votes):
    FEATURE = "motion"
