"""Why a word was suggested: which seconds, which tagged videos, which of the video's own words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Floats, Ints
from vidann.core.suggestions import Evidence, Match
from vidann.models.batch import Batch
from vidann.models.cues import find_cues
from vidann.models.lookalikes import Doubles, Kernel, find_lookalikes
from vidann.text.sparse import values_at

# Evidence is for a person to glance at.
MAX_MATCHES = 3
MAX_SPANS = 5
MAX_WORDS = 5
# A row is named if it speaks for the word at least this strongly, against the row that does so most.
_MIN_ROW_SUPPORT = 0.5


def picture_evidence(batch: Batch, words: Sequence[Ints], kernel: Kernel, log_votes: Doubles) -> list[list[Evidence]]:
    """`log_votes` ranks the pairs of a query and a lookalike. One that is no nearer than epsilon is no evidence."""
    found, corpus = batch.shared(find_lookalikes), batch.corpus
    lifts = kernel.log_lift(found.hit_distances)
    row_best = np.zeros(batch.row_counts.sum())
    np.maximum.at(row_best, found.hit_rows, lifts)
    hit_shares = np.exp(lifts - row_best[found.hit_rows])
    hit_shares = hit_shares / np.bincount(found.hit_rows, hit_shares)[found.hit_rows] * (lifts > 0)
    pair_starts = np.searchsorted(found.hit_pairs, np.arange(len(found.pair_queries) + 1))
    nearest_hits = np.lexsort((found.hit_distances, found.hit_pairs))[pair_starts[:-1]]
    first_rows = np.cumsum(batch.row_counts) - batch.row_counts

    evidence = []
    for query, (pairs, carried) in enumerate(_blocks(found.pair_words, found.pair_queries, words)):
        hits = slice(pair_starts[pairs.start], pair_starts[pairs.stop])
        rows = found.hit_rows[hits] - first_rows[query]
        order = np.argsort(-log_votes[pairs], kind="stable")
        order = order[lifts[nearest_hits[pairs]][order] > 0]
        own = []
        for has_word in carried.T > 0:
            best = _one_of_each_group(pairs.start + order[has_word[order]], found.pair_videos, corpus.groups)
            if not best:
                own.append(Evidence())
                continue
            support = np.bincount(rows, hit_shares[hits] * has_word[found.hit_pairs[hits] - pairs.start])
            support[found.hit_rows[nearest_hits[best[0]]] - first_rows[query]] = max(support.max(), 1e-300)
            matches = tuple(
                Match(int(corpus.keys[found.pair_videos[pair]]), *found.hit_spans[nearest_hits[pair]].tolist())
                for pair in best
            )
            own.append(Evidence(_seconds(batch.videos[query].rows.spans, support), matches))
        evidence.append(own)
    return evidence


def word_evidence(batch: Batch, words: Sequence[Ints]) -> list[list[tuple[str, ...]]]:
    """The video's own words that make each word likelier, strongest first, as the video spells them."""
    cues, vocabulary = batch.shared(find_cues), batch.corpus.vocabulary
    evidence = []
    for annotation, (own, ratios) in zip(batch.annotations, _blocks(cues.ratios, cues.queries, words), strict=True):
        spellings = annotation.words | annotation.tags
        spelt = [spellings[vocabulary.key(word)] for word in cues.words[own]] if ratios.size else []
        order = np.argsort(-ratios.T, axis=1, kind="stable")[:, :MAX_WORDS]
        evidence.append(
            [tuple(spelt[cue] for cue in best if ratios[cue, place] >= 1) for place, best in enumerate(order.tolist())]
        )
    return evidence


def _blocks(matrix: csr_array, row_queries: Ints, words: Sequence[Ints]) -> Iterator[tuple[slice, Floats]]:
    """For each query, its rows of the matrix, and their values at its words."""
    wanted = np.zeros((len(words), max(map(len, words), default=0)), np.int64)
    for query, own in enumerate(words):
        wanted[query, : len(own)] = own
    values = values_at(matrix, np.arange(len(row_queries))[:, None], wanted[row_queries])
    starts = np.searchsorted(row_queries, np.arange(len(words) + 1))
    for query, own in enumerate(words):
        rows = slice(starts[query], starts[query + 1])
        yield rows, values[rows, : len(own)]


def _one_of_each_group(pairs: Ints, videos: Ints, groups: Ints) -> list[int]:
    firsts: dict[int, int] = {}
    for pair in pairs:
        firsts.setdefault(groups[videos[pair]], pair)
        if len(firsts) == MAX_MATCHES:
            break
    return list(firsts.values())


def _seconds(spans: Floats, support: NDArray[Any]) -> tuple[tuple[float, float], ...]:
    """The strongest stretches of touching rows, in time order."""
    stretches: list[list[float]] = []
    for row in np.flatnonzero(support >= _MIN_ROW_SUPPORT * support.max()):
        start, end = spans[row].tolist()
        if stretches and start <= stretches[-1][2]:
            stretches[-1] = [max(stretches[-1][0], support[row]), stretches[-1][1], max(stretches[-1][2], end)]
        else:
            stretches.append([support[row], start, end])
    return tuple(sorted((start, end) for _, start, end in sorted(stretches, reverse=True)[:MAX_SPANS]))
