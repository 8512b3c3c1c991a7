"""Visual words: learning them by k-means, and counting the patches that fall on each."""

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Ints
from vidann.features.keyframes.sift import WIDTH, Descriptors

WORDS = 2000
SAMPLE_PATCHES = 50 * WORDS
"""Enough to place each word, and a few seconds of k-means."""
_ROUNDS = 10
_BLOCK = 128  # patches whose scores stay in the processor's cache between the product and the search


class Codebook:
    """Words are whole numbers, as descriptors are. Their products are then exact, and the same on any machine."""

    def __init__(self, words: Descriptors) -> None:
        self.words = words
        centres = words.astype(np.float32)
        # The nearest word has the largest x.w - |w|^2 / 2. A last row holds the second term.
        self._scoring = np.vstack([centres.T, -0.5 * np.square(centres).sum(axis=1)])

    def nearest(self, descriptors: Descriptors) -> Ints:
        points = np.ones((len(descriptors), len(self._scoring)), np.float32)
        points[:, :-1] = descriptors
        blocks = range(0, len(points), _BLOCK)
        return np.concatenate([(points[start : start + _BLOCK] @ self._scoring).argmax(axis=1) for start in blocks])

    def count(self, descriptors: Descriptors) -> NDArray[np.uint16]:
        return np.bincount(self.nearest(descriptors), minlength=len(self.words)).astype(np.uint16)


def descriptors_from(data: bytes) -> Descriptors:
    return np.frombuffer(data, np.uint8).reshape(-1, WIDTH)


def learn_codebook(descriptors: Descriptors) -> Codebook:
    """It depends on neither their order nor their repeats. With fewer patches than words, some words go unused."""
    from sklearn.cluster import KMeans

    distinct = np.unique(descriptors, axis=0)
    if len(distinct) <= WORDS:
        return Codebook(np.resize(distinct, (WORDS, distinct.shape[1])))
    kmeans = KMeans(WORDS, init="random", n_init=1, max_iter=_ROUNDS, random_state=0)
    return Codebook(kmeans.fit(distinct.astype(np.float32)).cluster_centers_.round().clip(0, 255).astype(np.uint8))
