"""What every kind of detector learns from, and what it offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays, Floats
from vidann.core.features import Rows
from vidann.core.keyframes import Keyframes

Spans = NDArray[np.float64]
"""(shots, 2) start and end, in time order."""

SHOWS, LACKS, UNKNOWN = 1, 0, -1


@dataclass(frozen=True, slots=True)
class Footage:
    """A video as detectors see it: no words, only pictures."""

    key: int
    group: int
    shots: Spans
    """vidann's own, or any others, such as a reference list's. They need not tile the video."""
    rows: Rows
    keyframes: Keyframes | None = None
    """Only if a detector needs them."""


@dataclass(frozen=True, slots=True)
class Example:
    footage: Footage
    labels: NDArray[np.int8]
    """(shots, concepts) SHOWS, LACKS or UNKNOWN."""


@dataclass(frozen=True, slots=True)
class Training:
    concepts: Sequence[str]
    examples: Sequence[Example]
    weak: bool
    """SHOWS then comes from the video's words, and is on all its shots although only some may show the concept."""
    name_vectors: Floats | None = None
    """(concepts, the encoder's width) unit vectors of their names, if the encoder reads text."""
    library_shares: Floats | None = None
    """(concepts,) of the whole library's videos that match, of which the examples hold far more than their share."""


class Detectors(Protocol):
    """One for each concept of a Training. Its module has `train(training, run)` and `load(arrays)`."""

    def score(self, footage: Sequence[Footage]) -> list[Floats]:
        """For each video, (shots, concepts) from 0 to 1, whatever else is in the batch. A blank video has 0."""

    def to_arrays(self) -> Arrays: ...
