import numpy as np
import pytest
from scipy.sparse import csr_array

from vidann.metrics.skill import skills


def test_perfect_lists_score_one_and_shuffled_ones_nothing_although_a_tag_is_everywhere():
    random = np.random.default_rng(0)
    truth = np.column_stack([np.eye(4)[random.integers(4, size=500)], np.ones(500)])
    scores = truth + 0.1 * random.random(truth.shape)
    assert skills(csr_array(scores), csr_array(truth)).mean() == pytest.approx(1)
    assert skills(csr_array(random.permutation(scores)), csr_array(truth)).mean() == pytest.approx(0, abs=0.1)


def test_a_video_with_no_tag_or_no_list_is_not_measured():
    truth, scores = np.eye(4), np.eye(4)
    truth[0] = scores[1] = 0
    assert np.isnan(skills(csr_array(scores), csr_array(truth))).tolist() == [True, True, False, False]
