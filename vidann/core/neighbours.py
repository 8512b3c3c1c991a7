"""The contract between the tag models and whatever finds similar shots for them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats

NOBODY = -1
"""In place of a video's key or a group's number, both of which are never negative."""


@dataclass(frozen=True, slots=True)
class LeaveOut:
    """The shots that must not be returned. They are skipped during the search, so they use up none of its `k`."""

    videos: NDArray[np.int32]  # (queries,) one video for each query, or NOBODY
    groups: NDArray[np.int64]  # (queries,) one group for each query, or NOBODY
    hidden: NDArray[np.int32]  # sorted videos that no query may see


@dataclass(frozen=True, slots=True)
class Neighbours:
    """Each query's nearest indexed rows, nearest first. Places left over hold NOBODY at an infinite distance."""

    distances: Floats  # (queries, k) squared Euclidean
    videos: NDArray[np.int32]  # (queries, k)
    spans: Floats  # (queries, k, 2) the row's start and end in its video
    coverage: float = 1.0  # the share of the shards that were needed which answered


class Searcher(Protocol):
    """Finds neighbours in one snapshot's index, for vectors as the encoder made them."""

    def search(self, vectors: Floats, k: int, leave_out: LeaveOut) -> Neighbours: ...
