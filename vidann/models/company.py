"""What a video's likeliest candidates say about its others: where `football` is likely, so is `sports`."""

import numpy as np
from scipy.sparse import csr_array

from vidann.core.arrays import Floats
from vidann.metrics.ranking import top_lists
from vidann.models.batch import Batch
from vidann.text.sparse import entry_rows, select, summing, values_at, with_data

# Only this many of a video's candidates have a say.
_LEADERS = 10
# Groups without the partner that are added to each leader's, so that a rare one is sure of nothing.
_DOUBT = 1


def leaders_of(scores: csr_array) -> csr_array:
    """Each by how far it scores above the first that is left out, so that it does not matter which of two that is."""
    _, values = top_lists(scores, _LEADERS + 1)
    leads = scores.data - values[entry_rows(scores), -1]
    return select(with_data(scores, leads), leads > 0)


def company(batch: Batch, leaders: csr_array, candidates: csr_array) -> Floats:
    """(candidates, 2) how often each goes with the leaders, and how often they go with it."""
    counts, queries, width = batch.counts, entry_rows(leaders), len(batch)
    pairs = counts.pairs(queries, leaders.indices)
    pairs = select(pairs, pairs.indices != leaders.indices[entry_rows(pairs)])
    shares = leaders.data / np.bincount(queries, leaders.data)[queries]
    rows, words = entry_rows(candidates), candidates.indices
    following, together = (
        values_at((summing(queries, width, weights) @ pairs).sorted_indices(), rows, words)
        for weights in (shares / (counts.uses(queries, leaders.indices) + _DOUBT), shares)
    )
    cues: Floats = np.sqrt([following, together / (counts.uses(rows, words) + _DOUBT)], dtype=np.float32).T
    return cues
