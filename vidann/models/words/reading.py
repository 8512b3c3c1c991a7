"""What the text models share when they score a batch."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Floats, Ints
from vidann.models.batch import Batch
from vidann.models.evidence import MAX_WORDS
from vidann.text.sparse import entry_rows, select, strongest
from vidann.text.stop_lists import stop_words_among
from vidann.text.terms import Writing

# The longest list that is ever measured.
MAX_SCORES = 200
# Stands in for zero under a logarithm.
_LEAST_CUE = 0.01
# A term is named as evidence if it weighs this much against the strongest.
_MIN_SUPPORT = 0.3


def writing_of(batch: Batch) -> Writing:
    return Writing.of([video.metadata for video in batch.videos])


def best_allowed(batch: Batch, scores: csr_array) -> csr_array:
    scores = scores.sorted_indices()
    scores = select(scores, (scores.data > 0) & batch.allows(entry_rows(scores), scores.indices))
    return strongest(scores, scores.data, MAX_SCORES)


def logs(cues: NDArray[Any]) -> Floats:
    """The ranker adds up evidence, which multiplies chances."""
    return np.asarray(np.log(np.maximum(cues, 0) + _LEAST_CUE), np.float32)


def telling_words(writing: Writing, terms: Ints, support: NDArray[Any]) -> tuple[str, ...]:
    """Those of one video's terms that speak most for a tag."""
    order = np.argsort(-support, kind="stable")
    terms = terms[order[support[order] > _MIN_SUPPORT * support.max(initial=0)]]
    words = {word.lower(): word for word in spelt(writing, writing.terms.firsts[terms], writing.terms.lasts[terms])}
    stopped = stop_words_among(words)  # They may sway a score, but are no reason to a reviewer.
    return tuple(word for key, word in words.items() if key not in stopped)


def spelt(writing: Writing, firsts: Ints, lasts: Ints) -> tuple[str, ...]:
    """The first few distinct runs of units, as the video spells them. Those that overlap are shown as one."""
    units = writing.units
    runs: list[tuple[int, int]] = []
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        for place, (start, end) in enumerate(runs):
            # Characters with no space between them are joined too.
            if units.starts[first] <= units.ends[end] and units.starts[start] <= units.ends[last]:
                runs[place] = min(first, start), max(last, end)
                break
        else:
            runs.append((first, last))
            if len(runs) == MAX_WORDS:
                break
    shown: dict[str, str] = {}
    for run in runs:
        shown.setdefault(units.spelling(*run).casefold(), units.spelling(*run))
    return tuple(shown.values())


def query_slices(queries: Ints, count: int) -> Iterable[slice]:
    """Each query's stretch of a sorted array."""
    starts = np.searchsorted(queries, np.arange(count + 1)).tolist()
    return map(slice, starts, starts[1:])
