"""A few bytes that stay the same when a picture is rescaled or re-encoded. Compare them by cosine."""

import cv2
import numpy as np
from numpy.typing import NDArray

from vidann.media.picture import Picture

TICK_SECONDS = 0.5
"""Between a video's fingerprints. An excerpt's then lie within a quarter of a second of its source's."""
_SIDE = 32
_FREQUENCIES = 8
WIDTH = _FREQUENCIES**2
# Low frequencies are the strongest in every picture. Evening that out keeps unrelated pictures apart.
_WEIGHTS = np.hypot(*np.indices((_FREQUENCIES, _FREQUENCIES)))
_MIN_CONTRAST = 10  # levels between the darkest and the brightest cell; less is noise on a blank picture


def miniature(picture: Picture) -> Picture:
    return np.asarray(cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.uint8)


def is_blank(miniature: Picture) -> bool:
    channels = miniature.reshape(-1, 3).T.copy()  # far quicker to go through than interleaved ones
    return bool(np.ptp(channels, axis=1).max() < _MIN_CONTRAST)


def fingerprint(miniature: Picture) -> NDArray[np.int8]:
    """The lowest frequencies of brightness; all zero for a blank picture."""
    if is_blank(miniature):
        return np.zeros(WIDTH, np.int8)
    luma = cv2.cvtColor(miniature.astype(np.float32), cv2.COLOR_RGB2GRAY)
    spectrum = (cv2.dct(luma)[:_FREQUENCIES, :_FREQUENCIES] * _WEIGHTS).ravel()
    return np.asarray(np.rint(127 * spectrum / max(np.abs(spectrum).max(), 1.0)), np.int8)
