"""Held-out videos, in each situation that an upload can be in, on which models are tuned and compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.core.features import Rows
from vidann.core.neighbours import Searcher
from vidann.metrics.folds import spread_sample
from vidann.metrics.ranking import hits_in, tag_averaged_f1
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus
from vidann.models.priors import NO_PRIORS, Priors
from vidann.models.videos import Teachers, Video
from vidann.text.sparse import entry_rows, incidence, row_columns, select
from vidann.text.tags import tag_key
from vidann.text.words import withhold

# Enough to tell a handful of parameters apart, and few enough that tuning takes seconds on a library of any size.
MAX_VIDEOS = 1000
# The paper's models try each of their settings on a trial. More queries choose no better, and take longer.
MAX_QUERIES = 300
MAX_PER_GROUP = 25
MAX_ROWS = 12_000
MAX_ROWS_PER_VIDEO = 60
# On fewer queries than this, the best parameters are an accident.
MIN_QUERIES = 12
# About six places in all, fading out so that the measure does not jump when two tags change places.
POSITION_WEIGHTS = np.concatenate([[1], 0.82 ** np.arange(15)])
# Alone, the F1 would give up half of the right suggestions for a gain no larger than its own noise.
PRECISION_SHARE = 0.2
# Without it, most of that noise comes from the words of one or two queries.
PSEUDO_COUNT = 5


class Situation(StrEnum):
    """What is known of an upload. One that has tags may have text too."""

    PICTURES = "pictures"
    TEXT = "text"
    TAGS = "tags"
    PICTURES_AND_TEXT = "pictures and text"
    PICTURES_AND_TAGS = "pictures and tags"


def situations_of(batch: Batch) -> list[Situation]:
    situations = []
    for rows, tags, words in zip(
        batch.row_counts, np.diff(batch.tags.indptr), np.diff(batch.words.indptr), strict=True
    ):
        if tags:
            situations.append(Situation.PICTURES_AND_TAGS if rows else Situation.TAGS)
        elif words:
            situations.append(Situation.PICTURES_AND_TEXT if rows else Situation.TEXT)
        else:
            situations.append(Situation.PICTURES)
    return situations


@dataclass(frozen=True, slots=True)
class Trial:
    batch: Batch
    answers: csr_array  # (queries, words) what was hidden

    def measure(self, lists: Ints) -> float:
        """Mainly an F1 averaged over words, so that a rare tag counts as much as a common one."""
        precision = (hits_in(lists, self.answers) @ POSITION_WEIGHTS[: lists.shape[1]]).mean() / POSITION_WEIGHTS.sum()
        f1 = tag_averaged_f1(lists, self.answers, POSITION_WEIGHTS, PSEUDO_COUNT)
        return float(f1 ** (1 - PRECISION_SHARE) * precision**PRECISION_SHARE)


@dataclass(frozen=True, eq=False)
class Training:
    """All that a model may learn from. Of the teachers, only those in `corpus.keys` may be used."""

    teachers: Teachers
    corpus: Corpus
    searcher: Searcher
    hidden: NDArray[np.int32]
    priors: Priors = NO_PRIORS

    @cached_property
    def trials(self) -> dict[Situation, Trial]:
        """One for each situation that enough of the library's videos can be put in."""
        trials = {}
        for situation, cases in self._cases().items():
            batch = self.batch([video for video, _ in cases])
            fitting = [case for case, own in zip(cases, situations_of(batch), strict=True) if own == situation]
            if len(fitting) >= MIN_QUERIES:
                answers = incidence([words for _, words in fitting], len(self.corpus.vocabulary))
                unchanged = len(fitting) == len(cases)
                trials[situation] = Trial(batch if unchanged else self.batch([video for video, _ in fitting]), answers)
        return trials

    @cached_property
    def sample(self) -> Batch:
        """The held-out videos, with nothing hidden."""
        return self.batch(self.videos_at(self.draw(MAX_VIDEOS, MAX_ROWS)))

    @cached_property
    def has_tags(self) -> bool:
        return bool((self.corpus.weights.data > 0).any())

    @cached_property
    def answers(self) -> csr_array:
        """Each teacher's tags. In a library that has none, its words."""
        weights = self.corpus.weights
        return select(weights, weights.data > 0) if self.has_tags else weights

    def draw(self, videos: int, rows: int) -> Ints:
        """The places of teachers with answers, spread over the groups: so many with pictures, and so many without."""
        corpus = self.corpus
        places = np.flatnonzero(np.diff(self.answers.indptr))
        chosen = []
        # Videos with pictures are sampled on their own, or a library that is mostly text would leave none to tune on.
        for pool in (places[corpus.row_counts[places] > 0], places[corpus.row_counts[places] == 0]):
            drawn = pool[spread_sample(corpus.groups[pool], videos, MAX_PER_GROUP, corpus.marks[pool])]
            chosen.append(drawn[np.cumsum(np.minimum(corpus.row_counts[drawn], MAX_ROWS_PER_VIDEO)) <= rows])
        return np.concatenate(chosen)

    def videos_at(self, places: Ints) -> list[Video]:
        keys = self.corpus.keys[places].tolist()
        videos = {
            video.key: replace(video, rows=video.rows.thinned(MAX_ROWS_PER_VIDEO))
            for video in self.teachers.videos(sorted(keys))
        }
        return [videos[key] for key in keys if key in videos]

    def batch(self, videos: Sequence[Video]) -> Batch:
        return Batch(videos, self.corpus, self.searcher, self.hidden, without_groups=True)

    def _cases(self) -> dict[Situation, list[tuple[Video, Ints]]]:
        answers = self.answers[np.searchsorted(self.corpus.keys, self.sample.leave_out.videos)]
        answers = select(answers, self.sample.counts.uses(entry_rows(answers), answers.indices) > 0)
        cases = [(video, row_columns(answers, place)) for place, video in enumerate(self.sample.videos)]
        cases = [(video, words) for video, words in cases if len(words)]
        pictured = [(video, words) for video, words in cases if len(video.rows)][:MAX_QUERIES]
        blind = [(replace(video, rows=Rows.none()), words) for video, words in cases[-MAX_VIDEOS:][:MAX_QUERIES]]
        return {
            Situation.PICTURES: [(_showing(video, text=False), words) for video, words in pictured],
            Situation.TEXT: list(self._text_only(blind)),
            Situation.TAGS: list(self._one_hidden(blind)),
            Situation.PICTURES_AND_TEXT: list(self._text_only(pictured)),
            Situation.PICTURES_AND_TAGS: list(self._one_hidden(pictured)),
        }

    def _text_only(self, cases: Sequence[tuple[Video, Ints]]) -> Iterator[tuple[Video, Ints]]:
        if not self.has_tags:
            return self._one_hidden(cases)
        return ((_showing(video, text=True), words) for video, words in cases)

    def _one_hidden(self, cases: Sequence[tuple[Video, Ints]]) -> Iterator[tuple[Video, Ints]]:
        random = np.random.default_rng(0)
        for video, words in cases:
            for word in random.permutation(words)[: MAX_QUERIES // len(cases)]:
                yield without_words(video, {self.corpus.vocabulary.key(word)}), np.array([word])


def without_words(video: Video, keys: set[str]) -> Video:
    """A tag is left in the title, as it would be by an uploader who forgot it. A mere word has to go from there."""
    tags = {tag: tag_key(tag) for tag in video.metadata.tags}
    metadata = replace(video.metadata, tags=tuple(tag for tag, key in tags.items() if key not in keys))
    for key in sorted(keys - set(tags.values())):
        metadata = withhold(metadata, key)
    return replace(video, metadata=metadata)


def _showing(video: Video, *, text: bool) -> Video:
    untagged = replace(video.metadata, tags=())
    return replace(video, metadata=untagged if text else replace(untagged, title="", description=""))
