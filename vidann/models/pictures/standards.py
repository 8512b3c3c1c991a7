"""Turns tags' text vectors into detectors whose strengths can be compared, from tag to tag and from video to video."""

import numpy as np

from vidann.core.arrays import Floats
from vidann.models.pictures.kernel import chunks
from vidann.models.pictures.views import unit

# Text vectors are mostly alike, and so is every picture's cosine to them. These show what they share.
ORDINARY_WORDS = "person animal food vehicle building music sport nature screen tool game water child night road talk"
# A tag's spread over unrelated videos, against that of a random direction. It is SigLIP's.
_TYPICAL_SPREAD = 0.75
# A library of near-copies has too little spread to measure by.
_LEAST_SPREAD = 0.7
# Tags' means differ by about this many spreads, for no visible reason. A mean past the second figure has one.
_TYPICAL_BIAS, _MOST_BIAS = 1.5, 3.5
# Imaginary ordinary videos that join the library: without them, its only video would be average at everything.
_VIDEOS_FOR_MEAN, _VIDEOS_FOR_SPREAD = 4, 20
# The same for the covariance, in videos a dimension, and the least that they add against its mean eigenvalue.
_VIDEOS_FOR_COVARIANCE, _LEAST_DAMPING = 8, 3


def detectors(tags: Floats, ordinary: Floats, background: Floats) -> Floats:
    """(tags, width + 2) A unit vector's product with the first columns, plus the next, is in standard deviations.

    The last column is the tag's spread, against a typical one's.
    """
    count, width = background.shape
    centre = background.sum(axis=0) / max(count, 1)
    scatter = (background - centre).T @ (background - centre)
    mixing, shared = _half_whitening(scatter, count), ordinary.mean(axis=0)
    unknown = _VIDEOS_FOR_MEAN / (count + _VIDEOS_FOR_MEAN)
    table = np.empty((len(tags), width + 2), np.float32)
    for some in chunks(len(tags)):
        vectors = unit((tags[some] - shared) @ mixing) * (np.sqrt(width) / _TYPICAL_SPREAD)
        variances = ((vectors @ scatter * vectors).sum(axis=1) + _VIDEOS_FOR_SPREAD) / (count + _VIDEOS_FOR_SPREAD)
        spreads = np.sqrt(np.maximum(variances, _LEAST_SPREAD**2) + (unknown * _TYPICAL_BIAS) ** 2)
        means = np.minimum(vectors @ centre * (1 - unknown), _MOST_BIAS)
        table[some] = np.column_stack([vectors / spreads[:, None], -means / spreads, spreads])
    return table


def _half_whitening(scatter: Floats, count: int) -> Floats:
    """Plays down the directions in which the library varies most, which are of style and setting more than subject."""
    variances, axes = np.linalg.eigh(scatter)
    damping = max(_VIDEOS_FOR_COVARIANCE * len(scatter) / max(count, 1), _LEAST_DAMPING)
    mixing: Floats = axes / np.sqrt(1 + np.maximum(variances, 0) / (damping * variances.mean() + 1e-6)) @ axes.T
    return mixing
