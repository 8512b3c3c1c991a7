"""Videos to be scored together. Whatever more than one model needs is worked out once, when first asked for."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.core.neighbours import NOBODY, LeaveOut, Neighbours, Searcher
from vidann.models.corpus import Corpus, marked
from vidann.models.counts import Counts
from vidann.models.videos import Video
from vidann.text.sparse import incidence, values_at
from vidann.text.tags import tag_key
from vidann.text.words import Annotation

if TYPE_CHECKING:
    from vidann.models.interface import Scorer

# Rows of the library that are fetched for each row of a video. Beyond about this many, votes are too weak to matter.
NEIGHBOURS = 32

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Batch:
    """Each video is a query, and shows only what the models may see. It is never counted as its own teacher."""

    videos: Sequence[Video]
    corpus: Corpus
    searcher: Searcher
    hidden: NDArray[np.int32]  # sorted
    without_groups: bool = False
    """Whether a query leaves out its whole group, as it must when it is a test."""
    words_are_known: bool = False
    """Whether the words of the title and description are ruled out as answers, as the visible tags always are."""
    blocked: Collection[str] = ()
    """The keys that were blocked or merged away since the fit."""
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.videos)

    def shared(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """`make(self, *arguments)`, computed once for all the models."""
        if (make, arguments) not in self._shared:
            self._shared[make, arguments] = make(self, *arguments)
        return cast(T, self._shared[make, arguments])

    def scores(self, model: "Scorer") -> csr_array:
        """A model's scores, computed once for the fusion, its evidence and the evaluation."""
        if id(model) not in self._shared:
            # The model is kept with them, so that no other can take its id.
            self._shared[id(model)] = (model, model.score(self).sorted_indices())
        return cast(csr_array, self._shared[id(model)][1])

    @cached_property
    def leave_out(self) -> LeaveOut:
        keys = np.array([video.key for video in self.videos], np.int32)
        groups = np.array([video.group if self.without_groups else NOBODY for video in self.videos], np.int64)
        return LeaveOut(keys, groups, self.hidden)

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.corpus, self.leave_out)

    @cached_property
    def annotations(self) -> list[Annotation]:
        return [Annotation.of(video.metadata) for video in self.videos]

    @cached_property
    def tags(self) -> csr_array:
        """(queries, words) the visible tags that are in the vocabulary."""
        return self._numbered([annotation.tags for annotation in self.annotations])

    @cached_property
    def words(self) -> csr_array:
        """(queries, words) the same for the other words of the title and description."""
        return self._numbered([annotation.words for annotation in self.annotations])

    @cached_property
    def known(self) -> csr_array:
        """(queries, words) what must not be suggested."""
        tags = self._numbered([{*map(tag_key, video.metadata.tags), *video.rejected} for video in self.videos])
        return tags + self.words if self.words_are_known else tags

    @cached_property
    def offered(self) -> NDArray[np.bool_]:
        """(words,) what may be suggested at all. A model should apply it before it cuts its lists short."""
        return self.corpus.offered & ~marked(self.corpus.vocabulary, self.blocked)

    def allows(self, queries: Ints, words: Ints) -> NDArray[np.bool_]:
        """For each pair of a query and a word, whether the word is offered, new to it, and still in the vocabulary."""
        present = self.corpus.listed[words] | (self.counts.uses(queries, words) > 0)
        allowed: NDArray[np.bool_] = present & self.offered[words] & (values_at(self.known, queries, words) == 0)
        return allowed

    @cached_property
    def row_counts(self) -> NDArray[np.intp]:
        return np.array([len(video.rows) for video in self.videos], np.intp)

    @cached_property
    def neighbours(self) -> Neighbours:
        """For the rows of all the queries, end to end. Queries that differ only in their words are searched once."""
        firsts: dict[tuple[int, int, int], int] = {}
        twins = [firsts.setdefault((one.key, one.group, id(one.rows)), place) for place, one in enumerate(self.videos)]
        sizes = np.where(np.arange(len(self)) == twins, self.row_counts, 0)
        if not sizes.any() or not self.corpus.row_counts.any():
            shape = (self.row_counts.sum(), 1)
            return Neighbours(
                np.full(shape, np.inf, np.float32), np.full(shape, NOBODY, np.int32), np.zeros((*shape, 2), np.float32)
            )
        found = self.searcher.search(
            np.concatenate([video.rows.vectors for video in compress(self.videos, sizes)]),
            NEIGHBOURS,
            LeaveOut(np.repeat(self.leave_out.videos, sizes), np.repeat(self.leave_out.groups, sizes), self.hidden),
        )
        shifts = (np.cumsum(sizes) - sizes)[twins] - (np.cumsum(self.row_counts) - self.row_counts)
        rows = np.arange(self.row_counts.sum()) + np.repeat(shifts, self.row_counts)
        return Neighbours(found.distances[rows], found.videos[rows], found.spans[rows], found.coverage)

    def _numbered(self, keys: Sequence[Collection[str]]) -> csr_array:
        numbers = self.corpus.vocabulary.numbers(key for own in keys for key in own)
        rows = np.split(numbers, np.cumsum(list(map(len, keys))))[:-1]
        return incidence([np.sort(row[row >= 0]) for row in rows], len(self.corpus.vocabulary))
