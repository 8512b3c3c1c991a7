"""How much a concept's examples and its name each count, and what their strengths mean as odds.

Logistic regression on held-out strengths: first for all concepts together, drawn towards a default, and then for
each concept, drawn towards that.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from vidann.concepts.interface import SHOWS, UNKNOWN
from vidann.concepts.learned.lessons import Lessons
from vidann.concepts.learned.witnesses import Witness
from vidann.core.arrays import Floats
from vidann.models.pictures.logistic import fit_logistic

# The terms are the examples' strength, the name's, a constant, and the log odds of the concept's share.
_DEFAULT = np.array([1, 0.8, -3, 1], np.float32)
# How freely each may move. The last stays, so that the other three give a likelihood ratio.
_SHARED_LEEWAY = np.array([1, 1, 3, 1e-3], np.float32)
_OWN_LEEWAY = np.array([0.5, 0.5, 3, 1e-3], np.float32)
# Bad luck on a few videos must not turn a detector upside down.
_LEAST = np.array([0.05, 0, -np.inf, 1], np.float32)
MAX_SHARED_PAIRS = 200_000  # of a bag and a concept: plenty for three numbers
# A concept's surest videos, as many as this share of its matches, are taken to show it whether or not they match.
_SUREST = 1 / 3
_IMAGINARY_SUREST, _USUALLY_MISSED = 10, 0.1
# Beyond this, it is likelier that the detectors are wrong than the tags.
_MOST_MISSED = 0.7
# Poor detectors are wrong even at their surest. They overrule tags only as the share of videos that they rank below
# the median match goes from the first figure to the second.
_SKILLED = (0.8, 0.9)
_GUESSING_ROUNDS = 3


@dataclass(frozen=True, slots=True)
class Link:
    terms: Floats  # (concepts, 4)
    missed: float
    """The share of the videos that show a concept and yet do not match its query."""

    @classmethod
    def default(cls, concepts: int) -> Self:
        return cls(np.tile(_DEFAULT, (concepts, 1)), 0.0)

    def joined(self, taught: Witness, name: Witness) -> Witness:
        """Its strengths are log likelihood ratios."""
        one, other, constants = taught.times(self.terms[:, 0]), name.times(self.terms[:, 1]), self.terms[:, 2]
        return Witness(
            one.weights + other.weights,
            one.biases + other.biases + constants,
            one.strengths + other.strengths + constants,
        )

    def refitted(self, lessons: Lessons, taught: Witness, name: Witness, *, weak: bool) -> Self:
        """Each bag is judged by its likeliest rows, whatever its label, so that choosing them is no advantage."""
        evidence = self.joined(taught, name).strengths
        strengths = [lessons.pooled(witness.strengths, by=evidence) for witness in (taught, name)]
        signs = np.stack(np.broadcast_arrays(*strengths, np.float32(1), logit(lessons.shares())), axis=-1)
        shows, known = lessons.labels == SHOWS, (lessons.labels != UNKNOWN) & lessons.testable()
        missed = _missed(_odds(signs, self.terms), shows, known) if weak else 0.0

        pairs = np.flatnonzero(known)
        sample = np.unravel_index(pairs[:: len(pairs) // MAX_SHARED_PAIRS + 1], known.shape)
        shared = self.terms
        for _ in range(_GUESSING_ROUNDS if weak else 1):
            answers = np.where(shows, 1, chances_if_untagged(expit(_odds(signs, shared)), missed))
            shared = _fitted(signs[sample], answers[sample], _DEFAULT, _SHARED_LEEWAY)
        own = [
            _fitted(signs[kept, concept], answers[kept, concept], shared, _OWN_LEEWAY)
            for concept, kept in enumerate(known.T)
        ]
        return type(self)(np.maximum(own, _LEAST), missed)


def chances_if_untagged(chances: Floats, missed: float) -> Floats:
    """By Bayes' rule, from the chances that the pictures alone give."""
    return np.asarray(chances * missed / np.maximum(1 - chances + chances * missed, 1e-6))


def _missed(odds: Floats, shows: NDArray[np.bool_], known: NDArray[np.bool_]) -> float:
    """Elkan and Noto's idea: among videos that surely show a concept, the share without its tag is the share missed."""
    ranks = np.argsort(np.argsort(np.where(known, -odds, np.inf), axis=0, kind="stable"), axis=0)
    surest = shows[known & (ranks < _SUREST * shows.sum(axis=0))]
    missed = ((~surest).sum() + _IMAGINARY_SUREST * _USUALLY_MISSED) / (len(surest) + _IMAGINARY_SUREST)
    places = (ranks / np.maximum(known.sum(axis=0), 1))[known & shows]
    skill = np.interp(1 - np.median(places), _SKILLED, (0, 1)) if len(places) else 0
    return float(min(missed, skill * _MOST_MISSED))


def _odds(signs: Floats, terms: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", signs, terms))


def _fitted(signs: Floats, answers: np.ndarray, default: Floats, leeway: Floats) -> Floats:
    return fit_logistic(signs * leeway, answers, default / leeway) * leeway
