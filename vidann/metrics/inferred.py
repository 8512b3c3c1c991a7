"""Average precision, and its estimate from sampled judgements (Yilmaz and Aslam, 2006), as trec_eval 9 gives them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vidann.core.arrays import Ints

UNJUDGED = -1
"""In the pool, but not in the sample of it that was judged. Grades from 0 up are judgements."""
NOT_POOLED = -2
"""Taken not to be relevant."""

# Lidstone smoothing, for a rank with nothing judged above it.
_EPSILON = 1e-5


class Precisions(NamedTuple):
    average: float
    inferred: float


def trec_order(ids: Sequence[str], scores: ArrayLike) -> Ints:
    """Best first. Scores count in single precision, and of equal ones the greater id comes first."""
    by_id = np.array(sorted(range(len(ids)), key=ids.__getitem__, reverse=True), np.intp)
    return by_id[np.argsort(-np.asarray(scores, np.float32)[by_id], kind="stable")]


def precisions(grades: Ints, relevant: int, level: int = 1) -> Precisions:
    """Of grades in ranked order. `relevant` counts all that were judged `level` or more, ranked or not."""
    above = np.flatnonzero(grades >= level)
    if not len(above):
        return Precisions(0.0, 0.0)
    hits_above = np.arange(len(above))
    judged_above = np.cumsum(grades >= 0)[above] - 1
    pooled_above = np.cumsum(grades != NOT_POOLED)[above] - 1
    expected_above = pooled_above * (hits_above + _EPSILON) / (judged_above + 2 * _EPSILON)
    average, inferred = (float(((hits + 1) / (above + 1)).sum() / relevant) for hits in (hits_above, expected_above))
    return Precisions(average, inferred)


def topic_precisions(run: Mapping[str, float], qrels: Mapping[str, int], level: int = 1) -> Precisions:
    """Of one topic's scores and grades by id. Any negative grade means pooled but not judged."""
    ids = list(run)
    grades = np.array([max(qrels[one], UNJUDGED) if one in qrels else NOT_POOLED for one in ids], np.int64)
    relevant = sum(grade >= level for grade in qrels.values())
    return precisions(grades[trec_order(ids, list(run.values()))], relevant, level)
