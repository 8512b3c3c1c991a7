"""What is kept of each rehearsal: answered candidates for the ranker, and the fresh uploads to measure it on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from vidann.core.arrays import Floats, Ints
from vidann.metrics.folds import scrambled
from vidann.models.gathering import Gathered
from vidann.models.ranker import Answered, Ranker
from vidann.models.record import Record
from vidann.models.rehearsals import Rehearsal
from vidann.text.sparse import entry_rows, values_at, with_data

# The ranker learns from about this many of a query's wrong candidates: the likely ones, and a sample of the others.
_WRONG_PER_QUERY = 64
# An absent tag may be one that the uploader left out. A rejected one is surely wrong, and counts for this many.
_REJECTED_WEIGHT = 3
# With fewer groups than this to learn from, the fixed combination stands alone.
MIN_GROUPS = 8


@dataclass(frozen=True, slots=True)
class Practice:
    answered: Answered
    videos: Ints  # (fresh uploads,) their keys
    groups: Ints
    truth: csr_array  # (fresh uploads, words)
    plain: csr_array  # (fresh uploads, words) all their candidates, with the scores of the fixed combination
    features: Floats  # (plain.nnz, features)

    @classmethod
    def of(cls, rehearsal: Rehearsal, gathered: Gathered) -> Self:
        gathered = gathered.select(gathered.learnt)
        queries, words, plain = gathered.queries, gathered.plain.indices, gathered.plain.data
        leave_out = rehearsal.batch.leave_out
        right, rejected = (values_at(own, queries, words) > 0 for own in (rehearsal.answers, rehearsal.rejected))
        tagged = np.diff(rehearsal.answers.indptr) > 0
        chances = np.minimum(_WRONG_PER_QUERY * np.sqrt(plain) / np.bincount(queries, np.sqrt(plain))[queries], 1)
        chances[right | rejected] = 1
        marks = scrambled(rehearsal.marks[queries], words)
        taught = (marks / 2.0**64 <= chances) & (tagged[queries] | rejected)
        fresh = rehearsal.fresh[tagged[rehearsal.fresh]]
        measured = np.isin(queries, fresh)

        features = gathered.select(taught | measured).features()
        answered = Answered(
            features[taught[taught | measured]],
            logit(plain[taught]).astype(np.float32),
            right[taught],
            (np.where(rejected, _REJECTED_WEIGHT, 1 / chances) * rehearsal.weights[queries])[taught].astype(np.float32),
            leave_out.groups[queries[taught]],
            marks[taught],
        )
        return cls(
            answered,
            leave_out.videos[fresh],
            leave_out.groups[fresh],
            rehearsal.answers[fresh],
            gathered.plain[fresh],
            features[measured[taught | measured]],
        )

    def held_out_scores(self, ranker: Ranker | None) -> csr_array:
        if not ranker:
            return self.plain
        corrections = ranker.corrections(self.features, self.groups[entry_rows(self.plain)])
        return with_data(self.plain, expit(logit(self.plain.data) + corrections))


def learn(practices: Sequence[Practice]) -> Ranker | None:
    if len({group for one in practices for group in one.answered.groups[one.answered.right].tolist()}) < MIN_GROUPS:
        return None
    columns = ([getattr(one.answered, field.name) for one in practices] for field in fields(Answered))
    return Ranker.fit(Answered(*map(np.concatenate, columns)))


def measure(practices: Sequence[Practice], ranker: Ranker | None, uses: NDArray[np.float64]) -> Record:
    if not practices:
        return Record.empty()
    return Record.of(
        np.concatenate([one.videos for one in practices]),
        vstack([one.held_out_scores(ranker) for one in practices], format="csr"),
        vstack([one.plain for one in practices], format="csr"),
        vstack([one.truth for one in practices], format="csr"),
        uses,
    )
