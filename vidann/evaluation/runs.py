"""What is hidden from a scored video, and what is counted. Words are numbered as in the transcript of all folds."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from vidann.core.arrays import Ints
from vidann.core.uploads import Metadata
from vidann.evaluation.results import POSITIONS, TagsHidden, WordHeldOut
from vidann.metrics.ranking import NO_TAG, top_lists
from vidann.models.batch import Batch
from vidann.models.corpus import Transcript
from vidann.models.interface import Scorer
from vidann.models.tagger import in_batches
from vidann.models.trials import without_words
from vidann.models.videos import Video
from vidann.text.sparse import find, row_columns, select
from vidann.text.words import withhold


class OneHiddenRun:
    """A video is a query for each of some of its words. In the paper's protocol, the word leaves the title too."""

    def __init__(self, transcript: Transcript, answers: csr_array, per_video: int, *, from_text: bool) -> None:
        self._transcript, self._answers, self._per_video, self._from_text = transcript, answers, per_video, from_text
        self.asked: list[int] = []
        self._lists: dict[str, list[Ints]] = defaultdict(list)

    def add(self, whole: Batch, models: Mapping[str, Scorer]) -> None:
        numbers = self._transcript.vocabulary.numbers_of(whole.corpus.vocabulary).astype(np.int32)
        for videos in in_batches(self._queries(whole.videos, numbers[whole.corpus.totals.any(axis=0)])):
            batch = replace(whole, videos=videos, words_are_known=self._from_text)
            for name, model in models.items():
                lists, _ = top_lists(batch.scores(model), POSITIONS)
                self._lists[name].append(np.where(lists == NO_TAG, lists, numbers[lists]))

    def results(self) -> dict[str, WordHeldOut]:
        asked = np.array(self.asked)
        return {name: WordHeldOut.of(np.concatenate(lists), asked) for name, lists in self._lists.items()}

    def sizes(self) -> dict[str, int]:
        return {"queries": len(self.asked), "words": len(set(self.asked))}

    def _queries(self, videos: Sequence[Video], learnt: Ints) -> Iterator[Video]:
        for video in videos:
            words = row_columns(self._answers, int(np.searchsorted(self._transcript.keys, video.key)))
            words = np.random.default_rng(video.key).permutation(words[find(learnt, words) >= 0])
            for word in words[: self._per_video].tolist():
                self.asked.append(word)
                key = self._transcript.vocabulary.key(word)
                if self._from_text:
                    yield replace(video, metadata=withhold(video.metadata, key))
                else:
                    yield without_words(video, {key})


class AllHiddenRun:
    """A video shows no tags. `view` gives what it does show, or None if it is not to be scored."""

    def __init__(
        self, transcript: Transcript, ranked: NDArray[np.bool_], view: Callable[[Video], Video | None]
    ) -> None:
        self._transcript, self._ranked, self._view = transcript, ranked, view
        tags = transcript.tags
        self._truth = select(tags, ranked[tags.indices])
        self._places: list[int] = []
        self._scores: dict[str, list[csr_array]] = defaultdict(list)
        self._folds: dict[str, list[TagsHidden]] = defaultdict(list)
        self._fold_sizes: list[int] = []

    def add(self, whole: Batch, models: Mapping[str, Scorer]) -> None:
        numbers = self._transcript.vocabulary.numbers_of(whole.corpus.vocabulary).astype(np.int32)
        for videos in in_batches(self._queries(whole.videos)):
            batch = replace(whole, videos=videos)
            for name, model in models.items():
                scores = batch.scores(model)
                scores = csr_array(
                    (scores.data, numbers[scores.indices], scores.indptr), shape=(len(batch), len(self._ranked))
                )
                self._scores[name].append(select(scores, self._ranked[scores.indices]))

    def end_fold(self) -> None:
        """Each fold is measured on its own, because scores from two taggers do not belong in one ranking."""
        if places := self._places[sum(self._fold_sizes) :]:
            self._fold_sizes.append(len(places))
            for name, scores in self._scores.items():
                self._folds[name].append(TagsHidden.of(vstack(scores, format="csr"), self._truth[places]))
            self._scores.clear()

    def results(self) -> dict[str, TagsHidden]:
        return {name: TagsHidden.mean(folds, self._fold_sizes) for name, folds in self._folds.items()}

    def sizes(self) -> dict[str, int]:
        return {"videos": len(self._places), "tags": len(np.unique(self._truth[self._places].indices))}

    def _queries(self, videos: Sequence[Video]) -> Iterator[Video]:
        for video in videos:
            place = int(np.searchsorted(self._transcript.keys, video.key))
            if len(row_columns(self._truth, place)) and (shown := self._view(video)):
                self._places.append(place)
                yield shown


def untagged(video: Video) -> Video:
    return replace(video, metadata=replace(video.metadata, tags=()), rejected=frozenset())


def pictures_only(video: Video) -> Video | None:
    return replace(untagged(video), metadata=Metadata()) if len(video.rows) else None
