"""Upright SIFT descriptors on a dense grid, as OpenCV computes them one at a time.

Every patch sums the same eight planes of oriented gradients. Its weights, a Gaussian window times each cell's
bilinear tent, are a product of a row's and a column's, so a whole grid takes two matrix products.
"""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints

Grey = NDArray[np.uint8]
Descriptors = NDArray[np.uint8]  # (patches, WIDTH)

CELL_PIXELS = (4, 6, 8, 12)
"""The scales. A patch is four cells wide."""
PATCHES_A_SCALE = 900
_CELLS, _ORIENTATIONS = 4, 8
WIDTH = _CELLS * _CELLS * _ORIENTATIONS
# Lowe's constants.
_BLUR = math.sqrt(1.6**2 - 0.5**2)
_CLIP = 0.2
_LENGTH = 512
_FLAT = 0.01  # a shorter descriptor is rounding error, which must not be scaled up
_PATCHES_A_BAND = 4
_Band = tuple[slice, Floats]  # some pixels of a line, and their weights as (patches * cells, pixels)


def grid(height: int, width: int, cell: int) -> tuple[Ints, Ints]:
    """The rows and the columns of the patches' centres at one scale."""
    across = round(math.sqrt(PATCHES_A_SCALE * width / height))
    margin = cell * _CELLS // 2
    rows = np.linspace(margin, height - 1 - margin, round(PATCHES_A_SCALE / across))
    return rows.round().astype(np.int64), np.linspace(margin, width - 1 - margin, across).round().astype(np.int64)


def dense_sift(grey: Grey) -> Descriptors:
    """By scale, row and column."""
    height, width = grey.shape
    planes = _oriented_gradients(grey).reshape(height, -1)
    scales = []
    for down, across in _weights(height, width):
        lines = np.concatenate([weights @ planes[pixels] for pixels, weights in down]).reshape(-1, width)
        sums = np.concatenate([weights @ lines[:, pixels].T for pixels, weights in across])
        rows = len(lines) // (_CELLS * _ORIENTATIONS)
        by_patch = sums.reshape(-1, _CELLS, rows, _CELLS, _ORIENTATIONS).transpose(2, 0, 3, 1, 4)
        scales.append(_normalised(by_patch.reshape(-1, WIDTH)))
    return np.concatenate(scales)


def _oriented_gradients(grey: Grey) -> Floats:
    """(height, orientations, width): each gradient's length, shared between the two nearest orientations."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), _BLUR)
    height, width = grey.shape
    length, angle = cv2.cartToPolar(smooth[1:-1, 2:] - smooth[1:-1, :-2], smooth[:-2, 1:-1] - smooth[2:, 1:-1])
    place = angle * np.float32(_ORIENTATIONS / (2 * math.pi))
    below = np.floor(place)
    upper_share = length * (place - below)
    lower = below.astype(np.int32)
    pixels = np.arange(1, height - 1)[:, None] * (_ORIENTATIONS * width) + np.arange(1, width - 1)
    planes = np.zeros(height * _ORIENTATIONS * width, np.float32)
    last = _ORIENTATIONS - 1  # as a mask, far quicker than a remainder
    planes[pixels + (lower & last) * width] = length - upper_share
    planes[pixels + ((lower + 1) & last) * width] = upper_share
    return planes.reshape(height, _ORIENTATIONS, width)


@lru_cache(maxsize=4)
def _weights(height: int, width: int) -> list[tuple[list[_Band], list[_Band]]]:
    grids = {cell: grid(height, width, cell) for cell in CELL_PIXELS}
    return [(_along(rows, height, cell), _along(columns, width, cell)) for cell, (rows, columns) in grids.items()]


def _along(centres: Ints, pixels: int, cell: int) -> list[_Band]:
    """What each pixel of a line gives to each cell of each patch. A matrix for them all would be mostly zeros."""
    offsets = (np.arange(pixels) - centres[:, None, None]) / cell
    tents = np.maximum(0, 1 - np.abs(offsets - (np.arange(_CELLS)[:, None] - (_CELLS - 1) / 2)))
    window = np.exp(-2 * (offsets / _CELLS) ** 2)
    every, bands = tents * window, []
    for start in range(0, len(centres), _PATCHES_A_BAND):
        weights = every[start : start + _PATCHES_A_BAND].reshape(-1, pixels)
        first, last = np.flatnonzero(weights.any(axis=0))[[0, -1]]
        bands.append((slice(first, last + 1), weights[:, first : last + 1].astype(np.float32)))
    return bands


def _normalised(sums: Floats) -> Descriptors:
    lengths = _lengths(sums)
    np.minimum(sums, _CLIP * lengths, out=sums)
    sums *= (lengths > _FLAT) / np.maximum(_lengths(sums) / _LENGTH, 1e-12)
    return np.asarray(cv2.convertScaleAbs(sums), np.uint8)


def _lengths(rows: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None])
