"""What the text models share when they score a batch."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.models.batch import Batch
from vidann.models.evidence import MAX_WORDS
from vidann.text.sparse import entry_rows, select, strongest
from vidann.text.terms import Writing

# The longest list that is ever measured.
MAX_SCORES = 200


def writing_of(batch: Batch) -> Writing:
    return Writing.of([video.metadata for video in batch.videos])


def best_allowed(batch: Batch, scores: csr_array) -> csr_array:
    scores = scores.sorted_indices()
    scores = select(scores, (scores.data > 0) & batch.allows(entry_rows(scores), scores.indices))
    return strongest(scores, scores.data, MAX_SCORES)


def spelt(writing: Writing, firsts: Ints, lasts: Ints) -> tuple[str, ...]:
    """The first few distinct runs of units, as the video spells them. None overlaps an earlier one."""
    shown: dict[str, str] = {}
    taken: set[int] = set()
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        if taken.isdisjoint(range(first, last + 1)):
            taken.update(range(first, last + 1))
            spelling = writing.units.spelling(first, last)
            shown.setdefault(spelling.casefold(), spelling)
            if len(shown) == MAX_WORDS:
                break
    return tuple(shown.values())


def query_slices(queries: Ints, count: int) -> Iterable[slice]:
    """Each query's stretch of a sorted array."""
    starts = np.searchsorted(queries, np.arange(count + 1)).tolist()
    return map(slice, starts, starts[1:])
