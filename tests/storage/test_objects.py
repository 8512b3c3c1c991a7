import time

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from vidann.storage import codec
from vidann.storage.objects import MissingObject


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
