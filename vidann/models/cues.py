"""A query's own tags and words, the paper's w_q, and what they say about every other word."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.models.batch import Batch
from vidann.text.sparse import entry_rows, select, with_data


@dataclass(frozen=True, slots=True)
class Cues:
    queries: Ints  # (cues,) sorted
    words: Ints  # (cues,)
    ratios: csr_array  # (cues, words) p(w_q | w_h) / p(w_q), unsmoothed


def find_cues(batch: Batch) -> Cues:
    counts = batch.counts
    own = (batch.tags + batch.words).sorted_indices()
    uses = counts.uses(entry_rows(own), own.indices)
    queries, words, uses = entry_rows(own)[uses > 0], own.indices[uses > 0], uses[uses > 0]
    pairs = counts.pairs(queries, words)
    cues = entry_rows(pairs)
    partner_uses = counts.uses(queries[cues], pairs.indices)
    ratios = pairs.data * (counts.groups[queries] / uses)[cues] / np.where(partner_uses > 0, partner_uses, np.inf)
    return Cues(queries, words, select(with_data(pairs, ratios.astype(np.float32)), ratios > 0))


def log_lifts(ratios: NDArray[np.float32], smoothing: float) -> NDArray[np.float32]:
    """The log of (1 - smoothing) p(w_q | w_h) + smoothing p(w_q), less that of a pair which was never seen."""
    return np.log1p(ratios * np.float32((1 - smoothing) / smoothing))
