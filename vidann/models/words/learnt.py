"""A learnt table of how often each tag follows from each term, over the whole vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from vidann.core.arrays import Arrays, Floats, Ints, nest, unnest
from vidann.core.suggestions import Evidence
from vidann.models.batch import Batch
from vidann.models.corpus import TAG_USES
from vidann.models.trials import Training
from vidann.models.words.reading import best_allowed, logs, query_slices, telling_words, writing_of
from vidann.models.words.study import study_of
from vidann.models.words.tallies import ROUNDING, Tally
from vidann.text.cooccurrence import pair_counts
from vidann.text.sparse import (
    entry_places,
    entry_rows,
    find,
    matrix_from_arrays,
    matrix_to_arrays,
    row_blocks,
    select,
    summing,
    with_data,
)
from vidann.text.terms import TERM_BITS, Kind

# A term has a row of the table for each of these in which teachers wrote it.
_IN_TITLE, _IN_TAGS = Kind.TITLE | Kind.TITLE_STEM, Kind.TAG | Kind.TAG_WORD | Kind.TAG_STEM
SOURCES = (_IN_TITLE, Kind.DESCRIPTION, Kind.TAG, Kind.CATEGORY, _IN_TAGS)
TITLE, DESCRIPTION, TAG, CATEGORY, TAG_WORD = range(len(SOURCES))
# A query's terms, the rows that they are looked up in, and their weight in the score.
VIEWS = (
    (_IN_TITLE, TITLE, 1.0),
    (Kind.DESCRIPTION, DESCRIPTION, 0.3),
    (Kind.TAG, TAG, 1.0),
    (Kind.CATEGORY, CATEGORY, 1.0),
    (_IN_TITLE, TAG_WORD, 1.0),
    (Kind.DESCRIPTION, TAG_WORD, 0.2),
    (_IN_TAGS, TAG_WORD, 0.5),
)
# Lower rates are dropped, which bounds the length of a row. A video has one category, so that row may be long.
MIN_RATES = np.array([0.02, 0.03, 0.02, 0.002, 0.02], np.float32)
# Groups without the tag that are added to every term, so that a term of two groups is not certain.
PSEUDO_COUNT = 2
# A word, its stem and its pairs all say the same, and are counted in several rows.
SCALE = 0.5
# Bounds the memory for the pairs that are counted before they are pruned.
_BLOCK_PAIRS = 4_000_000


@dataclass(frozen=True, slots=True)
class Rates:
    """The rows of the table that a batch's terms call up."""

    terms: Ints  # (rows,) places among the batch's terms
    queries: Ints  # (rows,) sorted
    views: Ints
    groups: Floats  # that have the term
    pairs: csr_array  # (rows, words) the groups among those that use the tag

    @property
    def rates(self) -> Floats:
        return np.asarray(self.pairs.data / (self.groups + PSEUDO_COUNT)[entry_rows(self.pairs)], np.float32)

    @property
    def support(self) -> csr_array:
        """Squares, so that one telling term outweighs many vague ones."""
        weights = np.array([weight for _, _, weight in VIEWS], np.float32)[self.views]
        return with_data(self.pairs, self.rates**2 * weights[entry_rows(self.pairs)])


