"""Counts of words and of their pairs, in which a group of videos counts at most once."""

import numpy as np
from scipy.sparse import csr_array, vstack

from vidann.core.arrays import Ints
from vidann.text.sparse import BLOCK_ENTRIES, column_sums, ranges, row_blocks, strongest, with_data

# A common word is seen with most of the vocabulary, and says little about nearly all of it. Scoring reads whole rows.
MAX_PARTNERS = 1024
# The pairs that are counted before a block of rows is pruned; this bounds the memory.
_BLOCK_PAIRS = 2_000_000


def group_weights(annotated: csr_array, groups: Ints) -> csr_array:
    """For each video and word of it, 1 / sqrt(the videos of its group that have the word).

    A column's squares then add up to the number of groups that use the word, and a group adds at most 1 to the product
    of two columns. Counts stay sums over videos, so one video's share can be taken out again.
    """
    weights = np.ones(annotated.nnz, np.float32)
    by_group = np.argsort(groups)
    _, sizes = np.unique(groups, return_counts=True)
    by_group, sizes = by_group[np.repeat(sizes > 1, sizes)], sizes[sizes > 1]
    firsts = np.concatenate([[0], np.cumsum(sizes)])
    starts, ends = annotated.indptr[by_group], annotated.indptr[by_group + 1]
    for block in row_blocks(np.add.reduceat(ends - starts, firsts[:-1]), BLOCK_ENTRIES):
        videos = slice(firsts[block.start], firsts[block.stop])
        owners, entries = ranges(starts[videos], ends[videos])
        rows = np.repeat(np.arange(len(sizes[block])) * annotated.shape[1], sizes[block])
        _, uses, repeats = np.unique(rows[owners] + annotated.indices[entries], return_inverse=True, return_counts=True)
        weights[entries] = (repeats**-0.5)[uses]
    return with_data(annotated, weights)


def count_pairs(weights: csr_array, max_partners: int = MAX_PARTNERS) -> csr_array:
    """N(a, b) for each word a and the partners b that it says most about. N(a, a) counts the groups that use a."""
    width = weights.shape[1]
    if not width:
        return csr_array((0, 0), dtype=np.float32)
    by_word = weights.T.tocsr()
    counts = column_sums(with_data(weights, weights.data**2))
    work = np.minimum(pair_counts(by_word, weights), width)
    blocks = []
    for words in row_blocks(work, _BLOCK_PAIRS):
        pairs = by_word[words] @ weights
        # This favours partners that are both often seen with the word and seldom seen without it.
        strengths = pairs.data**2 / counts[pairs.indices]
        blocks.append(strongest(pairs, strengths, max_partners).sorted_indices())
    return vstack(blocks, format="csr")


def pair_counts(left: csr_array, right: csr_array) -> Ints:
    """For each row of `left @ right`, the products that it adds up."""
    sizes = np.diff(right.indptr).astype(np.float32)
    counts: Ints = (with_data(left, np.ones(left.nnz, np.float32)) @ sizes).astype(np.int64)
    return counts
