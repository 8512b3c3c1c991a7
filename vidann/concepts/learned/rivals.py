"""A row that is plainly one concept is less likely to be a look-alike of it, as far as the library bears that out."""

import numpy as np
from scipy.special import expit, logit

from vidann.concepts.interface import SHOWS, UNKNOWN
from vidann.concepts.learned.lessons import Lessons
from vidann.concepts.learned.link import MAX_SHARED_PAIRS, chances_if_untagged
from vidann.core.arrays import Floats
from vidann.models.pictures.logistic import fit_logistic

# At 1, concepts would exclude each other. At this, a shot that is sure to show two is still a hit for both.
_MOST_RIVALRY = 0.5
_SUREST_LOG_ODDS = 30.0


def rivals_of(lessons: Lessons) -> Floats:
    """(concepts, concepts) from 1 if they never share a bag, to 0 if one comes only with the other, or is the other."""
    shows = (lessons.labels == SHOWS).astype(np.float32)
    counts = shows.sum(axis=0)
    rivals: Floats = 1 - shows.T @ shows / np.maximum(np.minimum.outer(counts, counts), 1)
    np.fill_diagonal(rivals, 0)
    return rivals


def opposition(odds: Floats, rivals: Floats) -> Floats:
    """What a softmax over each concept and its rivals would take from its log odds."""
    return np.log1p(np.exp(np.minimum(odds, _SUREST_LOG_ODDS)) @ rivals)


def fit_rivalry(lessons: Lessons, evidence: Floats, opposed: Floats, missed: float) -> float:
    """The share of their opposition that held-out rows are better off without. It is 0 unless they show otherwise."""
    pairs = np.flatnonzero((lessons.labels != UNKNOWN) & lessons.testable())
    pairs = pairs[:: len(pairs) // MAX_SHARED_PAIRS + 1]
    odds = (lessons.pooled(evidence, by=evidence) + logit(lessons.shares())).ravel()[pairs]
    answers = np.where(lessons.labels.ravel()[pairs] == SHOWS, 1, chances_if_untagged(expit(odds), missed))
    signs = np.stack([odds, -lessons.pooled(opposed, by=evidence).ravel()[pairs], np.ones_like(odds)], axis=1)
    slope, rivalry, _ = fit_logistic(signs, answers, np.array([1, 0, 0], np.float32))
    return float(np.clip(rivalry / max(slope, 1), 0, _MOST_RIVALRY))
