import numpy as np

from tests.concepts.paper.histograms import training, video
from vidann.concepts.interface import SHOWS, UNKNOWN, Example, Training
from vidann.concepts.paper import pool


def test_a_keyframe_has_its_own_shots_label_and_unjudged_shots_are_dropped():
    footage = video(1, 0, shots=3)
    found = pool.gather(Training(["a"], [Example(footage, np.array([[1], [UNKNOWN], [0]], np.int8))], weak=False))
    order = np.argsort(found.keyframes.times)
    assert found.labels[order, 0].tolist() == [1, 1, 0, 0]
    np.testing.assert_array_equal(found.keyframes.words[order], footage.keyframes.words[[0, 1, 4, 5]])


def test_a_long_video_does_not_drown_the_others():
    found = pool.gather(training(6, shots=200))
    assert np.bincount(found.groups).tolist() == [pool.PER_VIDEO] * 6
    assert len(set(found.groups[:6])) == 6


def test_a_full_pool_keeps_the_few_shots_of_a_rare_concept(monkeypatch):
    monkeypatch.setattr(pool, "MOST_KEYFRAMES", 50)
    given = training(20, shots=100)
    for example in given.examples:
        example.labels[:, 1] = 0
    for example in given.examples[:3]:
        example.labels[77, 1] = SHOWS
    found = pool.gather(given)
    assert len(found.labels) == 50
    assert (found.labels[:, 1] == SHOWS).sum() == 6
