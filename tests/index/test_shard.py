import numpy as np
import pytest

from tests.index.libraries import as_points, assert_same, clustered, leaving_out
from vidann.core.arrays import pack_json
from vidann.core.errors import LibraryError
from vidann.index import Root, Shard, bin_points, build_shard, build_shards, local_searcher


@pytest.fixture(scope="module")
def points():
    return as_points(clustered(20_000))


@pytest.fixture(scope="module")
def index(points):
    return build_shards(points, 3)


def mapped(arrays, folder):
    folder.mkdir()
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)
    return {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in arrays}


def test_a_shard_depends_on_neither_batches_nor_order(points, index):
    root, shards = index
    batches = np.split(np.random.default_rng(0).permutation(len(points)), [0, 1, 700, 9000])
    bins = [bin_points(root, points[rows]) for rows in batches]
    for number, shard in enumerate(shards):
        again = build_shard(root, number, (shares[number] for shares in bins if number in shares))
        np.testing.assert_equal(again.to_arrays(), shard.to_arrays())


def test_memory_mapped_arrays_are_searched_in_place(index, tmp_path):
    root, shards = index
    stored = [mapped(shard.to_arrays(), tmp_path / str(number)) for number, shard in enumerate(shards)]
    loaded = [Shard.from_arrays(arrays) for arrays in stored]
    searcher = local_searcher(Root.from_arrays(mapped(root.to_arrays(), tmp_path / "root")), loaded)

    question = clustered(50, seed=1), 20, leaving_out(50, hidden=[3])
    assert_same(searcher.search(*question), local_searcher(root, shards).search(*question))
    assert all(array is stored[0][name] for name, array in loaded[0].to_arrays().items())


def test_a_bin_given_to_the_wrong_shard_is_refused(points, index):
    with pytest.raises(LibraryError, match="another shard"):
        build_shard(index[0], 0, [bin_points(index[0], points)[1]])


def test_another_format_is_refused(index):
    with pytest.raises(LibraryError, match="format 99"):
        Root.from_arrays({**index[0].to_arrays(), "facts": pack_json({"format": 99})})
