"""The vectors by which a video is judged: the whole of it, each minute of it, and each row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vidann.core.arrays import Floats
from vidann.core.features import Rows
from vidann.text.sparse import summing

# A subject that lasts two minutes fills at least one stretch of this length.
STRETCH_SECONDS = 60
# A still picture, or a flash of a shot, counts as if it were this long.
_LEAST_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Views:
    vectors: Floats
    """Unit vectors: the whole video, then its stretches if it has more than one, then its rows."""
    overviews: int
    """How many come before the rows."""

    @classmethod
    def of(cls, rows: Rows) -> Self:
        vectors, weights = unit(rows.vectors), _weights(rows)
        overviews = [pooled(rows)[None]]
        seconds = float(rows.spans[-1, 1])
        if (count := round(seconds / STRETCH_SECONDS)) > 1:
            moments = np.maximum.accumulate(rows.spans.mean(axis=1))
            used, stretches = np.unique(np.minimum(moments * count // seconds, count - 1), return_inverse=True)
            overviews.append(unit(summing(stretches, len(used), weights) @ vectors))
        return cls(np.concatenate([*overviews, vectors]), sum(map(len, overviews)))


def pooled(rows: Rows) -> Floats:
    """One unit vector for a video."""
    return unit(_weights(rows) @ unit(rows.vectors))


def unit(vectors: Floats) -> Floats:
    """A vector of zeros stays as it is."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))
    return scaled


def _weights(rows: Rows) -> Floats:
    """A long row counts for more than a short one, though not so much that a title card drowns the rest."""
    weights: Floats = np.sqrt(np.maximum(rows.spans[:, 1] - rows.spans[:, 0], _LEAST_SECONDS))
    return weights
