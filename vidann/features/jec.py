"""The shot features of Morsillo, Mann and Pal: Makadia's colour and texture features, randomly projected.

JEC (joint equal contribution) compares histograms by L1 or KL, and gives each feature an equal say. Here the
square roots of histograms make Euclidean distance behave alike, and each block is divided by its typical distance.
"""

import hashlib
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats
from vidann.features.encoders import ModelPlaces

_FRAME_SIZE = 128
_TEXTURE_SIZE = 64
_COLOUR_BINS = 16
_LAB_CHROMA = (128 - 56, 128 + 56)  # nearly all real colours lie here; the rest go to the outer bins
_GABOR_WAVELENGTHS = (3.0, 6.0, 12.0)
_GABOR_ORIENTATIONS = 4
_GABOR_EDGES = np.array([1.0, 3.0, 8.0], np.float32)  # of magnitude, in grey levels: flat, faint, clear, strong
# The root mean square distance between frames of unrelated web videos, for HSV, LAB, Haar and Gabor.
_TYPICAL_DISTANCES = (1.21, 1.15, 6.76, 1.23)


class Jec:
    frame_size = _FRAME_SIZE

    def __init__(self, frames_per_row: int, width: int, seed: int) -> None:
        self.frames_per_row = frames_per_row
        self.width = width
        frame_width = len(describe(np.zeros((_FRAME_SIZE, _FRAME_SIZE, 3), np.uint8)))
        self._projection = _projection(frames_per_row, frame_width, width, seed)

    def encode(self, frames: NDArray[np.uint8]) -> Floats:
        return np.asarray(self._projection @ np.concatenate([describe(frame) for frame in frames]), np.float32)


def load(threads: int, places: ModelPlaces, *, frames_per_row: int, width: int, seed: int) -> Jec:
    return Jec(frames_per_row, width, seed)


def describe(frame: NDArray[np.uint8]) -> Floats:
    scaled = [block / distance for block, distance in zip(blocks(frame), _TYPICAL_DISTANCES, strict=True)]
    return np.concatenate(scaled, dtype=np.float32)


def blocks(frame: NDArray[np.uint8]) -> tuple[Floats, Floats, Floats, Floats]:
    """HSV, LAB, Haar and Gabor, before scaling."""
    hsv = np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2HSV_FULL), np.uint8)
    lab = np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2LAB), np.uint8)
    grey = cv2.resize(lab[..., 0], (_TEXTURE_SIZE,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)
    whole = (0, 256)
    return _histograms(hsv, [whole] * 3), _histograms(lab, [whole, _LAB_CHROMA, _LAB_CHROMA]), _haar(grey), _gabor(grey)


def _histograms(image: NDArray[np.uint8], ranges: list[tuple[int, int]]) -> Floats:
    shares = [
        _soft_bins(*limits) @ _level_counts(image, channel) / _FRAME_SIZE**2 for channel, limits in enumerate(ranges)
    ]
    return np.asarray(np.sqrt(np.concatenate(shares)), np.float32)


def _level_counts(image: NDArray[np.uint8], channel: int) -> NDArray[np.float64]:
    return np.asarray(cv2.calcHist([image], [channel], None, [256], [0, 256]), np.float64).ravel()


@cache
def _soft_bins(low: int, high: int) -> Floats:
    """(bins, 256). A level is shared between its two nearest bins, so a slight shift in colour is a slight change."""
    place = np.clip((np.arange(256) + 0.5 - low) / (high - low) * _COLOUR_BINS - 0.5, 0, _COLOUR_BINS - 1)
    return np.asarray(np.maximum(1 - np.abs(place - np.arange(_COLOUR_BINS)[:, None]), 0), np.float32)


def _haar(grey: Floats) -> Floats:
    """Coarse responses keep their sign and place. Fine ones match only by chance, so their magnitudes are pooled."""
    parts = []
    while len(grey) > 1:
        a, b, c, d = grey[::2, ::2], grey[::2, 1::2], grey[1::2, ::2], grey[1::2, 1::2]
        grey = (a + b + c + d) / np.float32(4)
        responses = np.stack([a + b - c - d, a - b + c - d, a - b - c + d]) / 4
        if len(grey) > 4:
            bands = np.abs(responses).reshape(3, 4, -1).mean(axis=2)
            parts.append(np.sqrt(bands).ravel())
        elif len(grey) <= 2:
            parts.append(np.tanh(responses / 16).ravel())
    return np.concatenate(parts, dtype=np.float32)


def _gabor(grey: Floats) -> Floats:
    magnitudes = np.abs(np.fft.ifft2(np.fft.fft2(grey) * _gabor_bank())).reshape(len(_gabor_bank()), 1, -1)
    below = (magnitudes < _GABOR_EDGES[:, None]).mean(axis=2)
    return np.asarray(np.sqrt(np.diff(below, prepend=0, append=1)), np.float32).ravel()


@cache
def _gabor_bank() -> Floats:
    """Three scales by four orientations, as frequency responses about an octave wide."""
    down, across = np.meshgrid(*[np.fft.fftfreq(_TEXTURE_SIZE)] * 2, indexing="ij")
    bank = np.array(
        [
            np.exp(-((across * length - np.cos(angle)) ** 2 + (down * length - np.sin(angle)) ** 2) / (2 * 0.33**2))
            for length in _GABOR_WAVELENGTHS
            for angle in np.arange(_GABOR_ORIENTATIONS) * np.pi / _GABOR_ORIENTATIONS
        ],
        np.float32,
    )
    bank[:, 0, 0] = 0  # brightness is not texture
    return bank


def _projection(frames: int, frame_width: int, width: int, seed: int) -> Floats:
    """(width, frames * frame_width), with orthonormal rows.

    The frames of a shot are much alike, and those of a still are equal. So they are first turned into their mean and
    their changes, and each of these has an orthogonal projection of its own, which distorts the mean least.
    """
    over_time = np.cos(np.pi * np.outer(np.arange(frames), np.arange(frames) + 0.5) / frames)
    over_time /= np.linalg.norm(over_time, axis=1, keepdims=True)
    parts = [_random_orthonormal(width, frame_width, f"{seed}/{part}") for part in range(frames)]
    return np.asarray(np.hstack(parts) @ np.kron(over_time, np.eye(frame_width)) / np.sqrt(frames), np.float32)


def _random_orthonormal(rows: int, columns: int, seed: str) -> NDArray[np.float64]:
    # A hash, because NumPy does not promise the same random numbers in every version.
    noise = np.frombuffer(hashlib.shake_256(seed.encode()).digest(rows * columns), np.uint8) - 127.5
    basis, triangle = np.linalg.qr(noise.reshape(columns, rows))
    return np.asarray(basis * np.sign(np.diag(triangle))).T
