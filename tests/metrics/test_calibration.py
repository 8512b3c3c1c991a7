import numpy as np
import pytest
from scipy.sparse import csr_array

from vidann.metrics.calibration import Reliability


def test_by_hand():
    reliability = Reliability.of(csr_array([[1, 0.25, 0], [0.9, 0, 0.25]]), csr_array([[1, 1, 0], [0, 1, 0]]))
    assert reliability.counts.tolist() == [0, 0, 2, 0, 0, 0, 0, 0, 0, 2]
    assert reliability.error == pytest.approx((0.9 + 0.5) / 4)
    assert Reliability.pooled([reliability] * 2).error == pytest.approx(reliability.error)


def test_true_chances_have_a_small_error_and_only_the_top_ten_count():
    random = np.random.default_rng(0)
    chances = random.random((2000, 15))
    truth = csr_array(random.random(chances.shape) < chances)
    assert Reliability.of(csr_array(chances), truth).counts.sum() == 20_000
    assert Reliability.of(csr_array(chances), truth).error < 0.01
    assert Reliability.of(csr_array(chances / 2), truth).error > 0.3
