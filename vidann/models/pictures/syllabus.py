"""What the ridge learns from: one vector, one weight and one row of targets for each tagged video with pictures."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Floats
from vidann.models.pictures.views import pooled
from vidann.models.trials import Training
from vidann.text.sparse import column_sums, incidence, select, with_data

# An absent tag is 0, since uploaders leave true tags out. A reviewer's no is as sure as a yes.
REJECTED = -1.0
# Weights are scaled to a mean of 1, but no further than this: a heavier video would be fitted whatever the penalty.
_MAX_WEIGHT = 5


@dataclass(frozen=True, slots=True)
class Syllabus:
    keys: NDArray[np.int32]  # (videos,) sorted
    groups: NDArray[np.int64]
    marks: NDArray[np.int64]
    weights: Floats
    vectors: NDArray[np.float16]
    words: NDArray[np.int32]  # (tags,) sorted numbers in the vocabulary
    targets: csr_array  # (videos, tags)

    @classmethod
    def read(cls, training: Training) -> Self | None:
        """None if no video has both pictures and tags. In a library with no tags, words stand in for them."""
        corpus = training.corpus
        uses = corpus.weights
        places = np.flatnonzero(corpus.row_counts > 0)
        uses = (select(uses, uses.data > 0) if (uses.data > 0).any() else uses)[places]
        keys = corpus.keys[places]
        had = with_data(uses, np.ones(uses.nnz, np.float32))
        rejected = _rejections(training, keys)
        targets = (had + REJECTED * (rejected - rejected.multiply(had))).astype(np.float32)
        vectors, seen = _vectors(training, keys, np.diff(targets.indptr) > 0)
        taught = np.flatnonzero(seen)
        targets = targets[taught]
        used = np.flatnonzero(column_sums(with_data(targets, targets.data > 0)))
        if not len(used):
            return None

        # A use weighs 1 / n if n videos of the group have that tag, so a group's copies add up to one video.
        counts = np.diff(uses.indptr)
        novelty = with_data(uses, uses.data**2).sum(axis=1) / np.maximum(counts, 1)
        weights = np.where(counts, novelty, corpus.group_shares[places])[taught]
        return cls(
            keys=keys[taught],
            groups=corpus.groups[places[taught]],
            marks=corpus.marks[places[taught]],
            weights=(weights / max(weights.mean(), 1 / _MAX_WEIGHT)).astype(np.float32),
            vectors=vectors[taught],
            words=used.astype(np.int32),
            targets=targets[:, used].sorted_indices(),
        )


def _vectors(
    training: Training, keys: NDArray[np.int32], wanted: NDArray[np.bool_]
) -> tuple[NDArray[np.float16], NDArray[np.bool_]]:
    """A row for each key, and which rows were filled: a video may have lost its pictures since it was listed."""
    vectors, seen = np.zeros((len(keys), 0), np.float16), np.zeros(len(keys), np.bool_)
    for video in training.teachers.videos(keys[wanted].tolist()):
        if len(video.rows):
            if not vectors.size:
                vectors = np.zeros((len(keys), video.rows.vectors.shape[1]), np.float16)
            place = keys.searchsorted(np.int32(video.key))
            vectors[place], seen[place] = pooled(video.rows), True
    return vectors, seen


def _rejections(training: Training, keys: NDArray[np.int32]) -> csr_array:
    vocabulary, nothing = training.corpus.vocabulary, np.empty(0, np.intp)
    numbers = {one.key: vocabulary.numbers(one.rejected) for one in training.teachers.rejecting()}
    rows = (numbers.get(key, nothing) for key in keys.tolist())
    return incidence([np.sort(row[row >= 0]) for row in rows], len(vocabulary))
