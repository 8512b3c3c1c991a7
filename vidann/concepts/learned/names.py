"""What a concept's name says of a row, and whether to believe it: the text tower may not know a code or a language."""

import numpy as np
from scipy.special import expit, logit

from vidann.concepts.interface import LACKS, SHOWS, Training
from vidann.concepts.learned.lessons import Lessons
from vidann.concepts.learned.ridge import Ridge
from vidann.concepts.learned.witnesses import Witness
from vidann.core.arrays import Floats

# Text vectors are mostly alike, so the names' mean is taken off. These zeros join it, so that a lone name survives.
_BLANK_NAMES = 2
# The share of names that are taken to be understood, before any video is seen.
_UNDERSTOOD = 0.8
# The mean and spread of the lift that a name gives its concept's videos, if it is understood and if it is not.
_GOOD_LIFT, _CHANCE_LIFT = (2.5, 1.2), (0.0, 0.3)


def name_directions(training: Training, ridge: Ridge) -> Floats:
    """(width, concepts), all zero for an encoder that reads no text."""
    names = training.name_vectors
    if names is None:
        return np.zeros((len(ridge.centre), len(training.concepts)), np.float32)
    return ridge.damped((names - names.sum(axis=0) / (len(names) + _BLANK_NAMES)).T.astype(np.float32))


def name_trust(name: Witness, lessons: Lessons) -> Floats:
    """(concepts,) the chance that each name is understood. No label shaped the names, so every video is a fair test."""
    strengths = lessons.pooled(name.strengths, by=name.strengths)
    kinds = np.array([lessons.labels == SHOWS, lessons.labels == LACKS])
    counts = np.maximum(kinds.sum(axis=1), 1)
    showing, lacking = (kinds * strengths).sum(axis=1) / counts
    lifts, noise = np.maximum(showing - lacking, 0), (1 / counts).sum(axis=0)
    good, chance = (
        -((lifts - mean) ** 2 / (spread**2 + noise) + np.log(spread**2 + noise)) / 2
        for mean, spread in (_GOOD_LIFT, _CHANCE_LIFT)
    )
    return np.asarray(expit(logit(_UNDERSTOOD) + good - chance), np.float32)
