import numpy as np
import pytest

from tests.search.stock import random_rows
from vidann.features.summaries import hubness, pooled, rotated, summarise, unit
from vidann.search.scan import Probe, Summaries


def videos_of(random, width, count=200):
    """Rows round a subject of each video's own, with one dimension far larger than the rest, as encoders have."""
    common = np.eye(width)[0]
    return [
        unit(common + random_rows(random, 1, width) + 0.5 * random_rows(random, random.integers(1, 40), width))
        for _ in range(count)
    ]


@pytest.mark.parametrize("width", [100, 384, 768])
def test_rotation_keeps_dot_products(width):
    rows = random_rows(np.random.default_rng(0), 10, width)
    assert np.allclose(rotated(rows) @ rotated(rows).T, rows @ rows.T, atol=1e-5)


@pytest.mark.parametrize("width", [100, 384, 768])
@pytest.mark.parametrize("whole", [True, False])
def test_estimates_lie_near_the_exact_scores(width, whole):
    random = np.random.default_rng(width)
    videos = videos_of(random, width)
    block = Summaries.of({key: summarise(rows, None) for key, rows in enumerate(videos)})
    for query in (random_rows(random, 1, width)[0], videos[0][0]):
        exact = np.array([pooled(rows, query) if whole else (rows @ query).max() for rows in videos])
        errors = block.estimates(Probe.of(query), whole=whole) - exact
        assert np.sqrt(np.mean(errors**2)) < 0.3 / np.sqrt(width)


def test_a_video_of_one_row_or_of_zeros_is_estimated_without_fault():
    row = random_rows(np.random.default_rng(0), 1)
    block = Summaries.of({1: summarise(row, None), 2: summarise(np.zeros((2, 100), np.float32), None)})
    assert block.estimates(Probe.of(row[0]), whole=True) == pytest.approx([1, 0], abs=0.01)


def test_blocks_can_be_cut_and_joined():
    videos = videos_of(np.random.default_rng(0), 100, 9)
    made = {key: summarise(rows, None) for key, rows in enumerate(videos)}
    spliced = Summaries.of(made).without([0, 4, 77]) + Summaries.of({4: made[4]})
    probe = Probe.of(videos[4][0])
    assert spliced.keys.tolist() == [1, 2, 3, 5, 6, 7, 8, 4]
    expected = Summaries.of(made).estimates(probe, whole=True)[spliced.keys]
    assert np.array_equal(spliced.estimates(probe, whole=True), expected)
    assert len(spliced.without(range(9)).estimates(probe, whole=True)) == 0


def test_a_video_that_matches_everything_is_a_hub():
    random = np.random.default_rng(0)
    bank = unit(np.eye(100)[0] + random_rows(random, 50))
    assert hubness(unit(bank.sum(axis=0, keepdims=True)), bank) > hubness(random_rows(random, 1), bank) + 0.2
