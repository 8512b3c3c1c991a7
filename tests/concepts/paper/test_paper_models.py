"""Each model beside an exact, slow version of it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from tests.concepts.paper.histograms import training, video
from vidann.concepts.interface import SHOWS, UNKNOWN
from vidann.concepts.paper import distances, maxent, svm
from vidann.concepts.paper.fusion import best_weights, weight_grid
from vidann.concepts.paper.pool import gather, joined
from vidann.concepts.paper.search import average_precision, splits
from vidann.concepts.paper.votes import MotionVotes

UNSEEN = joined([video(1000 + key, key % 3).keyframes for key in range(6)])


def exact_chi_square(ours, theirs):
    return -additive_chi2_kernel(*(own / np.maximum(own.sum(axis=1, keepdims=True), 1) for own in (ours, theirs)))


@pytest.mark.parametrize("width", [1, 7, 2000])
def test_distances_are_exact(width):
    random = np.random.default_rng(width)
    words = random.poisson(random.gamma(0.4, 5, (150, width))).astype(np.uint16)
    words[0], words[1], words[2, 0] = 0, 65535, 65535
    np.testing.assert_allclose(distances.chi_square(words[:9], words), exact_chi_square(words[:9], words), atol=2e-5)
    floats = random.random((150, width), np.float32)
    expected = cdist(floats[:9], floats, "sqeuclidean")
    np.testing.assert_allclose(distances.squared_euclidean(floats[:9], floats), expected, rtol=1e-5)


@pytest.mark.parametrize("places", [[0, 3, 9, 10, 11, 20], [1, 2], [15, 16]])
def test_distances_past_the_shared_part_are_computed_too(places, monkeypatch):
    monkeypatch.setattr(distances, "MOST_SHARED", 10)
    found = distances.SharedDistances(UNSEEN.words).among(np.array(places))
    np.testing.assert_allclose(found, exact_chi_square(UNSEEN.words[places], UNSEEN.words[places]), atol=1e-5)


@pytest.mark.parametrize("weak", [True, False])
def test_stored_svms_give_scikit_learns_probabilities(weak, monkeypatch):
    monkeypatch.setattr(svm, "ENSEMBLE_SAMPLE", 45)
    monkeypatch.setattr(svm, "LEAST_SLOPE", -np.inf)
    pool = gather(training(30, 3, weak=weak, boost=1))
    stored = svm.Svms.train(pool)
    assert len(stored.owners) == (3 if weak else 15)
    assert len(np.unique(stored.vectors, axis=0)) == len(stored.vectors) < len(stored.support)
    for concept in range(3):
        expected = []
        for places in svm.samples(pool, concept):
            words, shows, groups = pool.keyframes.words[places], pool.labels[places, concept] == 1, pool.groups[places]
            if not expected:
                width, cost = svm.search(pool.distances.among(places), shows, groups)
            machine = SVC(C=cost, kernel="precomputed")
            oracle = CalibratedClassifierCV(machine, cv=splits(groups, shows), ensemble=False)
            oracle.fit(np.exp(-exact_chi_square(words, words) / width), shows)
            expected.append(oracle.predict_proba(np.exp(-exact_chi_square(UNSEEN.words, words) / width))[:, 1])
        np.testing.assert_allclose(stored.score(UNSEEN)[:, concept], np.mean(expected, axis=0), atol=3e-3)


def test_the_search_finds_the_best_cross_validated_setting():
    pool = gather(training(30, 3, boost=0.7))
    among, shows = pool.distances.among(np.arange(120)).astype(float), pool.labels[:, 0] == SHOWS

    def precision(width, cost):
        machine, folds = SVC(C=cost, kernel="precomputed"), splits(pool.groups, shows)
        return cross_val_score(machine, np.exp(-among / width), shows, cv=folds, scoring="average_precision").mean()

    grid = [precision(width * among.mean(), cost) for width in svm.WIDTHS for cost in svm.COSTS]
    assert precision(*svm.search(among, shows, pool.groups)) == pytest.approx(max(grid), abs=1e-3)
    assert max(grid) > grid[0] + 2e-3


def test_the_ensemble_takes_different_negatives_and_weak_tags_the_papers_numbers():
    pool = gather(training(6))
    labels = np.zeros((12_000, 2), np.int8)
    labels[::100, 0] = labels[::3, 1] = SHOWS
    judged = svm.samples(replace(pool, labels=labels, weak=False), 0)
    assert [np.bincount(labels[places, 0]).tolist() for places in judged] == [[400, 120]] * 5
    assert len(np.unique(judged)) == 2000 + 120
    (tagged,) = svm.samples(replace(pool, labels=labels, weak=True), 1)
    assert np.bincount(labels[tagged, 1]).tolist() == [6000, 3000]


def test_a_sigmoid_never_turns_the_ranking_over():
    assert svm.platt(np.array([1.0, 1.0, -1.0, -1.0]), np.array([False, False, True, True]))[0] > 0


def test_folds_keep_groups_whole_and_spread_rare_positives():
    groups = np.repeat(np.arange(30) * 3, 2)
    shows = groups < 9
    folds = splits(groups, shows)
    assert [shows[held].sum() for _, held in folds] == [2, 2, 2]
    assert not any(np.intersect1d(groups[taught], groups[held]).size for taught, held in folds)


def iterative_scaling(features, shows, variances):
    """Generalised iterative scaling with a Gaussian prior. A row's features, the constant too, sum to 2."""
    features, stiffness = np.column_stack([features, np.ones(len(features))]), np.append(1 / variances, 0)
    weights = np.zeros(features.shape[1])
    for _ in range(20_000):
        expected, step = expit(features @ weights) @ features, np.zeros_like(weights)
        for _ in range(3):
            scaled = expected * np.exp(2 * step)
            step -= (scaled + (weights + step) * stiffness - shows @ features) / (2 * scaled + stiffness)
        weights += step
    return weights


