"""A query's own tags and words, the paper's w_q, and what they say about every other word."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from vidann.core.arrays import Floats, Ints
from vidann.models.batch import Batch
from vidann.text.sparse import entry_rows, select, with_data


@dataclass(frozen=True, slots=True)
class Cues:
    queries: Ints  # (cues,) sorted
    words: Ints  # (cues,)
    ratios: csr_array  # (cues, words) p(w_q | w_h) / p(w_q), unsmoothed


@dataclass(frozen=True, slots=True)
class Smoothing:
    """p(w_q | w_h) = (1 - background) N(w_q, w_h) / (N(w_h) + pseudo_count) + background p(w_q)"""

    background: float
    pseudo_count: float
    """Without it, a word of two videos is certain of everything else that they say."""
    damping: float
    """The product over a query's n words is raised to the power n ** -damping. The paper's is 0."""

    def log_lifts(self, ratios: Floats, uses: Floats) -> Floats:
        """log p(w_q | w_h), less that of a pair which was never seen. `uses` is N(w_h)."""
        lifts: Floats = np.log1p(ratios * uses / (uses + self.pseudo_count) * (1 / self.background - 1))
        return lifts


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
