import zlib

import numpy as np
import pytest

from vidann.features import tag_cache
from vidann.features.tag_cache import TagCache


def vectors_of(texts):
    return np.array([np.random.default_rng(zlib.crc32(text.encode())).random(4) for text in texts], np.float16)


@pytest.fixture
def embedded():
    return []


@pytest.fixture
def cache(tmp_path, embedded):
    def embed(texts):
        embedded.extend(texts)
        return vectors_of(texts)

    return TagCache(tmp_path / "tags", tmp_path / "none.npz", "see {}", 4, embed)


def test_each_tag_is_embedded_once(cache, embedded):
    assert np.array_equal(cache(["b", "a", "B"]), vectors_of(["see b", "see a", "see b"]))
    assert np.array_equal(cache(["{c}", "a", "ice-cream"]), vectors_of(["see {c}", "see a", "see ice cream"]))
    assert np.array_equal(cache(["ice cream", "b"]), vectors_of(["see ice cream", "see b"]))
    assert embedded == ["see b", "see a", "see {c}", "see ice cream"]


def test_new_tags_past_the_limit_wait_for_a_later_call(cache, monkeypatch):
    monkeypatch.setattr(tag_cache, "MAX_NEW_TAGS", 2)
    cache(["e"])
    assert cache(list("abcde")).any(axis=1).tolist() == [True, True, False, False, True]
    assert cache(list("abcde")).any(axis=1).all()


@pytest.mark.parametrize("tags", [[], ["寿司", "!!", "", "2024"]])
def test_what_the_tower_cannot_read_is_zero(cache, embedded, tags):
    assert np.array_equal(cache(tags), np.zeros((len(tags), 4)))
    assert not embedded


def test_damage_anywhere_never_gives_a_wrong_vector(cache):
    right = cache(["a", "b"])
    (path,) = cache.folder.iterdir()
    whole = path.read_bytes()
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]):
            for each in cache.folder.iterdir():
                each.unlink()
            path.write_bytes(damaged)
            assert np.array_equal(cache(["a", "b"]), right)


def test_nor_does_damage_to_the_header_of_a_large_file(cache):
    tags = [f"tag {number}" for number in range(2000)]
    right = cache(tags)
    (path,) = cache.folder.iterdir()
    path.write_bytes(path.read_bytes().replace(b"(2000, 4)", b"(2000, 1)"))
    assert np.array_equal(cache(tags), right)


def test_a_cache_that_cannot_be_written_still_answers(cache):
    cache.folder.touch()
    assert np.array_equal(cache(["a"]), vectors_of(["see a"]))