def test_maximum_entropy_reaches_the_optimum_of_iterative_scaling(monkeypatch):
    monkeypatch.setattr(maxent, "PRIORS", (10.0,))
    pool = gather(training(15, 3, width=9, boost=0.7))
    features = pool.keyframes.words / pool.keyframes.words.sum(axis=1, keepdims=True)
    oracle = iterative_scaling(features, pool.labels[:, 1] == SHOWS, 10 / maxent.word_scales(features) ** 2)
    stored = maxent.Maxent.train(pool)
    np.testing.assert_allclose(stored.weights[1], oracle[:-1], atol=1e-3)
    np.testing.assert_allclose(
        stored.score(pool.keyframes)[:, 1], expit(features @ oracle[:-1] + oracle[-1]), atol=1e-4
    )


def test_the_nearest_labelled_keyframe_votes():
    random = np.random.default_rng(0)
    vectors, labels = random.random((200, 30), np.float32) / 10, random.integers(-1, 2, (200, 3), np.int8)
    for concept, votes in enumerate(MotionVotes(vectors, labels).score(UNSEEN).T):
        known = labels[:, concept] != UNKNOWN
        np.testing.assert_array_equal(votes, labels[known, concept][cdist(UNSEEN.motion, vectors[known]).argmin(1)])


def test_equally_near_keyframes_share_the_vote():
    stills = MotionVotes(np.zeros((5, 30), np.float32), np.array([[1], [0], [0], [0], [UNKNOWN]], np.int8))
    assert (stills.score(UNSEEN) == 0.25).all()


def test_average_precision_is_scikit_learns():
    random = np.random.default_rng(1)
    scores, shows = random.integers(-3, 4, 50).astype(float), random.random(50) < 0.3
    assert average_precision(scores, shows) == pytest.approx(average_precision_score(shows, scores))


def test_fusion_weights_are_the_grids_best_on_shots():
    random = np.random.default_rng(2)
    shows = random.random(60) < 0.3
    scores = random.normal(size=(60, 2, 3)) + shows[:, None, None] * [0.5, 1, 0.7]
    weights = best_weights(scores.reshape(-1, 3), np.repeat(shows, 2), np.repeat(np.arange(60), 2))
    precisions = [average_precision_score(shows, scores.mean(axis=1) @ own) for own in weight_grid(3)]
    assert len(precisions) == 66
    assert average_precision_score(shows, scores.mean(axis=1) @ weights) == pytest.approx(max(precisions))
