import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.concepts.paper.histograms import training, video
from vidann.concepts.interface import UNKNOWN, Example
from vidann.concepts.paper import detectors, load, train
from vidann.concepts.paper.pool import picked
from vidann.concepts.runs import RUNS
from vidann.core.errors import InputError, LibraryError, UsageError
from vidann.core.features import Rows

PAPER_RUNS = [name for name, run in RUNS.items() if run.needs_keyframes]
EVERYTHING = replace(RUNS["tv-sf"], models=tuple(detectors.MODELS))
UNSEEN = [video(1000 + key, key % 2) for key in range(10)]


def alone(model):
    return replace(EVERYTHING, models=(model,))


def assert_same(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name], name)


@pytest.fixture(scope="module")
def fused():
    return train(training(12), EVERYTHING)


@pytest.mark.parametrize("name", PAPER_RUNS)
def test_three_videos_of_each_kind_are_enough_for_every_run(name):
    run = RUNS[name]
    scores = run.load(run.train(training(6, weak=run.weak, boost=5)).to_arrays()).score(UNSEEN)
    assert all(own.shape == (2, 2) and own.dtype == np.float32 and 0 <= own.min() <= own.max() <= 1 for own in scores)
    first = np.array([own[:, 0].mean() for own in scores])
    assert first[::2].min() > first[1::2].max()


def test_neither_order_nor_keys_matter(fused):
    given = training(12)
    examples = [Example(replace(own.footage, key=-own.footage.key), own.labels) for own in given.examples[::-1]]
    assert_same(train(replace(given, examples=examples), EVERYTHING).to_arrays(), fused.to_arrays())


def test_a_score_does_not_depend_on_the_batch(fused, monkeypatch):
    together = fused.score(UNSEEN)
    monkeypatch.setattr(detectors, "BLOCK", 3)
    np.testing.assert_allclose([fused.score([own])[0] for own in UNSEEN], together, atol=1e-7)
    assert fused.score([]) == []


def test_a_shot_has_the_mean_of_its_keyframes_weighted_sums(fused):
    mixed = replace(fused, weights=np.array([[0.1, 0.2, 0.3, 0.4], [0.4, 0.3, 0.2, 0.1]]))
    parts = [model.score(UNSEEN[0].keyframes) for model in fused.models.values()]
    expected = sum(part * mixed.weights[:, place] for place, part in enumerate(parts)).reshape(2, 2, 2).mean(axis=1)
    np.testing.assert_allclose(mixed.score(UNSEEN[:1])[0], expected, atol=1e-6)


def test_blank_shots_and_videos_score_zero(fused):
    rows = Rows(np.zeros(1, np.int32), np.array([[0, 8]], np.float32), np.ones((1, 1), np.float32))
    keyframes = UNSEEN[0].keyframes
    fading = replace(UNSEEN[0], shots=np.array([[0, 8.0], [8, 9]]), rows=rows, keyframes=picked(keyframes, slice(2)))
    faded, blank = fused.score([fading, replace(UNSEEN[0], keyframes=picked(keyframes, slice(0)))])
    assert faded[0].all()
    assert not faded[1].any()
    np.testing.assert_array_equal(blank, np.zeros((2, 2)))


def test_stored_detectors_score_without_scikit_learn(fused, tmp_path):
    np.savez(tmp_path / "stored.npz", **fused.to_arrays())
    script = """
import sys, numpy as np
sys.modules["sklearn"] = None
from tests.concepts.paper.histograms import video
from vidann.concepts.paper import load
np.save(sys.argv[2], load(dict(np.load(sys.argv[1]))).score([video(1000, 0)])[0])
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "stored.npz", tmp_path / "scores.npy"], check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "scores.npy"), fused.score(UNSEEN[:1])[0])


@pytest.mark.parametrize("model", detectors.MODELS)
def test_unknown_labels_are_left_out_for_that_concept(model):
    given = training(12)
    unjudged = [Example(video(key, 0), np.array([[UNKNOWN, 1]] * 2, np.int8)) for key in range(50, 56)]
    before = train(given, alone(model)).score(UNSEEN)
    after = train(replace(given, examples=[*given.examples, *unjudged]), alone(model)).score(UNSEEN)
    change = np.abs(np.subtract(before, after)).max(axis=(0, 1))
    assert change[0] < 1e-5 < change[1]


def test_fusion_finds_the_feature_that_tells():
    fitted = train(training(30, telling=("motion",), boost=4), RUNS["tv-mf"])
    assert (fitted.weights[:, 2] > 0).all()
    first = np.array(fitted.score([video(key, key % 2, telling=("motion",), boost=4) for key in range(100, 120)]))
    assert first[::2, :, 0].min() > first[1::2, :, 0].max()


def test_fusion_weights_come_from_held_out_groups():
    # On its own training keyframes a nearest neighbour is always right, even on noise.
    fitted = train(training(30, telling=("words",), boost=0.7), RUNS["tv-mf"])
    assert (fitted.weights[:, 0] >= 0.6).all()


@pytest.mark.parametrize("trouble", ["one group", "identical keyframes", "no positives"])
def test_degenerate_training_still_gives_probabilities(trouble):
    given = training(6)
    spoil = {
        "one group": lambda own: Example(replace(own.footage, group=7), own.labels),
        "identical keyframes": lambda own: Example(replace(own.footage, keyframes=UNSEEN[0].keyframes), own.labels),
        "no positives": lambda own: Example(own.footage, np.zeros_like(own.labels)),
    }[trouble]
    fitted = train(replace(given, examples=[spoil(own) for own in given.examples]), EVERYTHING)
    scores = np.array(load(fitted.to_arrays()).score(UNSEEN))
    assert ((scores >= 0) & (scores <= 1)).all()
    assert scores.any() == (trouble != "no positives")


def test_mistakes_are_named(fused):
    with pytest.raises(UsageError, match="forest"):
        train(training(6), alone("forest"))
    with pytest.raises(InputError, match="nothing to learn"):
        train(training(0), EVERYTHING)
    with pytest.raises(LibraryError, match="1000 has no keyframes"):
        fused.score([replace(UNSEEN[0], keyframes=None)])
