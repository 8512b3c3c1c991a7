"""Measures of lists of tags. Scores and truth are sparse video-by-tag matrices; an absent score ranks last."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Ints

NO_TAG = -1
"""Fills a list that has run out of candidates."""


def best_places(table: NDArray[Any], length: int) -> Ints:
    """The columns of each row's highest values, best first. Ties go to the first column."""
    length = min(length, table.shape[1])
    if not table.size or not length:
        return np.empty((len(table), length), np.intp)
    bar = np.partition(table, -length, axis=1)[:, -length, None]
    chosen = table >= bar
    tied = np.flatnonzero(chosen.sum(axis=1) > length)
    level = table[tied] == bar[tied]
    room = length - (table[tied] > bar[tied]).sum(axis=1, keepdims=True)
    chosen[tied] &= ~level | (level.cumsum(axis=1) <= room)
    places = np.flatnonzero(chosen).reshape(len(table), length) % table.shape[1]
    order = np.argsort(-np.take_along_axis(table, places, axis=1), axis=1, kind="stable")
    return np.take_along_axis(places, order, axis=1)


def top_lists(scores: csr_array, length: int) -> tuple[Ints, NDArray[np.float64]]:
    """Each video's best tags and their scores, both (videos, length)."""
    scores = scores.sorted_indices()
    sizes = np.diff(scores.indptr)
    filled = np.arange(max(sizes.max(initial=0), length)) < sizes[:, None]
    tags, values = np.full(filled.shape, NO_TAG, np.int32), np.zeros(filled.shape)
    tags[filled], values[filled] = scores.indices, scores.data
    places = best_places(values, length)
    return np.take_along_axis(tags, places, axis=1), np.take_along_axis(values, places, axis=1)


def hits_in(lists: Ints, truth: csr_array) -> NDArray[np.bool_]:
    """Which places of the lists hold a true tag."""
    width = np.int64(truth.shape[1])
    videos, tags = truth.nonzero()
    listed = np.arange(len(lists))[:, None] * width + lists
    hits: NDArray[np.bool_] = np.isin(listed, videos * width + tags) & (lists != NO_TAG)
    return hits


def precision_at(lists: Ints, truth: csr_array, length: int) -> float:
    return float(hits_in(lists[:, :length], truth).sum() / (len(lists) * length))


def tag_averaged_f1(
    lists: Ints, truth: csr_array, position_weights: NDArray[np.float64] | None = None, pseudo_count: float = 0
) -> float:
    """The F1 of precision and recall, each averaged over the tags that are true of some video.

    A tag that is never listed has a precision of 0. With weights, a place in a list counts for only that much.
    A pseudo-count is added to both denominators, so that one lucky hit on a tag of one video is no perfect score.
    """
    width = truth.shape[1]
    weights = np.broadcast_to(1.0 if position_weights is None else position_weights[: lists.shape[1]], lists.shape)
    hits, filled = hits_in(lists, truth), lists != NO_TAG
    if not hits.any():
        return 0.0
    right = np.bincount(lists[hits], weights[hits], width)
    listed = np.bincount(lists[filled], weights[filled], width) + pseudo_count
    true = np.bincount(truth.indices, minlength=width)
    found = right > 0
    precision, recall = (right[found] / listed[found]).sum(), (right[found] / (true[found] + pseudo_count)).sum()
    return float(2 * precision * recall / (precision + recall) / np.count_nonzero(true))


def mean_average_precision(scores: csr_array, truth: csr_array) -> float:
    """For each tag that is true of some video, the average precision of the videos ranked by it; then the mean."""
    precisions = average_precisions(scores, truth)
    return float(precisions.mean()) if len(precisions) else 0.0


def average_precisions(scores: csr_array, truth: csr_array) -> NDArray[np.float64]:
    """One for each tag that is true of some video."""
    by_tag, truth_by_tag = scores.T.tocsr(), truth.T.tocsr()
    precisions = []
    for tag in np.flatnonzero(np.diff(truth_by_tag.indptr)):
        ranking = np.zeros(scores.shape[0])
        entries = slice(by_tag.indptr[tag], by_tag.indptr[tag + 1])
        ranking[by_tag.indices[entries]] = by_tag.data[entries]
        true = truth_by_tag.indices[truth_by_tag.indptr[tag] : truth_by_tag.indptr[tag + 1]]
        precisions.append(_precisions(ranking, ranking[true]).mean())
    return np.array(precisions)


def global_average_precision(scores: csr_array, truth: csr_array, length: int = 20) -> float:
    """YouTube-8M's GAP: every video's best tags in one ranking, against all true tags, listed or not."""
    lists, values = top_lists(scores, length)
    return float(_precisions(values[lists != NO_TAG], values[hits_in(lists, truth)]).sum() / max(truth.nnz, 1))


def _precisions(scores: NDArray[np.float64], true_scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """The precision at each true item. Equal scores pass or fail together, so their order is no luck."""
    passed = np.searchsorted(np.sort(-scores), -true_scores, side="right")
    return np.searchsorted(np.sort(-true_scores), -true_scores, side="right") / passed
