from dataclasses import replace

import numpy as np
import pytest

from tests.index.libraries import as_points, assert_same, clustered, leaving_out, recall, rows_of
from vidann.core.errors import LibraryError
from vidann.core.neighbours import NOBODY
from vidann.index import ExactSearcher, ShardedSearcher, build_searcher, build_shards, local_searcher, searcher

QUERIES = clustered(200, seed=1)
NOTHING = leaving_out(len(QUERIES))


@pytest.fixture(scope="module")
def points():
    return as_points(clustered(40_000))


@pytest.fixture(scope="module")
def index(points):
    return build_shards(points, 4)


@pytest.mark.parametrize("k", [1, 20, 200])
def test_recall_while_searching_a_small_part(points, index, k):
    found = local_searcher(*index).search(QUERIES, k, NOTHING)

    assert recall(found, ExactSearcher(points).search(QUERIES, k, NOTHING)) > 0.93
    assert max(index[0].paths(k)) < index[0].tree.leaves / 5
    assert all(len(set(rows)) == k for rows in rows_of(found))
    assert (np.diff(found.distances) >= 0).all()
    assert found.coverage == 1


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_distances_are_in_the_encoders_units_despite_an_outlier(unit):
    vectors, queries = clustered(3000, 100) * unit, clustered(50, 100, seed=1) * unit
    vectors[0] *= 1e4
    found = build_searcher(as_points(vectors)).search(queries, 20, leaving_out(50))
    error = found.distances / np.square(vectors[rows_of(found)] - queries[:, None]).sum(axis=2) - 1
    assert np.abs(error).mean() < 0.01
    assert np.abs(error).max() < 0.06


def test_wide_vectors_are_narrowed():
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((384, 384)))[0].astype(np.float32)
    points, queries = as_points(clustered(12_000, 384) @ rotation), clustered(100, 384, seed=1) @ rotation
    root, shards = build_shards(points, 2)
    found = local_searcher(root, shards).search(queries, 20, leaving_out(100))

    assert root.projection.code(queries).values.shape == (100, 256)
    assert recall(found, ExactSearcher(points).search(queries, 20, leaving_out(100))) > 0.92
    true = np.square(points.vectors[rows_of(found)] - queries[:, None]).sum(axis=2)
    assert np.abs(found.distances / true - 1).mean() < 0.04
    alone = local_searcher(root, shards).search(queries[:1], 20, leaving_out(1))
    np.testing.assert_array_equal(alone.distances[0], found.distances[0])


@pytest.mark.parametrize("count", [500, 20_000])
def test_results_do_not_depend_on_the_shard_count(count):
    points = as_points(np.round(clustered(count, 8) * 3))  # many ties
    queries, leave_out = points.vectors[:300], leaving_out(300, points.videos[:300], points.groups[:300], [70, 71])
    expected = build_searcher(points, 1).search(queries, 30, leave_out)
    for shards in (3, 7):
        assert_same(build_searcher(points, shards).search(queries, 30, leave_out), expected)


def test_results_do_not_depend_on_the_batch(index, monkeypatch):
    together = local_searcher(*index).search(QUERIES, 20, NOTHING)
    monkeypatch.setattr(searcher, "BLOCK_ENTRIES", 1)
    assert_same(local_searcher(*index).search(QUERIES, 20, NOTHING), together)


@pytest.mark.parametrize("hidden_share", [0.2, 0.99])
def test_left_out_shots_use_up_no_places(points, index, hidden_share):
    hidden = np.flatnonzero(np.random.default_rng(0).random(8000) < hidden_share)
    own = points[::200]
    leave_out = leaving_out(200, own.videos, own.groups[::-1], hidden)

    found = local_searcher(*index).search(own.vectors, 20, leave_out)

    assert not np.isin(found.videos, [NOBODY, *hidden]).any()
    assert (found.videos != leave_out.videos[:, None]).all()
    assert (points.groups[rows_of(found)] != leave_out.groups[:, None]).all()
    assert recall(found, ExactSearcher(points).search(own.vectors, 20, leave_out)) > 0.92


