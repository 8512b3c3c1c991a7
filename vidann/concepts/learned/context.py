"""A row is judged together with the rows near it that look like it: other views of the scene, but not a cutaway."""

import numpy as np
from scipy.sparse import csr_array

from vidann.core.arrays import Floats, Ints
from vidann.models.pictures.views import unit

# On either side. It is some seconds early in a video, and a minute or two late in a long one.
_REACH_ROWS = 4


def context(centred: Floats, videos: Ints) -> csr_array:
    """(rows, rows): `context @ scores` averages each row with its video's near rows, each weighted by its likeness."""
    directions, count = unit(centred), len(centred)
    places = np.arange(count)[:, None] + np.arange(-_REACH_ROWS, _REACH_ROWS + 1)
    likeness = np.zeros(places.shape, np.float32)
    likeness[:, _REACH_ROWS] = 1
    for step in range(1, _REACH_ROWS + 1):
        cosines = np.einsum("ij,ij->i", directions[:-step], directions[step:])
        alike = np.maximum(cosines, 0) * (videos[:-step] == videos[step:])
        likeness[:-step, _REACH_ROWS + step] = likeness[step:, _REACH_ROWS - step] = alike
    likeness /= likeness.sum(axis=1, keepdims=True)
    edges = np.arange(count + 1) * places.shape[1]
    return csr_array((likeness.ravel(), places.clip(0, count - 1).ravel(), edges), shape=(count, count))
