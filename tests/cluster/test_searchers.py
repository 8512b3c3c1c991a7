"""The contract of `Searchers`, on mapped shards and on two real shard nodes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import numpy as np
import pytest

from stack.services import Services, library_settings
from tests.cluster.sharding import QUERIES, QUICK, Index
from tests.index.libraries import clustered, leaving_out
from vidann import Library
from vidann.core.errors import LibraryError


@pytest.fixture(scope="module", params=["local", "nodes"])
def services(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("searchers")
    settings, names = {"home": folder / "home"}, []
    if request.param == "nodes":
        postgres, redis, minio = servers = [*map(request.getfixturevalue, ["postgres", "redis_server", "minio"])]
        for server in servers:
            server.start()
        name, names = f"test{uuid4().hex}", ["left", "right"]
        database, bucket = postgres.database(name), minio.bucket(name)
        settings = library_settings(folder / "home", database, redis.url(0), bucket.name, bucket.settings) | QUICK
    with Library(**settings) as library, Services(settings, folder) as started:
        for name in names:
            started.start("node", name)
        yield library.services


@pytest.fixture(scope="module")
def index(services):
    return Index(services, live=True)


@pytest.mark.parametrize("k", [0, 1, 20, 300])
def test_answers_are_those_of_the_index_as_it_was_built(index, k):
    index.check(k=k)


def test_left_out_videos_groups_and_hidden_videos_reach_the_shards(index):
    nearest = index.oracle.search(QUERIES, 3, leaving_out(len(QUERIES))).videos
    index.check(videos=nearest[:, 0], groups=nearest[:, 1] // 2, hidden=np.unique(nearest[:, 2]))


def test_a_search_that_must_widen_is_whole(index):
    index.check(hidden=np.arange(2390))


def test_empty_and_unusable_queries(index):
    index.check(queries=QUERIES[:0])
    index.check(queries=np.vstack([QUERIES[:2], np.full_like(QUERIES[:1], np.nan)]))


@pytest.mark.parametrize(("points", "shards"), [(0, 1), (3, 5)])
def test_empty_shards(services, points, shards):
    Index(services, points=points, shards=shards).check()


def test_an_unpublished_snapshot_is_searched_beside_the_live_one(services, index):
    other = Index(services, shards=3, seed=1)
    services.searchers.preload(other.snapshot)
    for each in (other, index, other):
        each.check()


def test_threads_get_their_own_answers(index):
    searcher = index.open()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: index.check(searcher, clustered(50 + seed, seed=seed)), range(12)))


def test_a_shard_that_refuses_a_request_raises_its_error_and_goes_on(index):
    searcher = index.open()
    with pytest.raises(LibraryError, match="does not fit this shard"):
        searcher._ask({0: refused_request(searcher)})
    index.check(searcher)


def refused_request(searcher):
    nobody = leaving_out(1)
    request = {"videos": nobody.videos, "groups": nobody.groups, "hidden": nobody.hidden, "k": np.array([1])}
    beyond_the_tree = np.array([[searcher.root.tree.leaves]], np.int32)
    return {**searcher.root.projection.code(QUERIES[:1]).to_arrays(), **request, "leaves": beyond_the_tree}


def test_check_passes_once_the_live_snapshot_is_loaded(services, index):
    services.searchers.preload(index.snapshot)
    assert services.searchers.check().startswith(("Mapped", "All 4 are loaded"))


def test_constructing_loads_nothing_numeric_and_needs_no_server():
    script = (
        "import sys, workers.node; from vidann.settings import Settings;"
        "workers.node.NodeSearchers(Settings(), None, None); print({'numpy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
