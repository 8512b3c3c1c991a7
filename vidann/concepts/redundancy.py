"""Which test shots have a near-duplicate in training. Fingerprints decide, so the encoder has no say in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from vidann.concepts.interface import Spans
from vidann.concepts.pooling import keyframe_shares
from vidann.core.arrays import Floats, Ints
from vidann.metrics.ranking import best_places

Codes = NDArray[np.int8]
"""(moments, width) fingerprints."""

MIN_COSINE = 0.925
"""Between two fingerprints of one picture. It is strict, since chance likenesses grow with the training set."""
MIN_SHARE = 0.5
"""Of a shot's moments that are not blank."""
MAX_PRINTS = 4_000_000
"""256 MB, and over 550 hours in which the picture never rests."""

# A still picture is kept once: a moment is dropped until it has moved this far from the last one kept.
_STILL_COSINE = 0.99
# Comparing with every print is quick up to this many. More are put in cells, of which the nearest are searched.
_ONE_CELL = 20_000
_PROBES = 12
_BLOCK = 2_048


@dataclass(frozen=True, slots=True)
class TrainingPrints:
    codes: Codes
    """Cell after cell."""
    edges: Ints
    centres: Floats
    stride: int
    """1, unless there were too many prints. Only one in so many was then kept, and repeats may be missed."""

    @classmethod
    def of(cls, videos: Iterable[Codes], most: int = MAX_PRINTS) -> "TrainingPrints":
        """From each training video's fingerprints. They are read once, and one video at a time."""
        kept: list[Codes] = []
        count, stride = 0, 1
        for video in videos:
            kept.append(_changes(video[video.any(axis=1)])[::stride].copy())
            count += len(kept[-1])
            while count > most:
                kept = [np.concatenate(kept)[::2].copy()]
                count, stride = len(kept[0]), stride * 2
        if not count:
            return cls(np.empty((0, 0), np.int8), np.zeros(1, np.intp), np.empty((0, 0), np.float32), stride)
        codes = np.concatenate([video for video in kept if len(video)])
        kept.clear()
        cell_count = 1 if count <= _ONE_CELL else isqrt(count)
        centres = _unit(codes[np.linspace(0, count - 1, cell_count).astype(int)])
        cells = np.concatenate([(block.astype(np.float32) @ centres.T).argmax(axis=1) for block in _blocks(codes)])
        edges = np.concatenate([[0], np.cumsum(np.bincount(cells, minlength=cell_count))])
        return cls(codes[np.argsort(cells, kind="stable")], edges, centres, stride)

    def closeness(self, codes: Codes) -> Floats:
        """(moments,) the cosine to the nearest print that was found, and 0 for a blank."""
        best = np.zeros(len(codes), np.float32)
        if not len(self.codes) or not len(codes):
            return best
        moments = _unit(codes)
        probes = np.concatenate([best_places(block @ self.centres.T, _PROBES) for block in _blocks(moments)])
        order = np.argsort(probes, axis=None)
        cells, starts = np.unique(probes.ravel()[order], return_index=True)
        for cell, askers in zip(cells, np.split(order // probes.shape[1], starts[1:]), strict=True):
            for prints in map(_unit, _blocks(self.codes[self.edges[cell] : self.edges[cell + 1]])):
                for some in _blocks(askers):
                    best[some] = np.maximum(best[some], (moments[some] @ prints.T).max(axis=1))
        return best


def repeated_shots(shots: Spans, times: Floats, codes: Codes, training: TrainingPrints) -> NDArray[np.bool_]:
    """(shots,) whether each of a video's shots was seen in training. A blank one never was."""
    return shots_seen(shots, times, codes, training.closeness(codes) >= MIN_COSINE)


def shots_seen(shots: Spans, times: Floats, codes: Codes, seen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """From which of the video's moments were seen."""
    members = keyframe_shares(shots, times).astype(np.bool_).astype(np.int32)
    found, pictured = members @ seen.astype(np.int32), members @ codes.any(axis=1).astype(np.int32)
    return np.asarray((found > 0) & (found >= MIN_SHARE * pictured))


def _changes(codes: Codes) -> Codes:
    moments = _unit(codes)
    kept = np.ones(len(codes), np.bool_)
    last = 0
    for place in (np.flatnonzero(np.einsum("ij,ij->i", moments[1:], moments[:-1]) >= _STILL_COSINE) + 1).tolist():
        last = place - 1 if kept[place - 1] else last
        kept[place] = moments[place] @ moments[last] < _STILL_COSINE
    return codes[kept]


def _unit(codes: Codes) -> Floats:
    vectors = codes.astype(np.float32)
    vectors /= np.sqrt(np.maximum(np.einsum("ij,ij->i", vectors, vectors), 1))[:, None]
    return vectors


def _blocks(array: np.ndarray) -> Iterator[np.ndarray]:
    return (array[start : start + _BLOCK] for start in range(0, len(array), _BLOCK))
