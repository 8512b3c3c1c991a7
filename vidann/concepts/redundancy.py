"""Which test shots have a near-duplicate in training. Fingerprints decide, so the encoder has no say in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidann.concepts.interface import Spans
from vidann.concepts.pooling import keyframe_shares
from vidann.core.arrays import Floats, Ints
from vidann.index.prints.cells import Codes, Signatures, changes, near, signatures, unit

MIN_COSINE = 0.925
"""Between two fingerprints of one picture. It is strict, since chance likenesses grow with the training set."""
MIN_SHARE = 0.5
"""Of a shot's moments that are not blank."""
MAX_PRINTS = 4_000_000
"""With their tables 450 MB, and over 550 hours in which the picture never rests."""

# Comparing with every print is quick up to this many. More are looked up in tables, each of another rotation.
_EXACT_PRINTS = 20_000
_TABLES = 4
_CELL_PRINTS = 4
_RADIUS = 16  # bits; twice what prints at MIN_COSINE differ in
_BLOCK = 2_048


@dataclass(frozen=True, slots=True)
class TrainingPrints:
    codes: Codes
    tables: list[tuple[Signatures, Ints]]
    """Sorted signatures, and the place in `codes` of each."""
    stride: int
    """1, unless there were too many prints. Only one in so many was then kept, and repeats may be missed."""

    @classmethod
    def of(cls, videos: Iterable[Codes], most: int = MAX_PRINTS) -> "TrainingPrints":
        """From each training video's fingerprints. They are read once, and one video at a time."""
        kept: list[Codes] = []
        count, stride = 0, 1
        for video in videos:
            kept.append(video[changes(video)[::stride]])
            count += len(kept[-1])
            while count > most:
                kept = [np.concatenate(kept)[::2].copy()]
                count, stride = len(kept[0]), stride * 2
        if not count:
            return cls(np.empty((0, 0), np.int8), [], stride)
        codes = np.concatenate([video for video in kept if len(video)])
        kept.clear()
        tables: list[tuple[Signatures, Ints]] = []
        for rotation in range(_TABLES if count > _EXACT_PRINTS else 0):
            signs = signatures(codes, rotation)
            tables.append((np.sort(signs), np.argsort(signs).astype(np.int32)))
        return cls(codes, tables, stride)

    def closeness(self, codes: Codes) -> Floats:
        """(moments,) the cosine to the nearest print that was found, and 0 for a blank."""
        best = np.zeros(len(codes), np.float32)
        moments = unit(codes)
        for prints in () if self.tables else map(unit, _blocks(self.codes)):
            for own, some in zip(_blocks(best), _blocks(moments), strict=True):
                np.maximum(own, (some @ prints.T).max(axis=1), out=own)
        bits = (len(self.codes) // _CELL_PRINTS).bit_length()
        for rotation, (signs, order) in enumerate(self.tables):
            for ((_, askers, places, _),) in near(codes, [signs], cell_bits=bits, radius=_RADIUS, rotation=rotation):
                np.maximum.at(best, askers, np.einsum("ij,ij->i", moments[askers], unit(self.codes[order[places]])))
        return best


def repeated_shots(shots: Spans, times: Floats, codes: Codes, training: TrainingPrints) -> NDArray[np.bool_]:
    """(shots,) whether each of a video's shots was seen in training. A blank one never was."""
    return shots_seen(shots, times, codes, training.closeness(codes) >= MIN_COSINE)


def shots_seen(shots: Spans, times: Floats, codes: Codes, seen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """From which of the video's moments were seen."""
    members = keyframe_shares(shots, times).astype(np.bool_).astype(np.int32)
    found, pictured = members @ seen.astype(np.int32), members @ codes.any(axis=1).astype(np.int32)
    return np.asarray((found > 0) & (found >= MIN_SHARE * pictured))


def _blocks(array: np.ndarray) -> Iterator[np.ndarray]:
    return (array[start : start + _BLOCK] for start in range(0, len(array), _BLOCK))
