import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidann.core.errors import LibraryError
from vidann.index.coding import quantise
from vidann.index.scan import NOWHERE
from vidann.index.table import Table


@given(
    rows=st.integers(1, 2500),
    width=st.sampled_from([1, 3, 4, 33, 256]),
    k=st.integers(1, 250),
    levels=st.sampled_from([2, 3, 255]),
    seed=st.integers(0, 1000),
)
def test_scan_matches_integer_arithmetic(rows, width, k, levels, seed):
    """Few levels give many ties, and products at the limits of int8."""
    rng = np.random.default_rng(seed)
    points, queries = (quantise(rng.choice(np.linspace(-1, 1, levels), (count, width))) for count in (rows, 7))
    nodes = rng.integers(3, size=rows)
    table = Table.of(points, nodes)
    visits = np.where(rng.random((7, table.nodes)) < 0.7, np.arange(table.nodes), NOWHERE)

    found = table.nearest(queries, k, visits)

    dots = (queries.values.astype(int) @ points.values.astype(int).T).astype(np.float32)
    distances = np.maximum(
        queries.norms[:, None] + points.norms - 2 * queries.scales[:, None] * points.scales * dots, 0
    )
    for query, distance in enumerate(distances):
        met = np.flatnonzero(np.isin(nodes, visits[query]))
        best = met[np.argsort(distance[met], kind="stable")][:k]
        assert found.ids[query].tolist() == [*best, *[NOWHERE] * (k - len(best))]
        assert found.distances[query, : len(best)].tolist() == distance[best].tolist()
        assert found.visible[query] == len(met)


def test_the_same_holds_without_this_processors_instructions(tmp_path):
    portable = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    test = f"{__file__}::test_scan_matches_integer_arithmetic"
    run = subprocess.run([sys.executable, "-m", "pytest", "-q", test], env=os.environ | portable, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()


def test_repeated_rows_use_up_no_places():
    codes = quantise(np.repeat(np.arange(1, 41), 5)[:, None] * np.ones((1, 4)))
    rows = np.arange(200)
    table, _ = Table.pack([codes], np.zeros(200, int), 1, rows // 5, rows)
    assert table.nearest(codes[:1], 20).ids.tolist() == [list(range(20))]


@pytest.mark.parametrize(
    ("width", "k", "visits"), [(8, 1, [[0]]), (4, 0, [[0]]), (4, 1, [[1]]), (4, 1, [[-2]]), (4, 1, [[0], [0]])]
)
def test_a_request_that_does_not_fit_is_refused(width, k, visits):
    with pytest.raises(LibraryError, match="same snapshot"):
        Table.of(quantise(np.eye(4))).nearest(quantise(np.ones((1, width))), k, np.array(visits))