@pytest.mark.parametrize("owned", [500, 5000])
def test_a_group_that_owns_all_the_nearest_points(points, owned):
    nearest = np.argsort(np.square(points.vectors - QUERIES[0]).sum(axis=1))
    groups = points.groups.copy()
    groups[nearest[:owned]] = 2**62
    points = replace(points, groups=groups)
    queries, leave_out = points.vectors[nearest[:100]], leaving_out(100, groups=2**62)

    found = build_searcher(points, 3).search(queries, 20, leave_out)

    assert recall(found, ExactSearcher(points).search(queries, 20, leave_out)) > 0.92


def test_a_missing_answer_lowers_coverage(index):
    root, shards = index

    def ask(requests):
        return {number: shards[number].answer(request) for number, request in requests.items() if number != 2}

    found = ShardedSearcher(root, ask).search(QUERIES, 20, NOTHING)
    silence = ShardedSearcher(root, lambda requests: {}).search(QUERIES, 20, NOTHING)

    assert found.coverage == 0.75
    assert 0.5 < recall(found, local_searcher(root, shards).search(QUERIES, 20, NOTHING)) < 1
    assert silence.coverage == 0
    assert (silence.videos == NOBODY).all()


def test_a_query_goes_only_to_its_nearest_shards(points):
    root, shards = build_shards(points, 16)
    sent = []

    def ask(requests):
        sent.extend(len(request["codes"]) for request in requests.values())
        return {number: shards[number].answer(request) for number, request in requests.items()}

    ShardedSearcher(root, ask).search(QUERIES, 20, NOTHING)
    assert 1 <= sum(sent) / len(QUERIES) < 8


@pytest.mark.parametrize("shards", [1, 5])
@pytest.mark.parametrize(
    "vectors",
    [np.ones((0, 6)), np.ones((1, 6)), np.eye(6)[:3], np.zeros((40, 6)), np.ones((5000, 6)), np.ones((15_000, 6))],
    ids=["none", "one", "three", "zeros", "identical", "identical in a tree"],
)
def test_degenerate_libraries(vectors, shards):
    points, queries = as_points(vectors), np.array([np.zeros(6), np.ones(6)], np.float32)
    found = build_searcher(points, shards).search(queries, 8, leaving_out(2, videos=[NOBODY, 0]))
    truth = ExactSearcher(points).search(queries, 8, leaving_out(2, videos=[NOBODY, 0]))

    np.testing.assert_array_equal(rows_of(found), rows_of(truth))
    np.testing.assert_allclose(found.distances, truth.distances, rtol=0.01)
    assert found.coverage == 1


def test_thousands_of_identical_vectors_among_others(points):
    vectors = points.vectors.copy()
    vectors[::4] = QUERIES[0]
    points = as_points(vectors)
    found = build_searcher(points, 4).search(QUERIES, 20, NOTHING)

    assert rows_of(found)[0].tolist() == list(range(0, 80, 4))
    assert (found.distances[0] == 0).all()
    assert recall(found, ExactSearcher(points).search(QUERIES, 20, NOTHING)) > 0.92


@pytest.mark.parametrize(("count", "width"), [(100, 32), (11_000, 260)])
def test_rows_that_are_not_finite_are_near_to_nothing(count, width):
    vectors = clustered(count, width)
    vectors[:3, 1] = np.nan, np.inf, -1e30
    found = build_searcher(as_points(vectors), 2).search(vectors[:5], count, leaving_out(5))

    assert (found.videos[:3] == NOBODY).all()
    assert sorted(rows_of(found)[4, :-3]) == list(range(3, count))
    assert (found.videos[4, -3:] == NOBODY).all()


def test_no_queries(index):
    assert local_searcher(*index).search(QUERIES[:0], 20, leaving_out(0)).spans.shape == (0, 20, 2)


def test_another_encoders_vectors_are_refused(index):
    with pytest.raises(LibraryError, match="32 dimensions"):
        local_searcher(*index).search(clustered(1, 31), 20, leaving_out(1))


def test_recall_on_real_vectors(real_data):
    vectors = np.load(real_data / "yt8m" / "features.npz")["visual"][:, :128].astype(np.float32)
    points, queries = as_points(vectors[300:]), vectors[:300]
    found = build_searcher(points, 4).search(queries, 20, leaving_out(300))
    assert recall(found, ExactSearcher(points).search(queries, 20, leaving_out(300))) > 0.93
