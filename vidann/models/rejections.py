"""How often reviewers have turned each tag down."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays, Ints
from vidann.metrics.folds import scrambled
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus
from vidann.models.videos import Lesson
from vidann.text.sparse import find


@dataclass(frozen=True, slots=True)
class Rejections:
    videos: NDArray[np.int32]  # the keys of those with a rejected tag
    words: NDArray[np.int64]  # sorted; a word stands once for each group in which it was rejected
    pairs: NDArray[np.int64]  # sorted; a hash of each such group and word

    @classmethod
    def count(cls, lessons: Iterable[Lesson], corpus: Corpus) -> Self:
        found = [
            (lesson.key, lesson.group, word)
            for lesson in lessons
            for word in corpus.vocabulary.numbers(lesson.rejected).tolist()
        ]
        table = np.array(found, np.int64).reshape(-1, 3)
        table = table[(table[:, 2] >= 0) & np.isin(table[:, 0], corpus.keys)]
        groups, words = np.unique(table[:, 1:], axis=0).T
        return cls(np.unique(table[:, 0]).astype(np.int32), np.sort(words), np.sort(_pairs(groups, words)))

    def groups(self, batch: Batch, queries: Ints, words: Ints) -> Ints:
        """For each pair of a query and a word, the groups that rejected the word, but for one that is left out."""
        counts: Ints = np.bincount(self.words, minlength=len(batch.corpus.vocabulary))[words]
        some = np.flatnonzero(counts)
        counts[some] -= find(self.pairs, _pairs(batch.leave_out.groups[queries[some]], words[some])) >= 0
        return counts

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**arrays)


def _pairs(groups: Ints, words: Ints) -> NDArray[np.int64]:
    return scrambled(groups, words).astype(np.int64)
