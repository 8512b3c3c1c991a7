from dataclasses import replace

import numpy as np
import pytest

from tests.index.libraries import as_points, assert_same, clustered, leaving_out, recall
from vidann.core.errors import UsageError
from vidann.index import (
    ExactSearcher,
    bin_points,
    build_searcher,
    build_shard,
    build_shards,
    local_searcher,
    sample_size,
    train_root,
)
from vidann.index.scan import NOWHERE


def test_the_same_seed_gives_the_same_root():
    first, second = (train_root(clustered(12_000), 12_000, 3, seed=5).to_arrays() for _ in range(2))
    np.testing.assert_equal(first, second)


def test_shards_are_about_equally_full_and_hold_some_copies():
    sizes = np.array([len(shard) for shard in build_shards(as_points(clustered(60_000)), 5)[1]])
    assert sizes.max() < 1.15 * sizes.min()
    assert 1.2 < sizes.sum() / 60_000 < 1.5


def test_the_buffer_finds_more_along_the_same_paths():
    points, question = as_points(clustered(30_000)), (clustered(300, seed=1), 20, leaving_out(300))
    spilling = train_root(points.vectors, len(points), 1)
    spilling = replace(spilling, paths_needed=np.full_like(spilling.paths_needed, 3))
    plain = replace(spilling, tree=replace(spilling.tree, buffers=np.zeros_like(spilling.tree.buffers)))
    truth = ExactSearcher(points).search(*question)

    def measure(root):
        return recall(
            local_searcher(root, [build_shard(root, 0, bin_points(root, points).values())]).search(*question), truth
        )

    assert measure(spilling) > measure(plain) + 0.02


def test_a_node_that_would_copy_too_much_drops_its_buffer_and_takes_more_paths():
    """In a cloud with no structure nearly every point is near a boundary. On a plane few are."""
    rng = np.random.default_rng(0)
    cloud, plane = rng.standard_normal((15_200, 64), np.float32) + 3, np.zeros((45_200, 64), np.float32)
    plane[:, :2] = rng.uniform(-20, 20, (len(plane), 2))
    points = as_points(np.vstack([cloud[200:], plane[200:]]))
    searcher = build_searcher(points, 2)
    root = searcher.root

    copied, paths = [], []
    for region in (cloud, plane):
        codes = root.projection.code(region[:200])
        copied.append((root.tree.place(codes)[:, 1] != NOWHERE).sum())
        paths.append((root.route(codes, 20) != NOWHERE).sum(axis=1).mean())
    assert copied[0] == 0 < copied[1]
    assert paths[0] > 2 * paths[1]
    question = cloud[:200], 20, leaving_out(200)
    assert recall(searcher.search(*question), ExactSearcher(points).search(*question)) > 0.85


def test_recall_holds_for_new_videos_when_each_videos_shots_are_alike():
    rng = np.random.default_rng(0)
    videos = rng.standard_normal((2200, 48), np.float32)
    points = as_points(np.repeat(videos[200:], 30, axis=0) + 0.2 * rng.standard_normal((60_000, 48), np.float32))
    question = videos[:200], 20, leaving_out(200)
    assert recall(build_searcher(points).search(*question), ExactSearcher(points).search(*question)) > 0.92


def test_the_sample_is_all_of_a_small_library_and_a_little_of_a_large_one():
    assert [sample_size(total) for total in (0, 3, 10_000)] == [0, 3, 10_000]
    assert sample_size(36_000_000) < 1_500_000


def test_no_shards_is_refused():
    with pytest.raises(UsageError, match="0 shards"):
        train_root(clustered(10), 10, 0)


def test_a_query_in_the_middle_of_a_cluster_skips_far_leaves():
    points = as_points(clustered(30_000))
    root = train_root(points.vectors, len(points), 1)
    root = replace(root, paths_needed=np.full_like(root.paths_needed, 60))
    inside = clustered(200, seed=1)
    between = inside + 3 * np.random.default_rng(0).standard_normal(inside.shape, np.float32)
    few, many = ((root.route(root.projection.code(own), 20) != NOWHERE).sum(axis=1) for own in (inside, between))
    assert few.min() == root.sure_paths(20) <= few.mean() < 30
    assert (many == 60).all()
    question = inside, 20, leaving_out(200)
    found = local_searcher(root, [build_shard(root, 0, bin_points(root, points).values())]).search(*question)
    assert recall(found, ExactSearcher(points).search(*question)) > 0.98


def test_eighteen_shards_from_half_precision_are_equally_full_and_find_what_one_does():
    vectors, question = clustered(30_000).astype(np.float16), (clustered(100, seed=1), 20, leaving_out(100))
    root, shards = build_shards(replace(as_points(vectors), vectors=vectors), 18)
    assert max(map(len, shards)) < 1.3 * min(map(len, shards))
    assert_same(local_searcher(root, shards).search(*question), build_searcher(as_points(vectors)).search(*question))
