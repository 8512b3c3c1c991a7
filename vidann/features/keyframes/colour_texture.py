"""An 8x8x8 RGB histogram, joined with a joint histogram of Tamura's coarseness, contrast and directionality."""

import cv2
import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats
from vidann.media.picture import Picture

COLOUR_BINS = 8**3
TEXTURE_SHAPE = (5, 8, 8)  # coarseness, contrast, direction
WIDTH = COLOUR_BINS + TEXTURE_SHAPE[0] * TEXTURE_SHAPE[1] * TEXTURE_SHAPE[2]
_WINDOW = (13, 13)  # the neighbourhood of a pixel's contrast
_CONTRAST_EDGES = (1, 2, 4, 8, 14, 24, 40)  # levels
_FINER_WINS = 0.9  # a coarser window must differ clearly more, or every edge would count as coarse
_EVERY_OTHER = np.s_[::2, ::2]  # neighbours say nearly the same


def colour_texture(picture: Picture) -> Floats:
    """Square roots of shares. The two blocks then have the same length, and the same say in a Euclidean distance."""
    colours = cv2.calcHist([picture], [0, 1, 2], None, [8] * 3, [0, 256] * 3).ravel()
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    bins = np.ravel_multi_index((_coarseness(grey), _contrast(grey), _direction(grey)), TEXTURE_SHAPE)
    textures = np.bincount(bins.ravel(), minlength=WIDTH - COLOUR_BINS)
    return np.asarray(np.sqrt(np.concatenate([colours / colours.sum(), textures / textures.sum()]) / 2), np.float32)


def _coarseness(grey: Floats) -> NDArray[np.intp]:
    """Which window, of 2 to 32 pixels, differs most between the two sides of each pixel."""
    differences = []
    for half in (1 << scale for scale in range(TEXTURE_SHAPE[0])):
        means = np.pad(cv2.blur(grey, (2 * half, 2 * half)), half, mode="edge")
        inner, before, after = slice(half, -half, 2), slice(0, -2 * half, 2), slice(2 * half, None, 2)
        across, down = means[inner, after] - means[inner, before], means[after, inner] - means[before, inner]
        differences.append(np.maximum(np.abs(across), np.abs(down)))
    stacked = np.stack(differences)
    return np.asarray((stacked >= _FINER_WINS * stacked.max(axis=0)).argmax(axis=0))


def _contrast(grey: Floats) -> NDArray[np.intp]:
    """The standard deviation over the fourth root of the kurtosis."""
    levels = grey.astype(np.float64)  # the fourth moment is a small difference of large numbers
    squares = levels * levels
    m1, m2, m3, m4 = (
        cv2.blur(power, _WINDOW)[_EVERY_OTHER] for power in (levels, squares, squares * levels, squares**2)
    )
    variance = m2 - m1**2
    fourth = m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1**2))
    return np.asarray(np.digitize(variance / np.sqrt(np.sqrt(np.maximum(fourth, 1e-3))), _CONTRAST_EDGES))


def _direction(grey: Floats) -> NDArray[np.intp]:
    """The gradient's, in bins centred on the horizontal and the vertical."""
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *order)[_EVERY_OTHER] for order in ((1, 0), (0, 1)))
    return np.asarray(np.rint(np.arctan2(down, across) * (TEXTURE_SHAPE[2] / np.pi)), np.intp) % TEXTURE_SHAPE[2]
