"""Counts of words and of their pairs, in which a group of videos counts at most once."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from vidann.core.arrays import Ints
from vidann.text.sparse import entry_rows, strongest, with_data

# A common word is seen with most of the vocabulary, and says little about nearly all of it. Scoring reads whole rows.
MAX_PARTNERS = 1024
# The pairs that are counted before a block of rows is pruned; this bounds the memory.
_BLOCK_PAIRS = 20_000_000


def group_weights(annotated: csr_array, groups: Ints) -> csr_array:
    """For each video and word of it, 1 / sqrt(the videos of its group that have the word).

    A column's squares then add up to the number of groups that use the word, and a group adds at most 1 to the product
    of two columns. Counts stay sums over videos, so one video's share can be taken out again.
    """
    _, group_places = np.unique(groups, return_inverse=True)
    uses = group_places[entry_rows(annotated)] * np.int64(annotated.shape[1]) + annotated.indices
    _, use_places, repeats = np.unique(uses, return_inverse=True, return_counts=True)
    return with_data(annotated, (repeats**-0.5).astype(np.float32)[use_places])


def count_pairs(weights: csr_array, max_partners: int = MAX_PARTNERS) -> csr_array:
    """N(a, b) for each word a and the partners b that it says most about. N(a, a) counts the groups that use a."""
    width = weights.shape[1]
    if not width:
        return csr_array((0, 0), dtype=np.float32)
    by_word = weights.T.tocsr()
    counts = np.bincount(weights.indices, weights.data**2, width)
    work = np.minimum(np.bincount(weights.indices, np.diff(weights.indptr)[entry_rows(weights)], width), width)
    edges = [0, *np.flatnonzero(np.diff(np.cumsum(work) // _BLOCK_PAIRS)) + 1, width]
    blocks = []
    for start, end in pairwise(edges):
        pairs = by_word[start:end] @ weights
        # This favours partners that are both often seen with the word and seldom seen without it.
        strengths = pairs.data**2 / counts[pairs.indices]
        blocks.append(strongest(pairs, strengths, max_partners).sorted_indices())
    return vstack(blocks, format="csr")
