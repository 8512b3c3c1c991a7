"""The tagged videos whose words are most like a video's own vote for their tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Floats, Ints, nest, unnest
from vidann.core.suggestions import Evidence, Match
from vidann.models.batch import Batch
from vidann.models.corpus import TAG_USES
from vidann.models.evidence import MAX_MATCHES
from vidann.models.trials import Training
from vidann.models.words.reading import best_allowed, logs, query_slices, telling_words, writing_of
from vidann.models.words.study import study_of
from vidann.models.words.tallies import Tally
from vidann.text.sparse import (
    entry_places,
    entry_rows,
    find,
    matrix_from_arrays,
    matrix_to_arrays,
    row_columns,
    select,
    strongest,
    with_data,
)
from vidann.text.terms import Kind

# What a term weighs, by the ways in which a video has it.
WEIGHTS = {
    Kind.TITLE: 1.0,
    Kind.TITLE_STEM: 0.5,
    Kind.DESCRIPTION: 0.4,
    Kind.TAG: 1.0,
    Kind.TAG_WORD: 0.7,
    Kind.TAG_STEM: 0.35,
}
# The kinds of a query's terms that each search goes by. The first gives the scores.
VIEWS = (sum(WEIGHTS), Kind.TITLE | Kind.TITLE_STEM, Kind.TAG)
# A term leads to this many videos at most, so that a query costs the same in a library of any size.
MAX_POSTINGS = 1000
# Uploaders have their whims, so many voters do better than the nearest few.
VOTERS, MAX_PER_GROUP = 150, 4
# Only so many of the nearest are sorted, if they hold enough voters.
SHORTLIST = 450
# Votes are powers of the similarity. The first gives the scores.
POWERS = (1.5, 4, 0.3)
# A voter for nothing, this similar, so that a video with no close neighbour gets low scores.
DOUBT = 0.1
# Bounds the memory for the videos that the terms lead to.
_QUERIES_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class Question:
    """The terms of a batch that some teacher has."""

    terms: Ints  # places among the batch's terms
    queries: Ints  # sorted
    features: Ints
    rarities: Floats


@dataclass(frozen=True, slots=True)
class Voters:
    """Each query's neighbours, nearest first."""

    similarities: csr_array  # (queries, videos)
    groups: Ints  # (voters,) a number for each pair of a query and a group

    def votes(self, power: float) -> csr_array:
        """A group's videos share the vote of the nearest of them."""
        votes = self.similarities.data**power
        best = np.zeros(len(votes), np.float32)
        np.maximum.at(best, self.groups, votes)
        shares = votes / np.bincount(self.groups, votes)[self.groups]
        return with_data(self.similarities, (best[self.groups] * shares).astype(np.float32))


