"""When a tag is seen, and which tagged videos look the same."""

from collections.abc import Sequence

import numpy as np

from vidann.core.arrays import Floats, Ints
from vidann.core.suggestions import Match
from vidann.models.batch import Batch
from vidann.models.evidence import MAX_MATCHES, MAX_SPANS
from vidann.text.sparse import entry_rows, find

# A tag is seen in a row where it is at least this strong, against the row where it is strongest.
_MIN_SHARE = 0.5
# Rows this close are one span: a fade, a blank or a brief cutaway does not end a subject.
_MAX_GAP_SECONDS = 1.5


def seen_during(spans: Floats, strengths: Floats) -> tuple[tuple[float, float], ...]:
    """The spans that say most for a tag, in time order. A strength of 0 is what any video would get."""
    rows = np.flatnonzero((strengths >= _MIN_SHARE * strengths.max()) & (strengths > 0))
    if not len(rows):
        return ()
    starts, ends = spans[rows].T
    firsts = np.flatnonzero(np.concatenate([[True], starts[1:] > ends[:-1] + _MAX_GAP_SECONDS]))
    weights = np.add.reduceat(strengths[rows] * (ends - starts), firsts)
    kept = np.sort(np.argsort(-weights, kind="stable")[:MAX_SPANS])
    return tuple(zip(starts[firsts][kept].tolist(), np.maximum.reduceat(ends, firsts)[kept].tolist(), strict=True))


def similar_videos(batch: Batch, words: Sequence[Ints]) -> list[list[tuple[Match, ...]]]:
    """For each query and word, the nearest videos that have it, each from another group."""
    corpus, neighbours = batch.corpus, batch.neighbours
    matches: list[list[tuple[Match, ...]]] = []
    for wanted, end, count in zip(words, np.cumsum(batch.row_counts), batch.row_counts, strict=True):
        if not count or not len(wanted):
            matches.append([()] * len(wanted))
            continue
        rows = slice(end - count, end)
        hits = np.argsort(neighbours.distances[rows], axis=None, kind="stable")
        places = find(corpus.keys, neighbours.videos[rows].ravel()[hits])
        firsts = np.sort(np.unique(places, return_index=True)[1])
        firsts = firsts[places[firsts] >= 0]
        places, spans = places[firsts], neighbours.spans[rows].reshape(-1, 2)[hits[firsts]]
        uses = corpus.weights[places]
        users = entry_rows(uses)
        own = []
        for word in wanted:
            by_group: dict[int, Match] = {}
            for user in users[uses.indices == word]:
                place = places[user]
                by_group.setdefault(corpus.groups[place], Match(int(corpus.keys[place]), *spans[user].tolist()))
                if len(by_group) == MAX_MATCHES:
                    break
            own.append(tuple(by_group.values()))
        matches.append(own)
    return matches
