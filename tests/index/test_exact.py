import numpy as np

from tests.index.libraries import as_points, leaving_out, rows_of
from vidann.index import ExactSearcher


def test_agrees_with_sorting_every_allowed_point():
    rng = np.random.default_rng(0)
    points = as_points(rng.integers(3, size=(60, 3)))
    query = np.array([[1, 0, 2]], np.float32)
    allowed = [row for row in range(60) if points.videos[row] not in (1, 8, 9) and points.groups[row] != 2]
    expected = sorted((float(np.square(points.vectors[row] - query).sum()), row) for row in allowed)[:12]

    found = ExactSearcher(points[rng.permutation(60)]).search(query, 12, leaving_out(1, 1, 2, [8, 9]))

    assert list(zip(found.distances[0], rows_of(found)[0], strict=True)) == expected
