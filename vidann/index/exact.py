"""Exhaustive search in double precision: the oracle that the tree is checked against."""

import numpy as np

from vidann.core.arrays import Floats
from vidann.core.neighbours import NOBODY, LeaveOut, Neighbours
from vidann.index.points import Points

BLOCK_DISTANCES = 1 << 23
"""Distances held at once: 64 MB."""


class ExactSearcher:
    """Compares every query with every point, as the encoder made them. Ties go to the lower video, then start."""

    def __init__(self, points: Points) -> None:
        self._points = points[np.lexsort((points.spans[:, 1], points.spans[:, 0], points.videos))]
        self._vectors = self._points.vectors.astype(np.float64)
        self._norms = np.square(self._vectors).sum(axis=1)

    def search(self, vectors: Floats, k: int, leave_out: LeaveOut) -> Neighbours:
        points = self._points
        found = Neighbours(
            np.full((len(vectors), k), np.inf, np.float32),
            np.full((len(vectors), k), NOBODY, np.int32),
            np.zeros((len(vectors), k, 2), np.float32),
        )
        if not len(points):
            return found
        norms = np.where(np.isin(points.videos, leave_out.hidden), np.inf, self._norms)
        last = min(k, len(points)) - 1
        step = max(1, BLOCK_DISTANCES // len(points))
        for start in range(0, len(vectors), step):
            block = vectors[start : start + step].astype(np.float64)
            for query, rough in enumerate(norms - 2 * block @ self._vectors.T, start):
                rough[points.videos == leave_out.videos[query]] = np.inf
                if leave_out.groups[query] != NOBODY:
                    rough[points.groups == leave_out.groups[query]] = np.inf
                # A matrix product may round equal rows differently, so near ties are measured again directly.
                limit = np.partition(rough, last)[last] + 1e-9 * self._norms.max()
                rows = np.flatnonzero(np.isfinite(rough) & (rough <= limit))
                distances = np.square(self._vectors[rows] - vectors[query]).sum(axis=1)
                best = np.argsort(distances, kind="stable")[:k]
                found.distances[query, : len(best)] = distances[best]
                found.videos[query, : len(best)] = points.videos[rows[best]]
                found.spans[query, : len(best)] = points.spans[rows[best]]
        return found