@dataclass(frozen=True, eq=False)
class TextLearnt:
    features: NDArray[np.int64]  # sorted; a source and the hash of a term
    tally: Tally
    labels: csr_array  # (videos, words)
    pairs: csr_array  # (features, words)

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        if not training.corpus.totals[TAG_USES].any():
            return None
        study, features, shares, totals = study_of(training), [], [], []
        for source, kinds in enumerate(SOURCES):
            tally = Tally.of(select(study.kinds, study.kinds.data & kinds > 0), training.corpus.groups)
            kept = np.flatnonzero(tally.totals > 1)
            features.append(source << TERM_BITS | study.hashes[kept])
            shares.append(tally.shares[:, kept])
            totals.append(tally.totals[kept])
        known, tally = np.concatenate(features), Tally(hstack(shares, format="csr"), np.concatenate(totals))
        shares.clear()
        return cls(known, tally, study.labels, _count_pairs(known, tally, study.labels))

    def score(self, batch: Batch) -> csr_array:
        rates = batch.shared(self._look_up)
        sums = summing(rates.queries, len(batch)) @ rates.support
        return best_allowed(batch, with_data(sums, np.tanh(SCALE * np.sqrt(sums.data))))

    def cues(self, batch: Batch, candidates: csr_array) -> Floats:
        """For each view: the best rate, the sum of squared rates, and the best share of the tag's own uses."""
        rates = batch.shared(self._look_up)
        queries, rows = entry_rows(candidates), entry_rows(rates.pairs)
        places = entry_places(candidates, rates.queries[rows], rates.pairs.indices)
        kept = places >= 0
        rows, places, pairs, chances = rows[kept], places[kept], rates.pairs.data[kept], rates.rates[kept]
        uses = batch.counts.total(TAG_USES, queries, candidates.indices).astype(np.float32)
        table = np.zeros((3, candidates.nnz * len(VIEWS)), np.float32)
        slots = places * len(VIEWS) + rates.views[rows]
        np.maximum.at(table[0], slots, chances)
        np.add.at(table[1], slots, chances**2)
        np.maximum.at(table[2], slots, pairs / (uses[places] + PSEUDO_COUNT))
        seen = np.zeros((len(batch), len(VIEWS)), np.bool_)
        seen[rates.queries, rates.views] = True
        return logs(np.hstack(list(np.where(seen[queries], table.reshape(3, candidates.nnz, len(VIEWS)), np.nan))))

    def explain(self, batch: Batch, words: Sequence[Ints]) -> list[list[Evidence]]:
        rates, writing = batch.shared(self._look_up), batch.shared(writing_of)
        support, evidence = rates.support, []
        for rows, wanted in zip(query_slices(rates.queries, len(batch)), words, strict=True):
            own = []
            for weights in support[rows][:, wanted].toarray().T if len(wanted) else ():
                own.append(Evidence(words=telling_words(writing, rates.terms[rows], weights)))
            evidence.append(own)
        return evidence

    def summary(self) -> dict[str, Any]:
        return {"terms": len(self.features), "weights": int(self.pairs.nnz)}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "features": self.features,
            "words": np.array([self.labels.shape[1]]),
            **nest("tally", self.tally.to_arrays()),
            **nest("labels", matrix_to_arrays(self.labels)),
            **nest("pairs", matrix_to_arrays(self.pairs)),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        labels, pairs = (matrix_from_arrays(unnest(name, arrays), arrays["words"][0]) for name in ("labels", "pairs"))
        return cls(arrays["features"], Tally.from_arrays(unnest("tally", arrays)), labels, pairs)

    def _look_up(self, batch: Batch) -> Rates:
        written = batch.shared(writing_of).terms
        terms, views = np.nonzero(written.kinds[:, None] & np.array([kinds for kinds, _, _ in VIEWS]))
        sources = np.array([source for _, source, _ in VIEWS], np.int64)[views]
        features = find(self.features, sources << TERM_BITS | written.hashes[terms])
        known = features >= 0
        terms, views, sources, features = terms[known], views[known], sources[known], features[known]
        left_out = self.tally.left_out(batch, written.videos[terms], features)
        groups = self.tally.remaining(features, left_out)
        pairs = self.pairs[features] - (left_out @ self.labels).sorted_indices()
        pairs = select(pairs, pairs.data > _floors(sources, groups)[entry_rows(pairs)])
        kept = np.flatnonzero(groups > 1 + ROUNDING)
        return Rates(terms[kept], written.videos[terms[kept]], views[kept], groups[kept], pairs[kept])


def _floors(sources: Ints, groups: Floats) -> Floats:
    """What a pair must exceed. What one group alone says is left to the neighbours."""
    return np.asarray(np.maximum(MIN_RATES[sources] * groups, 1) + ROUNDING, np.float32)


def _count_pairs(features: Ints, tally: Tally, labels: csr_array) -> csr_array:
    by_feature = tally.shares.T.tocsr()
    # With any one group left out, every pair that passes is still in the table.
    floors = _floors(features >> TERM_BITS, tally.totals - 1)
    blocks = []
    for some in row_blocks(np.minimum(pair_counts(by_feature, labels), labels.shape[1]), _BLOCK_PAIRS):
        pairs = by_feature[some] @ labels
        blocks.append(select(pairs, pairs.data > np.repeat(floors[some], np.diff(pairs.indptr))).sorted_indices())
    return vstack(blocks, format="csr")
