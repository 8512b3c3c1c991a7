"""The features that the second paper's detectors take from a video."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats


@dataclass(frozen=True, slots=True)
class Keyframes:
    """In time order. A blank shot has none."""

    times: Floats  # (keyframes,)
    words: NDArray[np.uint16]  # (keyframes, visual words) how many patches fell on each
    colour_texture: Floats  # (keyframes, width) the RGB and Tamura histograms, joined
    motion: Floats  # (keyframes, width) tiled histograms

    def __len__(self) -> int:
        return len(self.times)
