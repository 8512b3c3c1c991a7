"""Tiled histograms of optical flow, in picture widths a second.

The paper reads XviD's motion vectors. Most codecs export none, and theirs depend on the encoder and the frame rate.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats
from vidann.media.picture import Picture

TILES = (3, 4)  # down, across
DIRECTIONS = 8  # clockwise from rightwards
SPEEDS = (0.01, 0.04, 0.16, 0.64)  # picture widths a second; up to the first counts as still
TILE_BINS = 1 + (len(SPEEDS) - 1) * DIRECTIONS
WIDTH = TILES[0] * TILES[1] * TILE_BINS
_ROWS, _COLUMNS = 96, 128


@dataclass(frozen=True, slots=True)
class Glimpse:
    time: float
    grey: NDArray[np.uint8]
    aspect: float


def glimpse(time: float, picture: Picture) -> Glimpse:
    grey = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
    return Glimpse(time, np.asarray(grey, np.uint8), picture.shape[1] / picture.shape[0])


def velocities(first: Glimpse, second: Glimpse) -> Floats:
    """(rows, columns, 2) rightwards and downwards. A glimpse paired with itself is still."""
    if second.time == first.time:
        return np.zeros((_ROWS, _COLUMNS, 2), np.float32)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(0)
    pixels = search.calc(first.grey, second.grey, np.empty(0, np.float32))
    return np.asarray(pixels / (_COLUMNS, _ROWS * first.aspect) / (second.time - first.time), np.float32)


def motion_histograms(flow: Floats) -> Floats:
    """The square roots of each tile's shares, as one unit vector. A tile's first bin is stillness."""
    tiles = flow.reshape(TILES[0], _ROWS // TILES[0], TILES[1], -1, 2)[:, ::2, :, ::2].swapaxes(1, 2)
    across, down = tiles.reshape(TILES[0] * TILES[1], -1, 2).transpose(2, 0, 1)
    # Each pixel is shared between the nearest speeds and directions, so that a small change moves the result little.
    speed = np.interp(np.log(np.maximum(np.hypot(across, down), SPEEDS[0])), np.log(SPEEDS), range(len(SPEEDS)))
    by_speed = np.maximum(0, 1 - np.abs(speed[..., None] - np.arange(len(SPEEDS))))
    turn = np.arctan2(down, across)[..., None] * (DIRECTIONS / (2 * np.pi)) - np.arange(DIRECTIONS)
    by_direction = np.maximum(0, 1 - np.abs((turn + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2))
    joint = by_speed.swapaxes(1, 2) @ by_direction
    counts = np.hstack([joint[:, 0].sum(axis=1, keepdims=True), joint[:, 1:].reshape(len(joint), -1)])
    return np.asarray(np.sqrt(counts / counts.sum()).ravel(), np.float32)
