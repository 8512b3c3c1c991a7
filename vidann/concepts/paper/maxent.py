"""Maximum entropy over visual words (equation 2): for each concept, a log-linear model with a Gaussian prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from vidann.concepts.interface import SHOWS
from vidann.concepts.paper.distances import frequencies
from vidann.concepts.paper.pool import NEGATIVES, POSITIVES, Pool
from vidann.concepts.paper.search import Flags, Scores, average_precision, first_best, has_both, search_splits
from vidann.core.arrays import Ints
from vidann.core.keyframes import Keyframes

PRIORS = (10.0, 1.0, 100.0, 1000.0)
"""The variance that the prior expects of a keyframe's log-odds."""
TOLERANCE = 1e-7
"""On the gradient of the mean loss."""
LEAST_VARIANCE = 1e-12
"""Keeps rounding errors from counting as differences when all keyframes are alike."""


@dataclass(frozen=True, slots=True)
class Maxent:
    weights: Scores  # (concepts, words) the paper's lambda
    biases: Scores  # (concepts,) its alpha; minus infinity for a concept with only one label

    @classmethod
    def train(cls, pool: Pool) -> Self:
        weights, biases = np.zeros((pool.concepts, pool.keyframes.words.shape[1])), np.full(pool.concepts, -np.inf)
        for concept in range(pool.concepts):
            positives, negatives = pool.sides(concept)
            places = np.union1d(positives[:POSITIVES], negatives[:NEGATIVES])
            shows = pool.labels[places, concept] == SHOWS
            if has_both(shows):
                features = frequencies(pool.keyframes.words[places]).astype(np.float64)
                centre, scales = features.mean(axis=0), word_scales(features)
                features -= centre
                features /= scales
                scaled, bias = solve(features, shows, _search(features, shows, pool.groups[places]))
                weights[concept] = scaled / scales
                biases[concept] = bias - weights[concept] @ centre
        return cls(weights, biases)

    def score(self, keyframes: Keyframes) -> Scores:
        probabilities: Scores = expit(frequencies(keyframes.words) @ self.weights.T + self.biases)
        return probabilities


def word_scales(features: Scores) -> Scores:
    """Dividing by these gives keyframes a length near 1, and keeps a few common words from drowning the others."""
    variances = features.var(axis=0)
    scales: Scores = np.sqrt((variances + variances.mean() + LEAST_VARIANCE) * len(variances) / 2)
    return scales


def solve(features: Scores, shows: Flags, prior: float) -> tuple[Scores, float]:
    """The most probable weights and bias, if each weight has this variance beforehand. The problem is convex."""
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(C=prior, solver="newton-cg", tol=TOLERANCE).fit(features, shows)
    return fitted.coef_[0], float(fitted.intercept_[0])


def _search(features: Scores, shows: Flags, groups: Ints) -> float:
    precisions = np.zeros(len(PRIORS))
    for taught, held in search_splits(groups, shows):
        inner, outer = features[taught], features[held]
        for place, prior in enumerate(PRIORS):
            precisions[place] += average_precision(outer @ solve(inner, shows[taught], prior)[0], shows[held])
    return PRIORS[first_best(precisions)]
