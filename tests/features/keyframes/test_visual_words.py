import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.media.clips import scene
from vidann.features.keyframes import codebook, sift
from vidann.features.keyframes.codebook import Codebook, learn_codebook
from vidann.features.keyframes.picking import standard_size


def grey(seed, width=320, height=240):
    return cv2.cvtColor(standard_size(scene(seed, width, height)), cv2.COLOR_RGB2GRAY)


@pytest.mark.parametrize("size", [(320, 240), (108, 192), (900, 100)])
def test_descriptors_are_opencvs(size):
    picture = grey(1, *size)
    picture += np.random.default_rng(0).integers(8, size=picture.shape, dtype=np.uint8)  # so that no patch is flat
    points = [
        cv2.KeyPoint(float(column), float(row), cell / 1.5, 0)
        for cell in sift.CELL_PIXELS
        for rows, columns in [sift.grid(*picture.shape, cell)]
        for row in rows
        for column in columns
    ]
    found = sift.dense_sift(picture)
    assert 3500 <= len(found) <= 3700
    assert np.abs(found - cv2.SIFT.create().compute(picture, points)[1]).max() <= 1


def test_a_flat_patch_has_no_direction():
    assert not sift.dense_sift(np.full((240, 320), 201, np.uint8)).any()


def test_the_search_is_exact_even_for_the_largest_values():
    rng = np.random.default_rng(0)
    words, patches = (rng.choice([0, 1, 77, 254, 255], (count, 128)).astype(np.uint8) for count in (300, 500))
    book = Codebook(words)
    nearest = cdist(patches, book.words, "sqeuclidean").argmin(axis=1)
    assert np.array_equal(book.nearest(patches), nearest)
    assert np.array_equal(book.count(patches), np.bincount(nearest, minlength=300))
    assert np.array_equal(Codebook(book.words).words, book.words)


def test_learnt_words_fit_better_than_drawn_ones_whatever_the_order(monkeypatch):
    monkeypatch.setattr(codebook, "WORDS", 30)
    patches = np.random.default_rng(0).permutation(sift.dense_sift(grey(2)))
    learnt = learn_codebook(patches).words
    assert np.array_equal(learnt, learn_codebook(patches[::-1]).words)
    assert cdist(patches, learnt).min(axis=1).mean() < 0.9 * cdist(patches, patches[:30]).min(axis=1).mean()


@pytest.mark.parametrize("count", [0, 5])
def test_too_few_patches_still_give_a_whole_codebook(count):
    patches = sift.dense_sift(grey(3))
    assert learn_codebook(patches[:count]).count(patches).shape == (codebook.WORDS,)
