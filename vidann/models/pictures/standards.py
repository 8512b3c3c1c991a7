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
# A covariance is half believed on this many samples a dimension.
_VIDEOS_PER_DIMENSION, _TAGS_PER_DIMENSION = 8, 2
# However many there are, a direction is hardly damped until it holds this many times the mean variance.
_LEAST_EXCESS = 3


def detectors(tags: Floats, ordinary: Floats, background: Floats) -> Floats:
    """(tags, width + 2) A unit vector's product with the first columns, plus the next, is in standard deviations.

    The last column is the tag's spread, against a typical one's.
    """
    count, width = background.shape
    centre = background.sum(axis=0) / max(count, 1)
    scatter = (background - centre).T @ (background - centre)
    tags = unit(tags - ordinary.mean(axis=0))
    # Played down: what many tags say alike, and the library's main variations, which are more of style than of subject.
    mixing = _damping(tags.T @ tags, len(tags) / _TAGS_PER_DIMENSION) @ _damping(scatter, count / _VIDEOS_PER_DIMENSION)
    unknown = _VIDEOS_FOR_MEAN / (count + _VIDEOS_FOR_MEAN)
    table = np.empty((len(tags), width + 2), np.float32)
    for some in chunks(len(tags)):
        vectors = unit(tags[some] @ mixing) * (np.sqrt(width) / _TYPICAL_SPREAD)
        variances = ((vectors @ scatter * vectors).sum(axis=1) + _VIDEOS_FOR_SPREAD) / (count + _VIDEOS_FOR_SPREAD)
        # Halfway to the typical spread, since a tag's true videos widen its own.
        spreads = np.sqrt(np.sqrt(np.maximum(variances, _LEAST_SPREAD**2)) + (unknown * _TYPICAL_BIAS) ** 2)
        means = np.minimum(vectors @ centre * (1 - unknown), _MOST_BIAS)
        table[some] = np.column_stack([vectors / spreads[:, None], -means / spreads, spreads])
    return table


def _damping(scatter: Floats, samples: float) -> Floats:
    """Whitens the directions that hold far more than their share of the variance, and leaves the others alone."""
    variances, axes = np.linalg.eigh(scatter)
    excess = max(len(scatter) / (samples + 1e-3), _LEAST_EXCESS)
    mixing: Floats = axes / np.sqrt(1 + np.maximum(variances, 0) / (excess * variances.mean() + 1e-6)) @ axes.T
    return mixing
