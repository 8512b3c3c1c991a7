"""How a video scores against a query's vector, and a small summary from which that score can be estimated.

A summary has the video's mean vector at a byte a dimension, and each row's departure from it at a bit a dimension. No
row is left out, so one shot in an hour is found as well as a short clip. Nothing is learnt, so none ever goes stale.
"""

from dataclasses import dataclass
from functools import cache
from hashlib import shake_128
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints

MEAN_SHARE = 0.5
"""Of a short clip's score. Its mean has less noise than any frame, and holds what a sentence spreads over several."""
CLIP_ROWS = 12
"""About half a minute. The mean of a longer video says ever less about any one moment."""
HUB_SHARE = 0.5
HUB_TEMPERATURE = 0.01
"""About the one that SigLIP was trained with."""
WORD_BITS = 64


@dataclass(frozen=True, slots=True)
class Summary:
    hubness: float
    """How well it matches words in general. It is taken off its score, or some videos would answer every query."""
    mean: bytes
    """int8, of any length."""
    codes: bytes
    """For each row, two float32, which weigh the unit mean and the signs, and then the signs as bits."""


def unit(vectors: NDArray[Any]) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def mean_share(row_counts: Ints | int) -> Floats:
    return np.asarray(MEAN_SHARE * np.minimum(1, CLIP_ROWS / row_counts), np.float32)


def pooled(rows: Floats, queries: Floats) -> Floats:
    """For each query, a blend of its cosines with the best of a video's unit rows and with their mean."""
    share = mean_share(len(rows))
    return np.asarray((1 - share) * (queries @ rows.T).max(axis=-1) + share * (queries @ unit(rows.sum(axis=0))))


def hubness(rows: Floats, bank: Floats) -> float:
    """A soft maximum of its scores for a bank of everyday queries."""
    scores = pooled(rows, bank)
    top = scores.max()
    return float(HUB_SHARE * (top + HUB_TEMPERATURE * np.log(np.exp((scores - top) / HUB_TEMPERATURE).mean())))


def summarise(vectors: Floats, bank: Floats | None) -> Summary:
    rows = unit(vectors)
    turned = rotated(rows)
    total = turned.sum(axis=0)
    mean = np.round(total * (127 / max(np.abs(total).max(), 1e-12))).astype(np.int8)
    direction = unit(mean.astype(np.float32))
    along = turned @ direction
    rest = turned - np.outer(along, direction)
    positive = rest > 0
    # This scale makes the estimate unbiased, and the other weight makes it exact for a query along the mean.
    of_signs = np.square(rest).sum(axis=1) / np.maximum(np.abs(rest).sum(axis=1), 1e-12)
    of_mean = along - of_signs * (2 * (positive @ direction) - direction.sum())
    weights = np.stack([of_mean, of_signs], axis=1).astype("<f4")
    codes = np.hstack([weights.view(np.uint8), np.packbits(positive, axis=1)])
    return Summary(0.0 if bank is None else hubness(rows, bank), mean.tobytes(), codes.tobytes())


def rotated(vectors: Floats) -> Floats:
    """Padded to whole words of bits, and turned so that no dimension stands out. Dot products stay as they were."""
    width = vectors.shape[-1]
    spectrum = np.fft.fft(vectors * _flips(width), -(-width // WORD_BITS) * WORD_BITS, norm="ortho")
    return np.asarray(spectrum.real - spectrum.imag, np.float32)  # Hartley's transform


@cache
def _flips(width: int) -> Floats:
    """From a hash, as NumPy does not promise the same random numbers in every release."""
    bits = np.frombuffer(shake_128(b"vidann").digest(width), np.uint8) & 1
    return np.asarray(bits * 2.0 - 1, np.float32)
