"""Synthetic points, and ways to compare searches."""

import numpy as np

from vidann.core.neighbours import NOBODY, LeaveOut
from vidann.index import Points

SHOTS_A_VIDEO = 5


def clustered(count, width=32, seed=0):
    """Vectors around 300 centres that are the same for every seed, with most variance in few directions."""
    spread = np.arange(1, width + 1) ** -0.7
    centres = np.random.default_rng(99).standard_normal((300, width))
    rng = np.random.default_rng(seed)
    vectors = centres[rng.integers(len(centres), size=count)] + 0.6 * rng.standard_normal((count, width))
    return (3 + vectors * spread).astype(np.float32)


def as_points(vectors, groups=None):
    videos, shots = np.divmod(np.arange(len(vectors)), SHOTS_A_VIDEO)
    spans = np.column_stack([shots, shots + 1]).astype(np.float32)
    groups = videos // 2 if groups is None else groups
    return Points(np.asarray(vectors, np.float32), videos.astype(np.int32), groups.astype(np.int64), spans)


def leaving_out(count, videos=NOBODY, groups=NOBODY, hidden=()):
    return LeaveOut(np.full(count, videos, np.int32), np.full(count, groups, np.int64), np.array(hidden, np.int32))


def rows_of(found):
    """Each neighbour's position in `as_points`; negative in places left over."""
    return found.videos * SHOTS_A_VIDEO + found.spans[..., 0].astype(int)


def recall(found, truth):
    return (rows_of(found)[:, :, None] == rows_of(truth)[:, None, :]).any(axis=1).mean()


def assert_same(found, expected):
    np.testing.assert_array_equal(found.videos, expected.videos)
    np.testing.assert_array_equal(found.spans, expected.spans)
    np.testing.assert_array_equal(found.distances, expected.distances)