@dataclass(frozen=True, eq=False)
class TextNeighbours:
    hashes: NDArray[np.int64]  # (terms,) sorted
    tally: Tally
    postings: csr_array  # (terms, videos)
    labels: csr_array  # (videos, words)

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        if not training.corpus.totals[TAG_USES].any():
            return None
        study = study_of(training)
        weights = with_data(study.kinds, _weights(study.kinds.data))
        weights = select(weights, weights.data > 0)
        tally = Tally.of(weights, training.corpus.groups)
        # Rarity is the query's to weigh, so that nothing stored for a teacher depends on a group that is left out.
        lengths = np.sqrt(with_data(weights, weights.data**2) @ np.ones(weights.shape[1], np.float32))
        weights.data /= np.repeat(lengths, np.diff(weights.indptr))
        postings, strengths = weights.T.tocsr(), tally.shares.T.tocsr().data
        strengths *= postings.data
        return cls(study.hashes, tally, strongest(postings, strengths, MAX_POSTINGS), study.labels)

    def score(self, batch: Batch) -> csr_array:
        votes = batch.shared(self._voters, VIEWS[0]).votes(POWERS[0])
        sums = votes @ self.labels
        totals = (votes.sum(axis=1) + DOUBT ** POWERS[0])[entry_rows(sums)]
        return best_allowed(batch, with_data(sums, np.minimum(sums.data / totals, 1)))

    def cues(self, batch: Batch, candidates: csr_array) -> Floats:
        """For each view: the tag's share of the votes at each power, its nearest voter, and the nearest of all."""
        queries, words = entry_rows(candidates), candidates.indices
        columns: list[NDArray[Any]] = []
        for view in VIEWS:
            voters = batch.shared(self._voters, view)
            near = voters.similarities
            ballots = self.labels[near.indices]
            casting = entry_rows(ballots)
            places = entry_places(candidates, entry_rows(near)[casting], ballots.indices)
            casting, signs, places = casting[places >= 0], ballots.data[places >= 0], places[places >= 0]
            nearest, best = np.full(len(batch), np.nan, np.float32), np.zeros(len(words), np.float32)
            np.fmax.at(nearest, entry_rows(near), near.data)
            np.maximum.at(best, places, near.data[casting] * signs)
            for power in POWERS:
                votes = voters.votes(power)
                totals = np.where(np.isnan(nearest), np.nan, votes.sum(axis=1))
                columns.append(np.bincount(places, votes.data[casting] * signs, len(words)) / totals[queries])
            columns += [best / nearest[queries], nearest[queries]]
        return logs(np.stack(columns, axis=1))

    def explain(self, batch: Batch, words: Sequence[Ints]) -> list[list[Evidence]]:
        question, writing, corpus = batch.shared(self._question), batch.shared(writing_of), batch.corpus
        near, evidence = batch.shared(self._voters, VIEWS[0]).similarities, []
        ballots = self.labels[near.indices]
        ballots = select(ballots, ballots.data > 0)
        voters = near.indices[entry_rows(ballots)]
        weights = _weights(writing.terms.kinds[question.terms]) * question.rarities**2
        for query, (rows, wanted) in enumerate(zip(query_slices(question.queries, len(batch)), words, strict=True)):
            own, features = [], question.features[rows]
            cast = slice(*ballots.indptr[near.indptr[query : query + 2]])
            for word in wanted:
                shown = _one_of_each_group(voters[cast][ballots.indices[cast] == word], corpus.groups)
                support = sum(find(row_columns(self.tally.shares, one), features) >= 0 for one in shown) * weights[rows]
                matches = tuple(Match(int(corpus.keys[one]), 0, 0) for one in shown)
                own.append(Evidence(matches=matches, words=telling_words(writing, question.terms[rows], support)))
            evidence.append(own)
        return evidence

    def summary(self) -> dict[str, Any]:
        return {"terms": len(self.hashes), "postings": int(self.postings.nnz)}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "hashes": self.hashes,
            "shape": np.array(self.labels.shape),
            **nest("tally", self.tally.to_arrays()),
            **nest("postings", matrix_to_arrays(self.postings)),
            **nest("labels", matrix_to_arrays(self.labels)),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        videos, words = arrays["shape"].tolist()
        return cls(
            arrays["hashes"],
            Tally.from_arrays(unnest("tally", arrays)),
            matrix_from_arrays(unnest("postings", arrays), videos),
            matrix_from_arrays(unnest("labels", arrays), words),
        )

    def _question(self, batch: Batch) -> Question:
        written = batch.shared(writing_of).terms
        features = find(self.hashes, written.hashes)
        terms = np.flatnonzero(features >= 0)
        queries, features = written.videos[terms], features[terms]
        groups = self.tally.remaining(features, self.tally.left_out(batch, queries, features))
        rarities = np.log1p(batch.counts.groups[queries] / (groups + 1)).astype(np.float32)
        kept = groups > 0
        return Question(terms[kept], queries[kept], features[kept], rarities[kept])

    def _voters(self, batch: Batch, view: int) -> Voters:
        question, corpus, leave_out = batch.shared(self._question), batch.corpus, batch.leave_out
        weights = _weights(batch.shared(writing_of).terms.kinds[question.terms] & view) * question.rarities**2
        kept = weights > 0
        queries, features, weights = question.queries[kept], question.features[kept], weights[kept]
        weights /= np.sqrt(np.bincount(queries, weights**2))[queries]
        starts = np.searchsorted(queries, np.arange(len(batch) + 1)).astype(np.int32)
        asked = csr_array((weights, features.astype(np.int32), starts), shape=(len(batch), len(self.hashes)))

        hidden, places = np.zeros(len(corpus.keys), np.bool_), find(corpus.keys, leave_out.hidden)
        hidden[places[places >= 0]] = True
        chosen = []
        for first in range(0, len(batch), _QUERIES_AT_ONCE):
            reached = asked[first : first + _QUERIES_AT_ONCE] @ self.postings
            for query, (start, end) in enumerate(pairwise(reached.indptr.tolist()), first):
                videos, similarities = reached.indices[start:end], reached.data[start:end]
                own = corpus.keys[videos] == leave_out.videos[query]
                shown = ~(own | hidden[videos] | (corpus.groups[videos] == leave_out.groups[query]))
                chosen.append(_nearest(videos[shown], similarities[shown], corpus.groups))
        starts = np.cumsum([0, *(len(videos) for videos, _, _ in chosen)])
        videos, similarities, groups = map(np.concatenate, zip(*chosen, strict=True))
        near = csr_array((similarities, videos, starts.astype(np.int32)), shape=(len(batch), len(corpus.keys)))
        return Voters(near, groups + starts[entry_rows(near)])


def _nearest(videos: Ints, similarities: Floats, groups: Ints) -> tuple[Ints, Floats, Ints]:
    """The voters among the videos that one query reached, each with the place of its group's first voter."""
    size = SHORTLIST
    while True:
        bar = np.partition(similarities, -size)[-size] if size < len(videos) else 0
        order = np.flatnonzero(similarities >= bar)
        order = order[np.lexsort((videos[order], -similarities[order]))]
        by_group = np.argsort(groups[videos[order]], kind="stable")
        sorted_groups = groups[videos[order[by_group]]]
        turns = np.arange(len(order)) - np.searchsorted(sorted_groups, sorted_groups)
        order = order[np.sort(by_group[turns < MAX_PER_GROUP])[:VOTERS]]
        if len(order) == VOTERS or not bar:
            break
        # A few channels filled the shortlist.
        size *= 4
    _, firsts, back = np.unique(groups[videos[order]], return_index=True, return_inverse=True)
    return videos[order], similarities[order], firsts[back]


def _one_of_each_group(videos: Ints, groups: Ints) -> list[int]:
    firsts: dict[int, int] = {}
    for video in videos[: MAX_MATCHES * MAX_PER_GROUP].tolist():
        firsts.setdefault(groups[video], video)
    return list(firsts.values())[:MAX_MATCHES]


def _weights(kinds: Ints) -> Floats:
    table = sum(weight * (np.arange(256) & kind > 0) for kind, weight in WEIGHTS.items())
    return np.asarray(table, np.float32)[kinds]
