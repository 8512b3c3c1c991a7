"""Two ways of scoring that look at nothing, to show what a model's figures are worth."""

import numpy as np
from scipy.sparse import csr_array

from vidann.models.batch import Batch
from vidann.models.candidates import commonest_words
from vidann.models.corpus import TAG_USES
from vidann.models.interface import Scorer
from vidann.text.sparse import incidence, with_data

MOST_FREQUENT, CHANCE = "most-frequent", "chance"
# About as many as a model has candidates.
_WORDS = 1000


class MostFrequent:
    def score(self, batch: Batch) -> csr_array:
        words = np.sort(commonest_words(batch, _WORDS))
        scores = _unknown(batch, incidence([words] * len(batch), len(batch.corpus.vocabulary)))
        return with_data(scores, (batch.counts.totals[TAG_USES][scores.indices] + 1) / (batch.corpus.group_count + 1))


class Chance:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def score(self, batch: Batch) -> csr_array:
        size = len(batch.corpus.vocabulary)
        drawn = [np.sort(self._random.choice(size, min(_WORDS, size), replace=False)) for _ in batch.videos]
        scores = _unknown(batch, incidence(drawn, size))
        return with_data(scores, 1 - self._random.random(scores.nnz))


class Silent:
    """Stands in for a model that had nothing to work with in one fold."""

    def score(self, batch: Batch) -> csr_array:
        return csr_array((len(batch), len(batch.corpus.vocabulary)))


def baselines(seed: int) -> dict[str, Scorer]:
    return {MOST_FREQUENT: MostFrequent(), CHANCE: Chance(seed)}


def _unknown(batch: Batch, words: csr_array) -> csr_array:
    return words > batch.known
