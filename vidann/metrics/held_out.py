"""The paper's measures. `lists` is (queries, positions), and each query has one word held out, its `answer`."""

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Ints


def word_normalised_precision(lists: Ints, answers: Ints) -> NDArray[np.float64]:
    """Equation 10 at each position, averaged over the words that were held out.

    A word that never stands at a position has a precision of 0 there, so a model gains nothing by naming few words.
    """
    words = np.unique(answers)
    curve = np.zeros(lists.shape[1])
    for position, listed in enumerate(lists.T):
        found, right = np.unique(listed[listed == answers], return_counts=True)
        ordered = np.sort(listed)
        named = np.searchsorted(ordered, found, side="right") - np.searchsorted(ordered, found)
        curve[position] = (right / named).sum() / max(len(words), 1)
    return curve


def recovery_by_word(lists: Ints, answers: Ints) -> NDArray[np.float64]:
    """For each of `np.unique(answers)`, the share of its queries whose list holds it."""
    _, words, queries = np.unique(answers, return_inverse=True, return_counts=True)
    return np.bincount(words, (lists == answers[:, None]).any(axis=1)) / queries
