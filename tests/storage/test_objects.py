import os
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from tests.buckets import access_to, requests_made
from vidann.core.errors import Outage, Unavailable
from vidann.storage import codec
from vidann.storage.objects import FolderStore, MissingObject
from vidann.storage.s3_store import S3Store


def store_in(bucket, cache, suffix="", **access):
    return S3Store(f"s3://{bucket.name}{suffix}/my library", access_to(bucket, **access), cache)


@pytest.fixture(params=["folder", "minio", "seaweed"])
def store(request, tmp_path):
    if request.param == "folder":
        return FolderStore(tmp_path / "objects")
    server = request.getfixturevalue(request.param)
    server.start()
    return store_in(server.bucket(f"test-{uuid4().hex}"), tmp_path / "cache")


def test_an_object_comes_back_whole_in_ranges_and_as_a_file(store):
    store.put("snapshots/s/a", b"0123456789")
    assert store.get("snapshots/s/a") == store.path("snapshots/s/a").read_bytes() == b"0123456789"
    assert (store.get("snapshots/s/a", 2, 5), store.get("snapshots/s/a", 8)) == (b"234", b"89")


def test_listing_keeps_to_its_prefix_and_deleting_twice_is_harmless(store):
    for key in ("scratch/a/1", "scratch/a/2", "scratch/ab/1"):
        store.put(key, b"xyz")
    listed = sorted(store.list("scratch/a/"))
    assert [(stored.key, stored.size) for stored in listed] == [("scratch/a/1", 3), ("scratch/a/2", 3)]
    assert listed[0].written_at == pytest.approx(time.time(), abs=300)
    for _ in range(2):
        store.delete(stored.key for stored in listed)
    assert [stored.key for stored in store.list("scratch/")] == ["scratch/ab/1"]
    assert list(store.list("packs/")) == []


@pytest.mark.parametrize("read", ["get", "path"])
def test_a_missing_object_is_named(store, read):
    with pytest.raises(MissingObject, match="packs/none"):
        getattr(store, read)("packs/none")


def test_ranges_are_cut_as_slices_are(store):
    for key, data in (("packs/empty", b""), ("packs/some", b"01234")):
        store.prepare()
        store.put(key, data)
        assert store.path(key).read_bytes() == data
        for start, end in ((0, None), (0, 0), (2, 2), (3, 99), (5, None), (9, 12)):
            assert store.get(key, start, end) == data[start:end]


def test_a_deleted_or_rewritten_object_is_not_served_from_an_old_copy(store):
    for data in (b"old", b"new"):
        store.put("packs/a", data)
        assert (path := store.path("packs/a")).read_bytes() == data
    store.delete(["packs/a"])
    assert not path.exists()
    with pytest.raises(MissingObject):
        store.path("packs/a")


def test_the_cache_is_shared_heals_and_lets_idle_copies_go(bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("vidann.storage.s3_store.DOWNLOAD_BYTES", 4)
    store, data = store_in(bucket, tmp_path), b"0123456789"
    for key in ("packs/a", "packs/b"):
        store.put(key, data)
    with ThreadPoolExecutor(4) as threads:
        (path,) = set(threads.map(store.path, ["packs/a"] * 8))
    with requests_made() as made:
        assert store_in(bucket, tmp_path).path("packs/a") == path
    assert len(made) == 1
    path.write_bytes(b"0123456780")
    assert store.path("packs/a").read_bytes() == data
    os.utime(path, (0, 0))
    assert [store.path("packs/b")] == list(tmp_path.iterdir())


def test_a_missing_bucket_or_a_wrong_key_is_no_missing_object(any_bucket, tmp_path):
    absent, refused = store_in(any_bucket, tmp_path, "-new"), store_in(any_bucket, tmp_path, secret_key="hunter2")
    for read in ("get", "path"):
        with pytest.raises(Unavailable, match="bucket that does not exist"):
            getattr(absent, read)("packs/a")
        with pytest.raises(Outage, match="SignatureDoesNotMatch") as caught:
            getattr(refused, read)("packs/a")
        assert "hunter2" not in str(caught.value)
    absent.prepare()
    with requests_made() as made:
        absent.prepare()
    assert made == ["ListObjectsV2"]
    absent.create_bucket()
    absent.put("packs/a", b"x")


ARRAYS = npst.arrays(
    st.sampled_from(["f2", "f4", "f8", "i1", "i4", "i8", "u1", "u8", "?"]), npst.array_shapes(min_dims=0, min_side=0)
)


@given(st.dictionaries(st.text("ab.-", min_size=1), ARRAYS, max_size=4))
def test_arrays_are_read_as_safetensors_reads_them(arrays):
    data = codec.encode({name: array.T for name, array in arrays.items()})
    ours, theirs = codec.decode(data), safetensors.numpy.load(data)
    assert ours.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(ours[name], array.T, strict=True)
        np.testing.assert_array_equal(ours[name], theirs[name], strict=True)
