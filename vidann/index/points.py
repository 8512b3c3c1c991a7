"""The rows that the index holds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Points:
    """Feature rows, each with the video and the seconds that it came from."""

    vectors: Floats  # (n, the encoder's width)
    videos: NDArray[np.int32]  # (n,)
    groups: NDArray[np.int64]  # (n,)
    spans: Floats  # (n, 2) start and end

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: slice | Ints | NDArray[np.bool_]) -> "Points":
        return Points(self.vectors[rows], self.videos[rows], self.groups[rows], self.spans[rows])
