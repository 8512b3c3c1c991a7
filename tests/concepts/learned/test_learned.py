"""On synthetic rows: each concept is a direction in noise."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge as ExactRidge
from sklearn.metrics import average_precision_score, roc_auc_score

from vidann.concepts.interface import LACKS, SHOWS, UNKNOWN, Example, Footage, Training
from vidann.concepts.learned import lessons, link
from vidann.concepts.learned.detectors import LinearDetectors
from vidann.concepts.learned.fitting import fit
from vidann.concepts.learned.lessons import Lessons
from vidann.concepts.learned.ridge import Ridge
from vidann.concepts.runs import RUNS
from vidann.core.features import Rows
from vidann.models.pictures.views import unit
from vidann.storage import codec

WIDTH, CONCEPTS, NOTHING = 96, ("boat", "dog", "fire", "snow"), -1
DIRECTIONS = np.eye(len(CONCEPTS), WIDTH, dtype=np.float32)


def video(random, subjects, strength=3.5):
    """A shot of one row for each subject."""
    count = len(subjects)
    vectors = random.normal(size=(count, WIDTH)) + 1 + strength * shown(subjects) @ DIRECTIONS
    spans = np.stack([np.arange(count), np.arange(count) + 1], axis=1) * 3.0
    rows = Rows(np.arange(count, dtype=np.int32), spans.astype(np.float32), unit(vectors.astype(np.float32)))
    number = int(random.integers(2**62))
    return Footage(number, number, spans, rows)


def shown(subjects):
    return np.array(subjects)[:, None] == np.arange(len(CONCEPTS))


def tagged(footage, concept):
    return Example(footage, shown([concept] * len(footage.shots)).astype(np.int8))


def library(each=10, junk=0, names=None, seed=0, strength=3.5):
    random = np.random.default_rng(seed)
    subjects = [NOTHING, *range(len(CONCEPTS))] * each
    examples = [tagged(video(random, [subject] + [NOTHING] * junk, strength), subject) for subject in subjects]
    return Training(CONCEPTS, examples, weak=True, name_vectors=names)


def tried(detectors, others=100, strength=3.5):
    random = np.random.default_rng(99)
    subjects = [*range(len(CONCEPTS))] * 40 + [NOTHING] * others
    return shown(subjects), np.concatenate(detectors.score([video(random, [one], strength) for one in subjects]))


def precision(detectors, average="macro"):
    return average_precision_score(*tried(detectors), average=average)


def test_held_out_predictions_are_those_of_a_ridge_fitted_without_the_fold():
    table = Lessons.read(library(junk=2))
    ridge = Ridge(table)
    targets = np.random.default_rng(0).random((len(table.vectors), 2), np.float32)
    coefficients, held_out = ridge.fit(targets)

    def exact(kept):
        weights, some = table.weights[kept], targets[kept]
        model = ExactRidge(ridge.variance, fit_intercept=False)
        return model.fit(ridge.centred[kept], some - weights @ some / weights.sum(), weights)

    np.testing.assert_allclose(coefficients, exact(table.folds >= 0).coef_.T, atol=1e-4)
    for fold in np.unique(table.folds):
        own = table.folds == fold
        np.testing.assert_allclose(held_out[own], exact(~own).predict(ridge.centred[own]), atol=1e-4)


def test_a_group_is_held_out_whole():
    training = library()
    examples = [replace(one, footage=replace(one.footage, group=n % 5)) for n, one in enumerate(training.examples)]
    table = Lessons.read(replace(training, examples=examples))
    assert [np.unique(table.folds[table.labels[:, n] == SHOWS]).size for n in range(4)] == [1] * 4
    assert not table.testable().any()
    assert precision(fit(replace(training, examples=examples))) > 0.6


def test_a_library_of_one_group_is_learnt_from():
    training = library()
    examples = [replace(one, footage=replace(one.footage, group=7)) for one in training.examples]
    assert Lessons.read(replace(training, examples=examples)).testable().all()
    assert precision(fit(replace(training, examples=examples))) > 0.6


def test_junk_shots_lose_their_weight():
    training = library(each=40, junk=5)
    weighted = fit(training)
    assert precision(weighted) > precision(fit(training, rounds=1)) + 0.05
    dogs = [one.footage for one in training.examples if one.labels[0, 1] == SHOWS]
    assert roc_auc_score([1, 0, 0, 0, 0, 0] * len(dogs), np.concatenate(weighted.score(dogs))[:, 1]) > 0.95


def test_videos_that_show_a_concept_without_matching_are_allowed_for(monkeypatch):
    training, random = library(each=25, strength=6), np.random.default_rng(1)
    untagged = [tagged(video(random, [subject], 6), NOTHING) for subject in [0, 1, 2, 3] * 35]
    training = replace(training, examples=[*training.examples, *untagged])
    truth, scores = tried(fit(training), strength=6)
    monkeypatch.setattr(link, "_MOST_MISSED", 0)
    assert scores[truth].mean() > 2 * tried(fit(training), strength=6)[1][truth].mean()
    assert np.mean(scores[~truth] > 0.5) < 0.01


def test_a_good_name_helps_and_a_meaningless_one_beside_it_does_no_harm():
    names = DIRECTIONS.copy()
    names[2:] = np.eye(WIDTH)[[50, 60]]
    named, unnamed = ([precision(fit(library(names=given, seed=n)), None) for n in range(4)] for given in (names, None))
    gains = np.mean(named, axis=0) - np.mean(unnamed, axis=0)
    assert gains[:2].min() > 0.05
    assert gains[2:].min() > -0.04


def test_a_name_that_points_the_wrong_way_is_ignored():
    assert precision(fit(library(names=-DIRECTIONS))) > precision(fit(library())) - 0.02


def test_scores_are_chances_where_concepts_are_rare():
    truth, scores = tried(fit(library(each=60)), others=1840)
    assert 0.5 < scores.sum() / truth.sum() < 2
    assert truth[scores > 0.5].mean() > 0.5
    assert truth[scores > 0.9].mean() > 0.8
    assert np.mean(scores[truth] > 0.5) > 0.5


def test_tags_that_have_nothing_to_do_with_the_pictures_give_no_hits():
    assert tried(fit(library(each=20, strength=0)), strength=0)[1].max() < 0.5


@pytest.mark.parametrize("seed", range(5))
def test_three_videos_of_each_kind_are_enough(seed):
    random = np.random.default_rng(seed)
    examples = [tagged(video(random, [subject], 8), subject) for subject in [0, NOTHING] * 3]
    training = Training(CONCEPTS[:1], [replace(one, labels=one.labels[:, :1]) for one in examples], weak=True)
    truth, scores = tried(fit(training), strength=8)
    assert roc_auc_score(truth[:, 0], scores[:, 0]) > 0.95


def test_judged_shots_teach_and_unjudged_ones_do_not_count_against():
    random, examples = np.random.default_rng(0), []
    for _ in range(60):
        subjects = random.integers(NOTHING, len(CONCEPTS), 8)
        labels = np.where(random.random((8, len(CONCEPTS))) < 0.7, UNKNOWN, shown(subjects)).astype(np.int8)
        examples.append(Example(video(random, subjects), labels))
    truth, scores = tried(RUNS["learned-shots"].train(Training(CONCEPTS, examples, weak=False)))
    assert average_precision_score(truth, scores) > 0.85
    assert np.mean(scores[truth] > 0.5) > 0.4


def test_thinning_a_long_video_keeps_its_one_shot_that_shows_a_concept(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_ROWS", 10)
    labels = np.full((500, 1), LACKS, np.int8)
    labels[123] = SHOWS
    footage = video(np.random.default_rng(0), [NOTHING] * 500)
    table = Lessons.read(Training(["boat"], [Example(footage, labels)], weak=False))
    assert len(table.vectors) <= 10
    np.testing.assert_allclose(table.vectors[table.labels[:, 0] == SHOWS], footage.rows.vectors[[123]], atol=1e-6)


def test_neither_order_nor_keys_matter():
    training = library(junk=2, names=DIRECTIONS)
    turned = [replace(one, footage=replace(one.footage, key=n)) for n, one in enumerate(training.examples[::-1])]
    np.testing.assert_equal(fit(training).to_arrays(), fit(replace(training, examples=turned)).to_arrays())


def test_stored_detectors_score_alike_whatever_is_in_the_batch():
    training = library(junk=2)
    detectors, footage = RUNS["learned"].train(training), [one.footage for one in training.examples]
    loaded = RUNS["learned"].load(codec.decode(codec.encode(detectors.to_arrays())))
    np.testing.assert_allclose(loaded.score(footage[3:4])[0], detectors.score(footage)[3], rtol=1e-5)


def test_a_shot_with_no_row_follows_its_neighbours_but_is_never_a_hit():
    footage = video(np.random.default_rng(0), [1] * 12, strength=12)
    gapped = replace(footage, rows=footage.rows.thinned(2))
    (scores,) = fit(library()).score([gapped])
    assert scores[[0, -1], 1].min() > 0.9
    assert 0.2 < scores[1:-1, 1].min() <= scores[1:-1, 1].max() < 0.5
    assert scores[:, 0].max() < 0.1


def test_a_cutaway_takes_nothing_from_the_shots_around_it():
    (scores,) = fit(library(each=30)).score([video(np.random.default_rng(0), [1, 1, 2, 1, 1], strength=8)])
    assert (scores > 0.5).tolist() == shown([1, 1, 2, 1, 1]).tolist()


def test_blank_videos_score_nothing_and_teach_nothing():
    training = library()
    blank = Footage(1, 1, np.array([[0.0, 2], [2, 4]]), Rows.none())
    detectors = fit(replace(training, examples=[*training.examples, tagged(blank, 0)]))
    np.testing.assert_equal(detectors.to_arrays(), fit(training).to_arrays())
    assert detectors.score([blank])[0].tolist() == [[0] * 4] * 2
    assert not tried(fit(replace(training, examples=[tagged(blank, 0)])))[1].any()


def test_a_library_of_copies_gives_finite_scores():
    footage = video(np.random.default_rng(0), [0])
    examples = [tagged(replace(footage, group=n), n % 4) for n in range(12)]
    detectors = fit(Training(CONCEPTS, examples, weak=True, name_vectors=DIRECTIONS))
    assert np.isfinite(tried(detectors)[1]).all()
    assert detectors.score([footage])[0].max() < 0.5


def test_concepts_that_come_together_are_not_rivals():
    training = library()
    examples = [replace(one, labels=one.labels[:, [0, 0, 2, 3]]) for one in training.examples]
    assert fit(replace(training, examples=examples)).rivals[:2].tolist() == [[0, 0, 1, 1]] * 2


def test_a_shot_that_surely_shows_two_rivals_is_a_hit_for_both_and_a_faint_likeness_gives_way():
    sure, rivals = np.eye(WIDTH, 2, dtype=np.float32) * 10, 1 - np.eye(2, dtype=np.float32)
    detectors = LinearDetectors(np.zeros(WIDTH, np.float32), sure, np.zeros(2, np.float32), rivals, np.array([0.5]))
    footage = video(np.random.default_rng(0), [0])
    both, one = (
        detectors.score([replace(footage, rows=replace(footage.rows, vectors=np.array([mix]) @ DIRECTIONS[:2]))])[0][0]
        for mix in ([1, 1], [1, 0.1])
    )
    assert both.min() > 0.9
    assert one[0] > 0.9 > 0.1 > one[1]


def test_a_poor_detector_does_not_blame_the_tags_for_its_mistakes():
    training, random = library(each=40, strength=1.2), np.random.default_rng(1)
    others = [tagged(video(random, [NOTHING]), NOTHING) for _ in range(1800)]
    truth, scores = tried(fit(replace(training, examples=[*training.examples, *others])), others=1840, strength=1.2)
    assert scores.sum() < 1.6 * truth.sum()


def test_a_concept_that_is_rare_in_the_library_needs_more_evidence_for_a_hit():
    training = library(each=30)
    shares = np.array([0.0005, 0.0005, 0.5, 0.5], np.float32)
    usual, told = fit(training), fit(replace(training, library_shares=shares))
    assert (told.biases[:2] < usual.biases[:2] - 3).all()
    np.testing.assert_allclose(told.biases[2:], usual.biases[2:], atol=1e-4)
