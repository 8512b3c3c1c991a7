"""Cross-validation on a library's own videos. Each fold is scored by a tagger that was fitted and tuned without it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from vidann.core.arrays import Ints
from vidann.core.errors import LibraryError, UsageError
from vidann.core.neighbours import Searcher
from vidann.evaluation.baselines import baselines
from vidann.evaluation.results import POSITIONS, Evaluation, TagsHidden, WordHeldOut
from vidann.metrics.folds import fold_of
from vidann.metrics.ranking import NO_TAG, top_lists
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus, Transcript
from vidann.models.interface import Scorer
from vidann.models.priors import NO_PRIORS, Priors
from vidann.models.tagger import Tagger, in_batches
from vidann.models.trials import Training
from vidann.models.videos import Teachers, Video
from vidann.text.sparse import find, row_columns, select
from vidann.text.words import withhold

# The standard error of P@1 is then about 0.01.
MAX_VIDEOS = 2000
# A video is a query for each of its words, up to this many, so that one with a hundred tags does not outweigh the rest.
MAX_WORDS_HELD_OUT = 20
# Fewer would give figures that are pure chance.
MIN_GROUPS = 10
# Bounds the vectors that are held in memory.
_VIDEOS_AT_ONCE = 200


def evaluate(
    teachers: Teachers,
    searcher: Searcher,
    *,
    folds: int = 5,
    min_count: int = 2,
    min_videos: int = 3,
    max_videos: int = MAX_VIDEOS,
    priors: Priors = NO_PRIORS,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Runs both protocols for every model. Progress is counted in videos scored."""
    if folds < 2 or max_videos < 1:
        raise UsageError("An evaluation needs at least 2 folds and 1 video to score.")
    transcript = Transcript.read(teachers.lessons(), priors)
    groups = len(np.unique(transcript.groups))
    if groups < MIN_GROUPS:
        raise LibraryError(
            f"An evaluation needs videos with tags or text from at least {MIN_GROUPS} independent groups, and the "
            f"library has {groups}. Add tagged videos; one with no `group` counts as a group of its own."
        )
    held_out, hidden = _WordHeldOutRun(transcript), _TagsHiddenRun(transcript, min_videos)
    answered = np.flatnonzero(np.diff(held_out.answers.indptr))
    sample = np.sort(np.random.default_rng(0).permutation(answered)[:max_videos])
    fold_numbers = fold_of(transcript.groups, folds)

    summaries, done = [], 0
    on_progress(done, len(sample))
    for fold in np.unique(fold_numbers[sample]).tolist():
        unseen = transcript.keys[fold_numbers == fold]
        scored = transcript.keys[sample[fold_numbers[sample] == fold]]
        tagger = Tagger.fit(
            Training(teachers, Corpus.count(transcript, min_count, unseen, priors), searcher, unseen, priors)
        )
        summaries.append(tagger.summary())
        models = {**tagger.models, **baselines(fold)}
        for keys in np.array_split(scored, -(-len(scored) // _VIDEOS_AT_ONCE)):
            videos = sorted(teachers.videos(keys.tolist()), key=lambda video: video.key)
            for run in (held_out, hidden):
                run.add(Batch(videos, tagger.corpus, searcher, unseen), models)
            done += len(keys)
            on_progress(done, len(sample))
        hidden.end_fold()

    if not held_out.asked:
        raise LibraryError(
            f"No tag or word of a scored video is also used by {min_count} groups in the other folds, so there is "
            "nothing to predict. Add videos that share their tags."
        )
    words, counts = np.unique(held_out.asked, return_counts=True)
    truth = hidden.truth[hidden.places]
    return Evaluation(
        videos=len(transcript.keys),
        groups=groups,
        min_videos=min_videos,
        taggers=summaries,
        word_held_out=held_out.results(),
        held_out_words=[transcript.vocabulary.spelling(word) for word in words],
        held_out_counts=counts,
        tags_hidden=hidden.results(),
        scored_videos=len(hidden.places),
        scored_tags=len(np.unique(truth.indices)),
    )


class _WordHeldOutRun:
    """The paper's protocol. Words are numbered as in the transcript, which all folds share."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        tags = transcript.tags
        self.answers = tags if tags.nnz else transcript.uses
        self.asked: list[int] = []
        self._lists: dict[str, list[Ints]] = defaultdict(list)

    def add(self, whole: Batch, models: Mapping[str, Scorer]) -> None:
        numbers = self._transcript.vocabulary.numbers_of(whole.corpus.vocabulary).astype(np.int32)
        for videos in in_batches(self._queries(whole.videos, numbers)):
            batch = replace(whole, videos=videos, words_are_known=True)
            for name, model in models.items():
                lists, _ = top_lists(model.score(batch), POSITIONS)
                self._lists[name].append(np.where(lists == NO_TAG, lists, numbers[lists]))

    def results(self) -> dict[str, WordHeldOut]:
        asked = np.array(self.asked)
        return {name: WordHeldOut.of(np.concatenate(lists), asked) for name, lists in self._lists.items()}

    def _queries(self, videos: Sequence[Video], learnt: Ints) -> Iterator[Video]:
        for video in videos:
            words = row_columns(self.answers, int(np.searchsorted(self._transcript.keys, video.key)))
            words = np.random.default_rng(video.key).permutation(words[find(learnt, words) >= 0])
            for word in words[:MAX_WORDS_HELD_OUT].tolist():
                self.asked.append(word)
                yield replace(video, metadata=withhold(video.metadata, self._transcript.vocabulary.key(word)))


class _TagsHiddenRun:
    """A fresh upload: pictures, title and description, but no tags. Only the tags on enough videos are ranked."""

    def __init__(self, transcript: Transcript, min_videos: int) -> None:
        self._transcript = transcript
        tags = transcript.tags
        self._ranked = np.bincount(tags.indices, minlength=tags.shape[1]) >= max(min_videos, 1)
        self.truth = select(tags, self._ranked[tags.indices])
        self.places: list[int] = []
        self._scores: dict[str, list[csr_array]] = defaultdict(list)
        self._folds: dict[str, list[TagsHidden]] = defaultdict(list)
        self._fold_sizes: list[int] = []

    def add(self, whole: Batch, models: Mapping[str, Scorer]) -> None:
        numbers = self._transcript.vocabulary.numbers_of(whole.corpus.vocabulary).astype(np.int32)
        for videos in in_batches(self._queries(whole.videos)):
            batch = replace(whole, videos=videos)
            for name, model in models.items():
                scores = model.score(batch)
                scores = csr_array(
                    (scores.data, numbers[scores.indices], scores.indptr), shape=(len(batch), len(self._ranked))
                )
                self._scores[name].append(select(scores, self._ranked[scores.indices]))

    def end_fold(self) -> None:
        """Each fold is measured on its own, because scores from two taggers do not belong in one ranking."""
        if places := self.places[sum(self._fold_sizes) :]:
            self._fold_sizes.append(len(places))
            for name, scores in self._scores.items():
                self._folds[name].append(TagsHidden.of(vstack(scores, format="csr"), self.truth[places]))
            self._scores.clear()

    def results(self) -> dict[str, TagsHidden]:
        return {name: TagsHidden.mean(folds, self._fold_sizes) for name, folds in self._folds.items()}

    def _queries(self, videos: Sequence[Video]) -> Iterator[Video]:
        for video in videos:
            place = int(np.searchsorted(self._transcript.keys, video.key))
            if len(row_columns(self.truth, place)):
                self.places.append(place)
                yield replace(video, metadata=replace(video.metadata, tags=()))
