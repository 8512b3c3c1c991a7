"""A tiny copy of each frame, for finding shots. Picking pixels from the decoder's planes is quicker than scaling."""

from functools import lru_cache

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

from vidann.core.arrays import Floats
from vidann.media.picture import source_matrix

ROWS, COLUMNS = 18, 32
# A cell is the mean of this many pixels each way, for Y, U and V. Fewer would turn fine texture into flicker.
_PICKS = (4, 2, 2)
_PLANAR_BITS = {
    f"{family}{chroma}p{suffix}": bits
    for family in ("yuv", "yuvj")
    for chroma in (420, 422, 444)
    for suffix, bits in (("", 8), ("10le", 10), ("12le", 12))
}


class Sketcher:
    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def sketch(self, frame: av.VideoFrame) -> Floats:
        """(4, ROWS, COLUMNS): Y, U, V and the detail within each cell, on the 8-bit scale."""
        bits = _PLANAR_BITS.get(frame.format.name)
        if bits is None:
            size, bits = (COLUMNS * _PICKS[0], ROWS * _PICKS[0]), 8
            frame = self._reformatter.reformat(
                frame,
                *size,
                "yuv444p",
                src_colorspace=source_matrix(frame),
                dst_colorspace=Colorspace.ITU601,
                threads=1,
            )
        sketch = np.empty((4, ROWS * COLUMNS), np.float32)
        for channel, (plane, picks) in enumerate(zip(frame.planes, _PICKS, strict=True)):
            pixels = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else np.uint16)
            places, weights = _grid(plane.width, plane.height, plane.line_size // pixels.itemsize, picks, bits)
            picked = pixels.take(places).astype(np.float32)
            np.dot(weights, picked, out=sketch[channel])
            if channel == 0:
                np.dot(weights[1:], np.abs(picked[1:] - picked[:-1]), out=sketch[3])
        return sketch.reshape(4, ROWS, COLUMNS)


@lru_cache(maxsize=16)
def _grid(width: int, height: int, stride: int, picks: int, bits: int) -> tuple[NDArray[np.intp], Floats]:
    """Where each cell's pixels lie in a plane, as (pixels, cells), and the weights that average them."""
    rows = ((np.arange(ROWS * picks) + 0.5) * height / (ROWS * picks)).astype(np.intp)
    columns = ((np.arange(COLUMNS * picks) + 0.5) * width / (COLUMNS * picks)).astype(np.intp)
    places = (rows[:, None] * stride + columns).reshape(ROWS, picks, COLUMNS, picks)
    weights = np.full(picks**2, 2.0 ** (8 - bits) / picks**2, np.float32)
    return places.transpose(1, 3, 0, 2).reshape(picks**2, -1), weights
