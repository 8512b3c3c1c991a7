"""From scores of keyframes or rows to scores of shots, for any list of shots."""

import numpy as np
from scipy.sparse import csr_array

from vidann.concepts.interface import Footage, Spans
from vidann.core.arrays import Floats

REACH_SECONDS = 2.0
"""A shot with no keyframe of its own takes one this near, since another list may cut where vidann does not."""


def row_shares(footage: Footage) -> csr_array:
    """(shots, rows): `shares @ scores` averages each shot's rows by time. A shot with none has no entries."""
    return _normalised(overlaps(footage.shots, footage.rows.spans))


def keyframe_shares(shots: Spans, times: Floats) -> csr_array:
    """(shots, keyframes), likewise."""
    first, last = np.searchsorted(times, shots[:, 0]), np.searchsorted(times, shots[:, 1])
    if len(times):
        middles = shots.mean(axis=1)
        before, after = np.maximum(first - 1, 0), np.minimum(first, len(times) - 1)
        nearest = np.where(np.abs(times[before] - middles) <= np.abs(times[after] - middles), before, after)
        gaps = np.maximum(shots[:, 0] - times[nearest], times[nearest] - shots[:, 1])
        borrows = (first == last) & (gaps <= REACH_SECONDS)
        first, last = np.where(borrows, nearest, first), np.where(borrows, nearest + 1, last)
    return _normalised(_ranges(first, last, len(times)))


def overlaps(shots: Spans, spans: Spans | Floats) -> csr_array:
    """(shots, spans) the seconds that each pair shares. Spans are in time order, and do not overlap each other."""
    first = np.searchsorted(spans[:, 1], shots[:, 0], side="right")
    pairs = _ranges(first, np.maximum(first, np.searchsorted(spans[:, 0], shots[:, 1])), len(spans)).tocoo()
    ours, theirs = shots[pairs.row], spans[pairs.col]
    pairs.data = np.minimum(ours[:, 1], theirs[:, 1]) - np.maximum(ours[:, 0], theirs[:, 0])
    return pairs.tocsr()


def _ranges(first: np.ndarray, last: np.ndarray, width: int) -> csr_array:
    edges = np.concatenate([[0], np.cumsum(last - first)])
    columns = np.arange(edges[-1]) + np.repeat(first - edges[:-1], last - first)
    return csr_array((np.ones(len(columns)), columns, edges), shape=(len(first), width))


def _normalised(weights: csr_array) -> csr_array:
    weights.data = (weights.data / np.repeat(weights.sum(axis=1), np.diff(weights.indptr))).astype(np.float32)
    return weights
