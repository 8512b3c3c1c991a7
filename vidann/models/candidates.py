"""The words worth scoring for each query, as a dense table, so that the cost does not grow with the vocabulary."""

import weakref
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Floats, Ints
from vidann.metrics.ranking import NO_TAG, best_places
from vidann.models.batch import Batch
from vidann.models.corpus import ROWS, TAG_USES, USES
from vidann.models.cues import find_cues
from vidann.models.lookalikes import Doubles, find_lookalikes
from vidann.text.sparse import entry_rows, find, incidence, select, strongest, summing, with_data

# From each of the pictures, the words and the prior. The longest list that is ever measured has 200 places.
MAX_CANDIDATES = 320
# A word of titles and descriptions that nobody has used as a tag is this much less likely to be wanted as one.
MIN_TAG_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Candidates:
    batch: Batch
    words: Ints  # (queries, places) ascending, then filled up with the size of the vocabulary
    log_priors: Doubles  # p(w_h)
    log_tag_shares: Doubles  # the share of a word's uses that are as a tag; -inf where the row is filled up

    @cached_property
    def priors(self) -> Doubles:
        return np.exp(self.log_priors)

    @cached_property
    def cue_ratios(self) -> csr_array:
        """(cues, places)"""
        cues = self.batch.shared(find_cues)
        return self._placed(cues.ratios, cues.queries)

    @cached_property
    def cue_partner_uses(self) -> Floats:
        """N(w_h) for each entry of `cue_ratios`."""
        queries = self.batch.shared(find_cues).queries[entry_rows(self.cue_ratios)]
        uses = self.priors[queries, self.cue_ratios.indices] * self.batch.counts.all_uses[queries]
        return np.asarray(uses, np.float32)

    @cached_property
    def video_words(self) -> csr_array:
        """(pairs, places) the paper's p(w_h | V)."""
        lookalikes = self.batch.shared(find_lookalikes)
        words = lookalikes.pair_words
        sizes = np.diff(words.indptr)
        return self._placed(with_data(words, np.repeat(1 / np.maximum(sizes, 1), sizes)), lookalikes.pair_queries)

    @cached_property
    def row_words(self) -> csr_array:
        """(pairs, places) the paper's p(v_s | w_h), for any one row of the pair's video."""
        lookalikes = self.batch.shared(find_lookalikes)
        placed = self._placed(lookalikes.pair_words, lookalikes.pair_queries)
        queries, places = np.nonzero(self.words < len(self.batch.corpus.vocabulary))
        rows = np.zeros(self.words.shape)
        rows[queries, places] = self.batch.counts.total(ROWS, queries, self.words[queries, places])
        shares = placed.data.astype(np.float64) ** 2
        word_rows = rows[lookalikes.pair_queries[entry_rows(placed)], placed.indices]
        return with_data(placed, shares / np.maximum(word_rows, shares))

    def as_matrix(self, table: Doubles) -> csr_array:
        """(queries, words) from a value for each place."""
        size = len(self.batch.corpus.vocabulary)
        filled = self.words < size
        starts = np.concatenate([[0], np.cumsum(filled.sum(axis=1))])
        return csr_array((table[filled], self.words[filled], starts), shape=(len(table), size))

    def lists(self, places: Ints) -> Ints:
        """The words at some places of each query's row."""
        words = np.take_along_axis(self.words, places, axis=1)
        return np.where(words < len(self.batch.corpus.vocabulary), words, NO_TAG)

    def _placed(self, matrix: csr_array, row_queries: Ints) -> csr_array:
        """A matrix whose rows each belong to a query, with that query's places for columns."""
        stride = np.int64(len(self.batch.corpus.vocabulary) + 1)
        cells = (np.arange(len(self.words))[:, None] * stride + self.words).ravel()
        places = find(cells, row_queries[entry_rows(matrix)] * stride + matrix.indices)
        kept = select(matrix, places >= 0)
        columns = (places[places >= 0] % self.words.shape[1]).astype(kept.indptr.dtype)
        return csr_array((kept.data, columns, kept.indptr), shape=(matrix.shape[0], self.words.shape[1]))


def find_candidates(batch: Batch, pictures: bool, words: bool) -> Candidates:
    """A query of which nothing is known has none."""
    size, counts = len(batch.corpus.vocabulary), batch.counts
    proposed = csr_array((len(batch), size), dtype=np.float32)
    for wanted, propose in ((pictures, _proposed_by_pictures), (words, _proposed_by_words)):
        if wanted:
            proposed = proposed + batch.shared(propose)
    common = commonest_words(batch, MAX_CANDIDATES)
    proposed = proposed + incidence([common if any_ else common[:0] for any_ in np.diff(proposed.indptr)], size)
    proposed = (proposed.astype(np.bool_) > batch.known.astype(np.bool_)).sorted_indices()
    uses = counts.uses(entry_rows(proposed), proposed.indices)
    kept = (uses > 0) & batch.offered[proposed.indices]
    proposed, uses = select(proposed, kept), uses[kept]

    queries, sizes = entry_rows(proposed), np.diff(proposed.indptr)
    filled = np.arange(sizes.max(initial=1)) < sizes[:, None]
    # The batch keeps the table. Were the table to keep the batch, both would wait for the garbage collector.
    table = Candidates(
        weakref.proxy(batch),
        np.full(filled.shape, size, np.int32),
        np.zeros(filled.shape),
        np.full(filled.shape, -np.inf),
    )
    table.words[filled] = proposed.indices
    table.log_priors[filled] = np.log(uses / counts.all_uses[queries])
    table.log_tag_shares[filled] = np.log(_tag_shares(counts.total(TAG_USES, queries, proposed.indices), uses))
    return table


def commonest_words(batch: Batch, count: int) -> Ints:
    """Commonest first, by their use as tags."""
    totals = batch.counts.totals
    uses = np.where(batch.offered, np.maximum(totals[TAG_USES], MIN_TAG_SHARE * totals[USES]), -1)
    return best_places(uses[None], min(count, int(batch.offered.sum()))).ravel()


def _tag_shares(tag_uses: Doubles, uses: Doubles) -> NDArray[np.float64]:
    return np.clip(tag_uses / np.maximum(uses, 1e-9), MIN_TAG_SHARE, 1)


def _proposed_by_pictures(batch: Batch) -> csr_array:
    lookalikes = batch.shared(find_lookalikes)
    nearness = np.bincount(lookalikes.hit_pairs, (1.0 + lookalikes.hit_ranks) ** -2)
    return _best(batch, summing(lookalikes.pair_queries, len(batch), nearness) @ lookalikes.pair_words)


def _proposed_by_words(batch: Batch) -> csr_array:
    cues = batch.shared(find_cues)
    # In proportion to p(w_h | w_q), which finds the likely words where the ratio would find the rare ones.
    chances = with_data(cues.ratios, cues.ratios.data * batch.counts.totals[USES][cues.ratios.indices])
    return _best(batch, summing(cues.queries, len(batch)) @ chances)


def _best(batch: Batch, support: csr_array) -> csr_array:
    totals = batch.counts.totals
    shares = _tag_shares(totals[TAG_USES][support.indices], totals[USES][support.indices])
    return strongest(support, support.data * shares * batch.offered[support.indices], MAX_CANDIDATES).sorted_indices()
