"""What one pass over a video leaves behind. Times are seconds from its first frame."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats


@dataclass(frozen=True, slots=True)
class Rows:
    """A video's vectors in time order. A long shot has several rows, and a blank one has none."""

    shots: NDArray[np.int32]  # (rows,) the shot that each row belongs to
    spans: Floats  # (rows, 2) start and end
    vectors: Floats  # (rows, the encoder's width)

    @classmethod
    def none(cls) -> "Rows":
        return cls(np.empty(0, np.int32), np.empty((0, 2), np.float32), np.empty((0, 0), np.float32))

    def __len__(self) -> int:
        return len(self.shots)

    def thinned(self, most: int) -> "Rows":
        """At most this many, evenly spread."""
        if len(self) <= most:
            return self
        kept = np.linspace(0, len(self) - 1, most).round().astype(int)
        return Rows(self.shots[kept], self.spans[kept], self.vectors[kept])


@dataclass(frozen=True, slots=True)
class VideoFeatures:
    duration: float
    shots: NDArray[np.float64]  # (shots, 2) start and end; they tile the video
    rows: Rows
    fingerprint_times: Floats  # (moments,) at least one a second
    fingerprints: NDArray[np.int8]  # (moments, a fixed width), all zero where the picture is blank
    thumbnails: tuple[bytes, ...]  # a JPEG for each shot
    container_tags: Mapping[str, str]  # keys in lower case
    warning: str  # why only part of the file was used; empty when all of it was
