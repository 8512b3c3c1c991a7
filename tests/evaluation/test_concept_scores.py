import numpy as np
import pytest

from vidann.evaluation.concepts import Measures, score_concept
from vidann.metrics.inferred import NOT_POOLED, UNJUDGED


def test_repeated_shots_flatter_a_detector():
    relevance, repeated = np.array([1, 0, UNJUDGED, 1, NOT_POOLED]), np.array([True, False, False, False, False])
    score = score_concept(list("abcde"), np.array([0.9, 0.8, 0.7, 0.6, 0.5]), relevance, repeated)
    assert (score.all.shots, score.all.relevant, score.all.judged, score.all.unjudged) == (5, 2, 3, 1)
    assert (score.repeated_share, score.relevant_repeated_share) == (0.2, 0.5)
    assert (score.all.average_precision, score.all.inferred_average_precision) == pytest.approx((0.75, 0.8125))
    assert score.fresh.average_precision == pytest.approx(1 / 3)


def test_with_no_relevant_shot_there_is_no_measure():
    score = score_concept(["a", "b"], np.array([1, 0]), np.array([1, 0]), np.array([True, False]))
    assert score.fresh == Measures(1, 0, 1, 0, None, None, None)
    assert score_concept([], np.zeros(0), np.zeros(0, int), np.zeros(0, bool)).all.average_precision is None


def test_chance_is_what_random_orders_score():
    random = np.random.default_rng(0)
    ids, relevance = list(map(str, range(300))), np.repeat([1, 0, UNJUDGED, NOT_POOLED], [30, 70, 100, 100])
    scores = [score_concept(ids, random.random(300), relevance, np.zeros(300, bool)).all for _ in range(500)]
    assert np.mean([score.inferred_average_precision for score in scores]) == pytest.approx(scores[0].chance, rel=0.1)
