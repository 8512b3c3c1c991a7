import numpy as np
import pytest

from vidann.index.products import Products


@pytest.mark.parametrize(("rows", "queries", "width"), [(1, 1, 1), (65, 7, 30), (2500, 8, 101)])
def test_each_product_is_close_however_long_the_other_rows_are(rows, queries, width):
    rng = np.random.default_rng(0)
    table, vectors = (
        (rng.standard_normal((count, width)) * 10 ** rng.uniform(-4, 4, (count, 1))).astype(np.float32)
        for count in (rows, queries)
    )
    table[1:2], vectors[1:2] = 0, 0
    errors = abs(Products.of(table).with_each(vectors) - vectors @ table.T)
    lengths = np.outer(np.linalg.norm(vectors, axis=1), np.linalg.norm(table, axis=1))
    assert (errors <= 0.01 * lengths).all()
