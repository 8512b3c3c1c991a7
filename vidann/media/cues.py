"""What tells a transition from motion, measured around each frame of a run of sketches.

A cut changes colour and structure at once and for good, and no shift of the picture explains it. A flash keeps the
structure, and the picture comes back. In a dissolve or a fade the picture moves along a straight line from one
shot to the next, and loses contrast on the way.
"""

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats
from vidann.media.sketch import COLUMNS, ROWS

_HALF_SPANS = np.array([2, 3, 5, 8, 13, 20])  # frames each way; 20 covers most of a two-second dissolve
_STEP_OFFSETS = np.arange(-5, 6)
_SPAN_OFFSETS = np.array([-4, 0, 4])
_LEVEL_OFFSETS = np.array([-24, -16, -10, -6, -3, -2, -1, 0, 1, 2, 5, 9, 15, 23])
REACH = 25  # a frame's cues depend on no frame further away than this
_MAX_SHIFT = 2  # cells that a block may have moved between two frames
_TILES = (np.arange(ROWS)[:, None] * 3 // ROWS * 3 + np.arange(COLUMNS) * 3 // COLUMNS).ravel()
_CHROMA_BINS = np.digitize(np.arange(256), [110, 122, 126, 131, 135, 147])


def cues(times: NDArray[np.float64], sketches: Floats) -> Floats:
    """(frames, cues), about the gap before each frame. The first and last frames stand for those beyond them."""
    frames = np.arange(len(times))

    def near(offsets: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.asarray(np.clip(frames[:, None] + offsets, 0, len(times) - 1), np.intp)

    here, previous = frames[:, None], near(np.array([-1]))
    before, after = near(-_HALF_SPANS), near(_HALF_SPANS - 1)
    luma, detail = sketches[:, 0], sketches[:, 3]
    contrasts = np.log(np.stack([luma.std(axis=(1, 2)), detail.mean(axis=(1, 2))], axis=1) + 0.5)
    levels = np.column_stack([contrasts, luma.mean(axis=(1, 2)) / 64])

    steps = [_unexplained_by_motion(luma), np.log(np.clip(times[here] - times[previous], 0.02, 1))]
    spans, comebacks = [], []
    for descriptor, noise, mixes_linearly in _descriptors(sketches):
        squares = _squared_distances(descriptor) + noise**2
        steps.append(np.log(squares[previous, here]))
        spans.append(np.log(squares[before, after]))
        comebacks.append(np.log(squares[previous, near(_HALF_SPANS[:4] - 1)]))
        comebacks.append(np.log(squares[before[:, :4], here]))
        if mixes_linearly:
            spans.append(_straightness(squares, before, here, near(_HALF_SPANS)))
            steps.append(_straightness(squares, previous, here, near(np.array([1]))))
    spans.append((2 * contrasts[here] - contrasts[before] - contrasts[after]).reshape(len(times), -1))

    around = [
        np.hstack(steps)[near(_STEP_OFFSETS)],
        np.hstack(spans)[near(_SPAN_OFFSETS)],
        np.hstack(comebacks),
        levels,
        levels[near(_LEVEL_OFFSETS)] - levels[here],
    ]
    return np.hstack([part.reshape(len(times), -1) for part in around], dtype=np.float32)


def _descriptors(sketches: Floats) -> list[tuple[Floats, float, bool]]:
    """Each with the distance that is only noise, and whether mixing two pictures mixes their descriptors."""
    count = len(sketches)
    y, u, v, _ = sketches.reshape(count, 4, -1).transpose(1, 0, 2)
    luma = sketches[:, 0]
    edges = np.hstack([np.diff(luma, axis=axis).reshape(count, -1) for axis in (1, 2)])
    brightness = y.astype(np.intp)
    colours = (brightness // 32 * 7 + _CHROMA_BINS[u.astype(np.intp)]) * 7 + _CHROMA_BINS[v.astype(np.intp)]
    return [
        (y - 128, 8.0, True),
        (np.hstack([u, v]) - 128, 8.0, True),
        (edges, 12.0, True),
        (_unit(y - y.mean(axis=1, keepdims=True), 30.0), 0.02, False),
        (_unit(edges / (np.abs(edges) + 4), 2.0), 0.05, False),
        (_root_histograms(colours, 8 * 7 * 7), 0.05, False),
        (_root_histograms(_TILES * 8 + brightness // 32, 9 * 8), 0.05, False),
    ]


def _unit(vectors: Floats, noise: float) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + noise), np.float32)


def _root_histograms(bins: NDArray[np.intp], size: int) -> Floats:
    counts = np.bincount((bins + size * np.arange(len(bins))[:, None]).ravel(), minlength=size * len(bins))
    return np.asarray(np.sqrt(counts.reshape(-1, size) / bins.shape[1], dtype=np.float32))


def _squared_distances(vectors: Floats) -> Floats:
    products = vectors @ vectors.T
    lengths = products.diagonal()
    return np.asarray(np.maximum(lengths[:, None] + lengths - 2 * products, 0), np.float32)


def _straightness(squares: Floats, first: NDArray[np.intp], middle: NDArray[np.intp], last: NDArray[np.intp]) -> Floats:
    """The cosine between the change up to the middle frame and the change after it: 1 in a dissolve."""
    there, onwards = squares[first, middle], squares[middle, last]
    return np.asarray((squares[first, last] - there - onwards) / (2 * np.sqrt(there * onwards)), np.float32)


def _unexplained_by_motion(luma: Floats) -> Floats:
    """How far the blocks of each frame are from their best matches in the one before: the mean, and the lower third."""
    padded = np.pad(luma, ((1, 0), (_MAX_SHIFT,) * 2, (_MAX_SHIFT,) * 2), mode="edge")[:-1]
    # With frames along the last axis, every sum below runs over whole rows of memory.
    previous, current = (np.ascontiguousarray(each.transpose(1, 2, 0), np.int16) for each in (padded, luma))
    errors = [
        np.abs(current - previous[down : down + ROWS, across : across + COLUMNS])
        .reshape(3, ROWS // 3, 4, COLUMNS // 4, -1)
        .sum(axis=(1, 3), dtype=np.int16)
        for down, across in np.ndindex(2 * _MAX_SHIFT + 1, 2 * _MAX_SHIFT + 1)
    ]
    blocks = np.sort(np.min(errors, axis=0).reshape(12, -1), axis=0) / (ROWS * COLUMNS / 12)
    return np.asarray(np.log(np.stack([blocks.mean(axis=0), blocks[:4].mean(axis=0)], axis=1) + 0.3), np.float32)
