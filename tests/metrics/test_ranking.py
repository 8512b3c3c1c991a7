import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from vidann.metrics import ranking
from vidann.metrics.ranking import NO_TAG


@pytest.fixture(params=range(5))
def case(request):
    """Scores with many ties and gaps, and a truth in which one tag never occurs."""
    random = np.random.default_rng(request.param)
    truth = random.random((40, 15)) < 0.2
    truth[:, 3] = False
    scores = (random.random(truth.shape) * 0.7 + 0.3 * truth).round(1) * (random.random(truth.shape) < 0.4)
    return scores, truth


def plain_lists(scores, length):
    return [[tag for tag in sorted(range(len(row)), key=lambda tag: -row[tag]) if row[tag]][:length] for row in scores]


@pytest.mark.parametrize("length", [1, 5, 30])
def test_top_lists(case, length):
    lists, _ = ranking.top_lists(csr_array(case[0]), length)
    assert lists.tolist() == [own + [NO_TAG] * (length - len(own)) for own in plain_lists(case[0], length)]


def test_precision_counts_a_short_list_as_wrong(case):
    scores, truth = case
    expected = np.mean([truth[video, own].sum() / 5 for video, own in enumerate(plain_lists(scores, 5))])
    lists, _ = ranking.top_lists(csr_array(scores), 5)
    assert ranking.precision_at(lists, csr_array(truth), 5) == pytest.approx(expected)


def test_mean_average_precision_agrees_with_scikit_learn(case):
    scores, truth = case
    expected = average_precision_score(truth[:, truth.any(axis=0)], scores[:, truth.any(axis=0)])
    assert ranking.mean_average_precision(csr_array(scores), csr_array(truth)) == pytest.approx(expected)


def test_global_average_precision_agrees_with_scikit_learn(case):
    scores, truth = case
    cells = tuple(np.array([(video, tag) for video, own in enumerate(plain_lists(scores, 3)) for tag in own]).T)
    expected = average_precision_score(truth[cells], scores[cells]) * truth[cells].sum() / truth.sum()
    assert ranking.global_average_precision(csr_array(scores), csr_array(truth), 3) == pytest.approx(expected)


def test_tag_averaged_f1_agrees_with_scikit_learn(case):
    scores, truth = case
    listed = np.array([np.isin(np.arange(15), own) for own in plain_lists(scores, 5)])
    precision, recall, *_ = precision_recall_fscore_support(
        truth, listed, average="macro", labels=np.flatnonzero(truth.any(axis=0)), zero_division=0
    )
    lists, _ = ranking.top_lists(csr_array(scores), 5)
    expected = 2 * precision * recall / (precision + recall)
    assert ranking.tag_averaged_f1(lists, csr_array(truth)) == pytest.approx(expected)
