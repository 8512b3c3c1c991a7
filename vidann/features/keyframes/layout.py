"""Which of a shot's frames stand for it: k-means over colour layouts, with k chosen by BIC."""

import math

import cv2
import numpy as np

from vidann.core.arrays import Floats
from vidann.media.picture import Picture

MAX_KEYFRAMES = 8
"""A shot's. It bounds the cost of a long take."""
_CELLS = 8
# MPEG-7's default: the first six DCT coefficients of Y in zigzag order, and the first three of each chroma.
_ZIGZAG = ((0, 0, 1, 2, 1, 0), (0, 1, 0, 0, 1, 2))
_KEPT = (6, 3, 3)
# The variance of a cluster is fixed. Estimated, it shrinks with every split of a smooth pan or of mere noise, and
# BIC then asks for as many clusters as it is allowed.
_SPREAD_LEVELS = 4.0
_UNTIL = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 20, 0.01)


def colour_layout(picture: Picture) -> Floats:
    """The MPEG-7 colour layout descriptor before quantisation, scaled so that distances are in levels."""
    cells = cv2.resize(picture, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    planes = cv2.split(cv2.cvtColor(cells, cv2.COLOR_RGB2YCrCb).astype(np.float32))
    coefficients = [cv2.dct(plane)[_ZIGZAG][:kept] for plane, kept in zip(planes, _KEPT, strict=True)]
    return np.asarray(np.concatenate(coefficients) / _CELLS, np.float32)


def representatives(layouts: Floats) -> list[int]:
    """The frame nearest each centre, in time order."""
    frames, width = layouts.shape
    penalty = (width + 1) * math.log(frames)
    best, centres = math.inf, layouts[:1]
    for count in range(1, min(MAX_KEYFRAMES, frames // 2) + 1):
        if count * penalty >= best:
            break
        # Equal stretches of time are a start that needs no random numbers.
        start = (np.arange(frames, dtype=np.int32) * count // frames)[:, None]
        error, _, found = cv2.kmeans(layouts, count, start, _UNTIL, 1, cv2.KMEANS_USE_INITIAL_LABELS)
        bic = error / _SPREAD_LEVELS**2 + count * penalty
        if bic < best:
            best, centres = bic, np.asarray(found, np.float32)
    return sorted({int(np.square(layouts - centre).sum(axis=1).argmin()) for centre in centres})
