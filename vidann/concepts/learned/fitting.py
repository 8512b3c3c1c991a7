"""Training: rounds that fit the detectors, and then ask them which rows a tag was really about."""

import numpy as np
from scipy.special import expit, log_expit, logit

from vidann.concepts.interface import LACKS, SHOWS, Training
from vidann.concepts.learned.context import context
from vidann.concepts.learned.detectors import LinearDetectors
from vidann.concepts.learned.lessons import Lessons
from vidann.concepts.learned.link import Link, chances_if_untagged
from vidann.concepts.learned.names import name_directions, name_trust
from vidann.concepts.learned.ridge import Ridge
from vidann.concepts.learned.rivals import fit_rivalry, opposition, rivals_of
from vidann.concepts.learned.witnesses import Witness
from vidann.core.arrays import Floats

ROUNDS = 4
# Training holds far more matches than a library does, so chances are stated for a concept at most this common.
RARE = 0.02


def fit(training: Training, rounds: int = ROUNDS) -> LinearDetectors:
    """In a single round, the regression takes every label at its word."""
    lessons = Lessons.read(training)
    if lessons is None:
        return LinearDetectors.blind(len(training.concepts))
    ridge = Ridge(lessons)
    near = context(ridge.centred, lessons.videos)
    directions = name_directions(training, ridge)
    labels = lessons.labels[lessons.bags]
    lacking = (labels == LACKS) * lessons.weights[:, None]
    name = Witness.of(directions, near @ (ridge.centred @ directions), lacking, ridge.variance)
    name = name.times(name_trust(name, lessons))
    targets = np.select([labels == SHOWS, labels == LACKS], [1, 0], lessons.shares()).astype(np.float32)
    link = Link.default(len(training.concepts))
    for _ in range(rounds):
        coefficients, held_out = ridge.fit(targets)
        taught = Witness.of(coefficients, near @ held_out, lacking * (1 - targets), ridge.variance)
        link = link.refitted(lessons, taught, name, weak=training.weak)
        both = link.joined(taught, name)
        targets = _targets(lessons, both.strengths, link.missed)
    rarity, rivals = logit(_commonness(training, lessons, link.missed)), rivals_of(lessons)
    rivalry = fit_rivalry(lessons, both.strengths, opposition(both.strengths + rarity, rivals), link.missed)
    return LinearDetectors(ridge.centre, both.weights, both.biases + rarity, rivals, np.array([rivalry], np.float32))


def _commonness(training: Training, lessons: Lessons, missed: float) -> Floats:
    """(concepts,) the share of videos that are taken to show each, before their pictures are seen."""
    in_library = RARE if training.library_shares is None else training.library_shares / (1 - missed)
    return np.asarray(np.minimum(lessons.shares(), np.minimum(in_library, RARE)), np.float32)


def _targets(lessons: Lessons, evidence: Floats, missed: float) -> Floats:
    """How far each row stands for each concept, given its label and what detectors that never saw it say."""
    labels = lessons.labels[lessons.bags]
    # However unlike the others a matching video is, its likeliest row counts in full.
    in_matches = lessons.against_best(log_expit(evidence))
    chances = expit(evidence + logit(lessons.shares()))
    in_others = chances_if_untagged(chances, missed)
    return np.select([labels == SHOWS, labels == LACKS], [in_matches, in_others], chances).astype(np.float32)
