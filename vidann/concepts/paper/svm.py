"""Support vector machines with a chi-square kernel over visual words (equation 1)."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.special import expit

from vidann.concepts.interface import SHOWS
from vidann.concepts.paper.distances import Counts, chi_square
from vidann.concepts.paper.pool import NEGATIVES, POSITIVES, Pool
from vidann.concepts.paper.search import Flags, Scores, average_precision, first_best, search_splits, splits
from vidann.core.arrays import Floats, Ints
from vidann.core.keyframes import Keyframes

ENSEMBLE, ENSEMBLE_SAMPLE = 5, 400
"""The paper's machines for judged shots, and the keyframes that each takes of one label."""
WIDTHS = (1.0, 0.5, 2.0, 0.25)
"""Gamma squared, as a multiple of the sample's mean distance, which is the usual choice (Zhang et al. 2007)."""
COSTS = (1.0, 10.0, 100.0, 0.1)
LEAST_WIDTH = 1e-3
"""Keeps rounding errors from counting as distances when all keyframes are alike."""
LEAST_SLOPE = 0.1
"""A few unlucky held-out keyframes must not flatten a machine's ranking, or turn it over."""


@dataclass(frozen=True, slots=True)
class Machine:
    """Its decision is `kernel[:, support] @ weights + bias`."""

    support: Ints
    weights: Scores
    bias: float

    @classmethod
    def fit(cls, kernel: Scores, shows: Flags, cost: float) -> Self:
        from sklearn.svm import SVC

        fitted = SVC(C=cost, kernel="precomputed", random_state=0).fit(kernel, shows)
        return cls(fitted.support_, fitted.dual_coef_[0], float(fitted.intercept_[0]))

    def decide(self, kernel: Scores) -> Scores:
        return kernel[:, self.support] @ self.weights + self.bias


@dataclass(frozen=True, slots=True)
class Svms:
    """Every concept's machines, over one table of support vectors. Weights and biases include Platt's sigmoid."""

    vectors: Counts  # (support vectors, words)
    edges: Ints  # (machines + 1,) each machine's part of `support` and `weights`
    support: Ints  # rows of `vectors`
    weights: Scores
    biases: Scores  # (machines,)
    widths: Scores  # (concepts,) gamma squared
    owners: Ints  # (machines,) the concept of each

    @classmethod
    def train(cls, pool: Pool) -> Self:
        machines: list[Machine] = []
        owners, widths = [], np.ones(pool.concepts)
        for concept in range(pool.concepts):
            for member, places in enumerate(samples(pool, concept)):
                distances, groups = pool.distances.among(places), pool.groups[places]
                shows = pool.labels[places, concept] == SHOWS
                if member == 0:
                    widths[concept], cost = search(distances, shows, groups)
                machine = _calibrated(distances, shows, groups, widths[concept], cost)
                machines.append(Machine(places[machine.support], machine.weights, machine.bias))
                owners.append(concept)
        used, support = np.unique([at for machine in machines for at in machine.support.tolist()], return_inverse=True)
        return cls(
            vectors=pool.keyframes.words[used.astype(int)],
            edges=np.cumsum([0, *(len(machine.support) for machine in machines)]),
            support=support.astype(np.int32),
            weights=np.concatenate([np.empty(0), *(machine.weights for machine in machines)]),
            biases=np.array([machine.bias for machine in machines]),
            widths=widths,
            owners=np.array(owners, np.int32),
        )

    def score(self, keyframes: Keyframes) -> Scores:
        distances = chi_square(keyframes.words, self.vectors)
        sums = np.zeros((len(keyframes), len(self.widths)))
        for machine, concept in enumerate(self.owners):
            own = slice(self.edges[machine], self.edges[machine + 1])
            kernel = kernel_of(distances[:, self.support[own]], self.widths[concept])
            sums[:, concept] += expit(kernel @ self.weights[own] + self.biases[machine])
        return sums / np.maximum(np.bincount(self.owners, minlength=len(self.widths)), 1)


def kernel_of(distances: Floats, width: float) -> Scores:
    kernel: Scores = np.divide(distances, -width, dtype=np.float64)
    return np.exp(kernel, out=kernel)


def samples(pool: Pool, concept: int) -> list[Ints]:
    """The places that each of a concept's machines learns from. With only one label there is no machine."""
    sides = positives, negatives = pool.sides(concept)
    if not len(positives) or not len(negatives):
        return []
    if pool.weak:
        return [np.union1d(positives[:POSITIVES], negatives[:NEGATIVES])]
    # Five machines on the same keyframes would be five copies.
    members = ENSEMBLE if max(map(len, sides)) > ENSEMBLE_SAMPLE else 1
    turns = np.arange(members * ENSEMBLE_SAMPLE).reshape(members, ENSEMBLE_SAMPLE)
    return [np.union1d(positives.take(turn, mode="wrap"), negatives.take(turn, mode="wrap")) for turn in turns]


def search(distances: Floats, shows: Flags, groups: Ints) -> tuple[float, float]:
    """Gamma squared and C."""
    widths = np.multiply(WIDTHS, max(distances.mean(dtype=np.float64), LEAST_WIDTH))
    precisions = np.zeros((len(WIDTHS), len(COSTS)))
    for (taught, held), (row, width) in product(search_splits(groups, shows), enumerate(widths)):
        inner, outer = (kernel_of(distances[np.ix_(rows, taught)], width) for rows in (taught, held))
        for column, cost in enumerate(COSTS):
            decisions = Machine.fit(inner, shows[taught], cost).decide(outer)
            precisions[row, column] += average_precision(decisions, shows[held])
    row, column = divmod(first_best(precisions.ravel()), len(COSTS))
    return float(widths[row]), COSTS[column]


def platt(decisions: Scores, shows: Flags) -> tuple[float, float]:
    """The slope and offset of the sigmoid that LIBSVM fits, with Platt's softened targets."""
    from scipy.optimize import minimize

    targets = np.where(shows, (shows.sum() + 1) / (shows.sum() + 2), 1 / ((~shows).sum() + 2))

    def loss(line: Scores) -> tuple[float, Scores]:
        logits = line[0] * decisions + line[1]
        errors = expit(logits) - targets
        return (np.logaddexp(0, logits) - targets * logits).sum(), np.array([errors @ decisions, errors.sum()])

    slope, offset = minimize(loss, [1.0, 0.0], jac=True, bounds=[(LEAST_SLOPE, None), (None, None)]).x
    return float(slope), float(offset)


def _calibrated(distances: Floats, shows: Flags, groups: Ints, width: float, cost: float) -> Machine:
    """A machine whose decisions are log-odds. The sigmoid is fitted on held-out groups, if there are any."""
    everything = np.arange(len(shows))
    folds = splits(groups, shows) or [(everything, everything)]
    decisions = []
    for taught, held in folds:
        machine = Machine.fit(kernel_of(distances[np.ix_(taught, taught)], width), shows[taught], cost)
        decisions.append(machine.decide(kernel_of(distances[np.ix_(held, taught)], width)))
    slope, offset = platt(np.concatenate(decisions), np.concatenate([shows[held] for _, held in folds]))
    machine = Machine.fit(kernel_of(distances, width), shows, cost)
    return Machine(machine.support, slope * machine.weights, slope * machine.bias + offset)
