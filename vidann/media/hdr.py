"""HLG and PQ pictures as an SDR screen would show them (ITU-R BT.2100, with BT.2408's reference white)."""

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats

PQ, HLG = 16, 18  # FFmpeg's numbers for these transfer curves
_WHITE_NITS = 203
_KNEE = 0.6  # brighter light is squeezed into what is left of the SDR range, not clipped
_SDR_GAMMA = 2.4
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def to_sdr(rgb48: NDArray[np.uint16], curve: int, *, wide_gamut: bool) -> NDArray[np.uint8]:
    signal = rgb48.astype(np.float32) / np.float32(65535)
    light = (_pq_nits(signal) if curve == PQ else _hlg_nits(signal)) / _WHITE_NITS
    if wide_gamut:
        light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
    excess = np.maximum(light - _KNEE, 0)
    light = np.minimum(light, _KNEE) + (1 - _KNEE) * excess / (excess + 1 - _KNEE)
    return np.asarray(255 * light ** (1 / _SDR_GAMMA) + 0.5, np.uint8)


def _pq_nits(signal: Floats) -> Floats:
    power = signal ** (1 / 78.84375)
    ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
    return np.asarray(10_000 * ratio ** (1 / 0.1593017578125), np.float32)


def _hlg_nits(signal: Floats) -> Floats:
    """On the reference display of 1,000 nits."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return np.asarray(1000 * scene * (scene @ _BT2020_LUMINANCE)[..., None] ** 0.2, np.float32)
