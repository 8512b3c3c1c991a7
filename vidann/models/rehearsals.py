"""The library's own videos, shown as uploads might be, with the rest of their tags as the answers."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from vidann.core.arrays import Floats, Ints
from vidann.core.features import Rows
from vidann.models.batch import Batch
from vidann.models.trials import Training, without_words
from vidann.models.videos import Video
from vidann.text.sparse import entry_rows, incidence, row_columns, select

# Together these hold the fusion's fit to a minute or so, in a library of any size.
MAX_VIDEOS = 3000
MAX_QUERIES = 9000
MAX_ROWS = 40_000
# Reviewed videos with no tags of their own, which teach only what is wrong.
MAX_UNTAGGED = 500
_VIDEOS_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class Rehearsal:
    batch: Batch
    answers: csr_array  # (queries, words)
    rejected: csr_array  # (queries, words)
    marks: Ints  # (queries,) a number for each that does not depend on the order of the library
    weights: Floats  # (queries,)
    fresh: Ints  # the queries that show all but their tags, at most one for each video


def rehearse(training: Training, reviewed: Ints) -> Iterator[Rehearsal]:
    """Each video is scored without its group. `reviewed` holds the keys of those with a rejected tag."""
    corpus = training.corpus
    places = training.draw(MAX_VIDEOS, MAX_ROWS)
    others = np.flatnonzero(np.isin(corpus.keys, reviewed) & (np.diff(training.answers.indptr) == 0))
    others = others[np.lexsort((corpus.marks[others], corpus.groups[others]))[:MAX_UNTAGGED]]
    per_video = max(MAX_QUERIES // max(len(places), 1), 2)
    # A group's videos go together, so that what they add to the models is taken out once.
    places = np.concatenate([places, others])
    places = places[np.lexsort((corpus.marks[places], corpus.groups[places]))]
    # They lie all over the library, so it is gone through once for all of them.
    videos = training.videos_at(places)
    copies = Counter(map(_lesson, videos))
    for start in range(0, len(videos), _VIDEOS_AT_ONCE):
        yield _rehearsal(training, videos[start : start + _VIDEOS_AT_ONCE], per_video, copies)


def _lesson(video: Video) -> Hashable:
    """A group's videos with the same tags teach one thing, and share one video's weight."""
    return video.group, frozenset(video.metadata.tags), video.rejected


def _rehearsal(training: Training, videos: Sequence[Video], per_video: int, copies: Counter[Hashable]) -> Rehearsal:
    corpus = training.corpus
    places = np.searchsorted(corpus.keys, [video.key for video in videos])
    answers = training.answers[places]
    answers = select(answers, training.batch(videos).counts.uses(entry_rows(answers), answers.indices) > 0)
    queries: list[Video] = []
    hidden, rejected, marks, weights, fresh = [], [], [], [], []
    for place, video in enumerate(videos):
        refused = corpus.vocabulary.numbers(video.rejected)
        words = row_columns(answers, place)
        words = words[corpus.offered[words]]
        if not len(words) and not video.rejected:
            continue
        random = np.random.default_rng([video.group, int(corpus.marks[places[place]])])
        fresh.append(len(queries))
        for query, wanted in _cases(training, replace(video, rejected=frozenset()), words, random)[:per_video]:
            queries.append(query)
            hidden.append(np.sort(wanted))
            rejected.append(np.sort(refused[refused >= 0]))
            marks.append(random.integers(2**62))
            weights.append(1 / copies[_lesson(video)])
    size = len(corpus.vocabulary)
    return Rehearsal(
        training.batch(queries),
        incidence(hidden, size),
        incidence(rejected, size),
        np.array(marks, np.int64),
        np.array(weights, np.float32),
        np.array(fresh, np.intp),
    )


def _cases(training: Training, video: Video, words: Ints, random: np.random.Generator) -> list[tuple[Video, Ints]]:
    """The fresh upload comes first, and then, in any order, the other situations that the video can be put in."""
    vocabulary = training.corpus.vocabulary
    whole, *partial = _views(video)

    def hiding(view: Video, count: int) -> tuple[Video, Ints]:
        chosen = random.permutation(words)[:count]
        return without_words(view, {vocabulary.key(word) for word in chosen}), chosen

    def untagged(view: Video) -> tuple[Video, Ints]:
        view = replace(view, metadata=replace(view.metadata, tags=()))
        return (view, words) if training.has_tags else hiding(view, len(words))

    cases = [untagged(view) for view in partial[:-1]]
    if len(words) and max(len(words), len(video.metadata.tags)) > 1:
        counts = [1, int(random.integers(2, len(words)))] if len(words) > 2 else [1]
        views = [whole, partial[random.integers(len(partial))]] if partial else [whole]
        cases += [hiding(view, count) for view in views for count in counts]
    return [untagged(whole), *(cases[place] for place in random.permutation(len(cases)))]


def _views(video: Video) -> list[Video]:
    """Each distinct part of the video that an upload might come with: all of it first, and none of it last."""
    text, seen = video.metadata, len(video.rows) > 0
    texts = dict.fromkeys([(text.title, text.description, text.category), (text.title, "", ""), ("", "", "")])
    return [
        replace(video, rows=rows, metadata=replace(text, title=title, description=description, category=category))
        for rows in ([video.rows, Rows.none()] if seen else [video.rows])
        for title, description, category in texts
    ]
