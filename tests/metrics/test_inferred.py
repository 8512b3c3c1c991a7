import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from vidann.metrics.inferred import NOT_POOLED, UNJUDGED, precisions, topic_precisions, trec_order
from vidann.sources import Files, SourceOptions, SourceReport
from vidann.sources.trec import read_qrels, read_run


def test_gives_the_values_of_trec_eval(real_data):
    reading = SourceOptions(), Files(), SourceReport()
    qrels = read_qrels(str(real_data / "infap" / "qrels.rel_level"), *reading)
    run = read_run(str(real_data / "infap" / "results.test"), *reading)
    values = [topic_precisions(run[topic], qrels[topic], level=2).inferred for topic in sorted(run)]
    assert np.round([*values, np.mean(values)], 4).tolist() == [0.0003, 0.4175, 0.1200, 0.1792]


def test_a_worked_example():
    # The hit at rank 5 has three pooled shots above it, of which half of those judged are relevant.
    found = precisions(np.array([1, UNJUDGED, 0, NOT_POOLED, 1]), relevant=3)
    assert found == pytest.approx(((1 + 2 / 5) / 3, (1 + 2.5 / 5) / 3))
    assert precisions(np.array([0, 1]), relevant=0, level=2) == (0, 0)


def test_ties_in_single_precision_go_to_the_greater_id():
    assert trec_order(["b", "a", "c", "B"], [1, 1 + 1e-12, 0, 1]).tolist() == [0, 1, 3, 2]


@given(st.lists(st.booleans(), min_size=1).filter(any))
def test_with_everything_judged_both_are_average_precision(truth):
    true = average_precision_score(truth, -np.arange(len(truth)))
    assert precisions(np.array(truth, int), sum(truth)) == pytest.approx((true, true), abs=1e-4)


@given(st.integers(0, 1000), st.floats(0.5, 2.5), st.floats(0.2, 0.6))
def test_a_sample_gives_the_true_value_where_plain_average_precision_does_not(seed, skill, share):
    random = np.random.default_rng(seed)
    truth = (random.random(3000) < 0.1).astype(int)
    truth = truth[np.argsort(-truth * skill - random.normal(size=3000))]
    samples = np.where(random.random((40, 3000)) < share, truth, UNJUDGED)
    plain, inferred = np.mean([precisions(sample, (sample == 1).sum()) for sample in samples], axis=0)
    true = precisions(truth, truth.sum()).average
    assert inferred == pytest.approx(true, abs=0.03)
    assert plain < 0.75 * true
