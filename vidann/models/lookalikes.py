"""The library's videos that have a row near one of a query's: the paper's V_NN."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Floats, Ints
from vidann.models.batch import Batch
from vidann.text.sparse import find

Doubles = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Kernel:
    """p(v_q | v_s) = max(exp(-d² / 2 sigma²), epsilon). The Gaussian's constant factor is folded into epsilon."""

    sigma: float
    log_epsilon: float
    damping: float
    """The product over a query's n rows is raised to the power n ** -damping. The paper's is 0."""

    def log_lift(self, distances: Doubles) -> Doubles:
        """log(p(v_q | v_s) / epsilon)"""
        return np.maximum(-distances / (2 * self.sigma**2) - self.log_epsilon, 0)

    def powers(self, row_counts: Ints) -> Doubles:
        return np.maximum(row_counts, 1.0) ** -self.damping


@dataclass(frozen=True, slots=True)
class Lookalikes:
    """A hit is one neighbour of one row of a query. A pair is a query and a video that it has hits in.

    Hits are sorted by pair, then by row, then nearest first. Pairs are sorted by query, then by group.
    """

    hit_pairs: Ints
    hit_rows: Ints  # counted over the whole batch
    hit_ranks: Ints
    hit_distances: Doubles
    hit_spans: Floats
    runs: Ints  # the first of each run of hits that share a pair and a row
    pair_queries: Ints
    pair_videos: Ints  # places in the corpus
    pair_row_counts: Ints  # the paper's N_Vs
    pair_words: csr_array  # (pairs, words) the corpus's weights, all positive
    voters: Ints  # the first of each run of pairs that share a query and a group

    def video_log_lifts(self, kernel: Kernel) -> Doubles:
        """For each pair, the log of the product over the query's rows in equation 4, divided by epsilon for each."""
        lifts = kernel.log_lift(self.hit_distances)
        sizes = np.diff(self.runs, append=len(lifts))
        pairs, nearest = self.hit_pairs[self.runs], lifts[self.runs]
        rows = np.maximum(self.pair_row_counts[pairs], sizes)
        found = np.add.reduceat(np.exp(lifts - np.repeat(nearest, sizes)), self.runs)
        row_lifts = nearest + np.log((found + (rows - sizes) * np.exp(-nearest)) / rows)
        return np.bincount(pairs, row_lifts, len(self.pair_queries)).astype(np.float64)

    def one_vote_a_group(self, log_votes: Doubles) -> Doubles:
        """The videos of a group share the vote of the best of them."""
        sizes = np.diff(self.voters, append=len(log_votes))
        relative = np.exp(log_votes - np.repeat(np.maximum.reduceat(log_votes, self.voters), sizes))
        shared: Doubles = log_votes - np.repeat(np.log(np.add.reduceat(relative, self.voters)), sizes)
        return shared


def find_lookalikes(batch: Batch) -> Lookalikes:
    corpus, neighbours = batch.corpus, batch.neighbours
    places = find(corpus.keys, neighbours.videos)
    rows, ranks = np.nonzero(places >= 0)
    queries = np.repeat(np.arange(len(batch)), batch.row_counts)[rows]
    distinct, inverse = np.unique(places[rows, ranks], return_inverse=True)
    group_order = np.argsort(np.argsort(corpus.groups[distinct], kind="stable"))
    order = np.argsort(queries * len(distinct) + group_order[inverse], kind="stable")
    rows, ranks, queries, videos = rows[order], ranks[order], queries[order], distinct[inverse[order]]
    opens_pair = _changes(queries) | _changes(videos)
    pair_queries, pair_videos = queries[opens_pair], videos[opens_pair]
    return Lookalikes(
        hit_pairs=np.cumsum(opens_pair) - 1,
        hit_rows=rows,
        hit_ranks=ranks,
        hit_distances=neighbours.distances[rows, ranks].astype(np.float64),
        hit_spans=neighbours.spans[rows, ranks],
        runs=np.flatnonzero(opens_pair | _changes(rows)),
        pair_queries=pair_queries,
        pair_videos=pair_videos,
        pair_row_counts=np.maximum(corpus.row_counts[pair_videos], 1),
        pair_words=abs(corpus.weights[pair_videos]),
        voters=np.flatnonzero(_changes(pair_queries) | _changes(corpus.groups[pair_videos])),
    )


def _changes(values: Ints) -> NDArray[np.bool_]:
    changes: NDArray[np.bool_] = np.diff(values, prepend=-1) != 0
    return changes
