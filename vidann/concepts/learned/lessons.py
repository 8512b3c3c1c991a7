"""The rows that detectors learn from, as one table in an order that depends on nothing but their content."""

from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from vidann.concepts.interface import LACKS, SHOWS, UNKNOWN, Example, Training
from vidann.concepts.pooling import overlaps
from vidann.core.arrays import Floats, Ints
from vidann.metrics.folds import fold_of
from vidann.models.pictures.views import unit

# About 150 MB of SigLIP's vectors. A video gets an equal share of them, within the next two limits.
MAX_ROWS = 48_000
_ROWS_PER_VIDEO = (6, 48)
_FOLDS = 8
# With fewer groups than this, as in a library of one channel, videos are held out instead.
_MIN_GROUPS = 3


@dataclass(frozen=True, slots=True)
class Lessons:
    """A bag is the rows that one label speaks of: a video's if tags are weak, and otherwise a single row."""

    vectors: Floats  # (rows, width) of unit length
    weights: Floats  # (rows,)
    videos: Ints  # (rows,)
    folds: Ints  # (rows,) sorted, and from 0 with no gaps
    starts: Ints  # (bags,) each one's first row
    bags: Ints  # (rows,)
    labels: NDArray[np.int8]  # (bags, concepts)

    @classmethod
    def read(cls, training: Training) -> Self | None:
        """None if no row has a label."""
        most = int(np.clip(MAX_ROWS // max(len(training.examples), 1), *_ROWS_PER_VIDEO))
        videos = [_Video.of(example, most) for example in training.examples]
        videos = sorted((video for video in videos if len(video.vectors)), key=_Video.mark)
        if not videos:
            return None
        groups, ranks = np.unique([video.group for video in videos], return_inverse=True)
        folds = fold_of(ranks if len(groups) >= _MIN_GROUPS else np.arange(len(videos)), _FOLDS)
        videos = [videos[place] for place in np.argsort(folds, kind="stable")]
        sizes = np.array([len(video.vectors) for video in videos])
        labels = np.concatenate([video.labels for video in videos])
        starts = np.cumsum(sizes) - sizes if training.weak else np.arange(len(labels))
        return cls(
            unit(np.concatenate([video.vectors for video in videos], dtype=np.float32)),
            np.repeat(1 / sizes, sizes).astype(np.float32),
            np.repeat(np.arange(len(sizes)), sizes),
            np.repeat(np.sort(folds), sizes),
            starts,
            np.repeat(np.arange(len(starts)), np.diff(starts, append=len(labels))),
            np.maximum.reduceat(labels, starts),
        )

    def shares(self) -> Floats:
        """(concepts,) of the labelled bags that show it; never quite 0 or 1."""
        shares = ((self.labels == SHOWS).sum(axis=0) + 0.5) / ((self.labels != UNKNOWN).sum(axis=0) + 1)
        return np.asarray(shares, np.float32)

    def testable(self) -> NDArray[np.bool_]:
        """(concepts,) whether examples of both kinds remain whichever fold is held out."""
        firsts = np.unique(self.folds[self.starts], return_index=True)[1]
        folds = [np.logical_or.reduceat(self.labels == label, firsts).sum(axis=0) for label in (SHOWS, LACKS)]
        return np.asarray(np.min(folds, axis=0) > 1)

    def against_best(self, log_values: Floats) -> Floats:
        """Each row's value as a share of the highest in its bag."""
        shares: Floats = np.exp(log_values - np.maximum.reduceat(log_values, self.starts)[self.bags])
        return shares

    def pooled(self, values: Floats, by: Floats) -> Floats:
        """(bags, concepts) the mean of each bag's values, weighted by the softmax of `by`."""
        weights = self.against_best(by)
        return np.asarray(np.add.reduceat(weights * values, self.starts) / np.add.reduceat(weights, self.starts))


@dataclass(frozen=True, slots=True)
class _Video:
    group: int
    vectors: Floats
    labels: NDArray[np.int8]  # (rows, concepts)

    @classmethod
    def of(cls, example: Example, most: int) -> Self:
        rows = example.footage.rows
        seconds = overlaps(example.footage.shots, rows.spans).T
        showing, lacking = (seconds @ (example.labels == label).astype(np.float32) for label in (SHOWS, LACKS))
        labels = np.select([showing > lacking, lacking > 0], [SHOWS, LACKS], UNKNOWN).astype(np.int8)
        kept = _thinned(labels, most)
        return cls(example.footage.group, rows.vectors[kept], labels[kept])

    def mark(self) -> tuple[int, int, int]:
        return self.group, crc32(self.vectors.tobytes()), crc32(self.labels.tobytes())


def _thinned(labels: NDArray[np.int8], most: int) -> Ints:
    """About `most` labelled rows, evenly spread among those that show the same concepts, so that none is lost."""
    known = np.flatnonzero((labels != UNKNOWN).any(axis=1))
    if len(known) <= most:
        return known
    kinds: dict[bytes, list[int]] = {}
    for row in known.tolist():
        kinds.setdefault((labels[row] == SHOWS).tobytes(), []).append(row)
    each = max(most // len(kinds), 1)
    spread = [np.take(rows, np.linspace(0, len(rows) - 1, each).round().astype(int)) for rows in kinds.values()]
    return np.unique(np.concatenate(spread))
