"""One reading of the teachers' text, which serves all the text models of a fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from vidann.core.arrays import Ints
from vidann.core.uploads import Metadata
from vidann.models.trials import Training
from vidann.models.videos import Lesson
from vidann.text.phrases import Finds, Phrases
from vidann.text.sparse import select, with_data
from vidann.text.tags import tag_key
from vidann.text.terms import Field, Writing

# Keeps the arrays of characters in the processor's cache.
_VIDEOS_AT_ONCE = 1000
PLACES = (Field.TITLE, Field.DESCRIPTION, Field.TAGS)
"""Where a tag may be found."""


@dataclass(frozen=True, slots=True)
class Study:
    """Rows are the corpus's videos. Those with no tag and no rejection are empty: they say nothing of what is used."""

    hashes: NDArray[np.int64]  # (terms,) sorted
    kinds: csr_array  # (videos, terms) the bits of `Kind`
    labels: csr_array  # (videos, words) 1 for a tag, -1 for one that was rejected
    names: Sequence[str]
    """The spelling of each word of the vocabulary."""
    phrases: Phrases
    found: csr_array  # (videos, PLACES x words) where a video's text names a word


_studies: WeakKeyDictionary[Training, Study] = WeakKeyDictionary()


def study_of(training: Training) -> Study:
    if training not in _studies:
        _studies[training] = _study(training)
    return _studies[training]


def found_columns(writing: Writing, finds: Finds, words: int) -> Ints:
    return np.searchsorted(PLACES, writing.fields[finds.firsts]) * words + finds.tags


def _study(training: Training) -> Study:
    corpus, vocabulary = training.corpus, training.corpus.vocabulary
    size = len(vocabulary)
    names = [vocabulary.spelling(word) for word in range(size)]
    phrases = _phrases(training, names)
    hashes, places, kinds, sizes, found = [], [], [], [], []
    rejected: list[tuple[int, int]] = []
    for lessons in _in_parts(training):
        writing = Writing.of([one.metadata if one.metadata.tags or one.rejected else Metadata() for one in lessons])
        distinct, among = np.unique(writing.terms.hashes, return_inverse=True)
        hashes.append(distinct)
        places.append(among.astype(np.int32))
        kinds.append(writing.terms.kinds)
        sizes.append(np.bincount(writing.terms.videos, minlength=len(lessons)))
        finds = phrases.find(writing)
        cells = writing.videos[finds.firsts].astype(np.int32), found_columns(writing, finds, size).astype(np.int32)
        found.append(csr_array((np.ones(len(finds.tags), np.bool_), cells), shape=(len(lessons), len(PLACES) * size)))
        rejected += [(one.key, word) for one in lessons if one.rejected for word in vocabulary.numbers(one.rejected)]

    terms = np.sort(np.concatenate(hashes))
    terms = terms[np.diff(terms, prepend=-1) > 0]  # Several times quicker than `unique`, which hashes.
    starts = np.concatenate([[0], *sizes]).cumsum()
    small = np.int32 if starts[-1] <= np.iinfo(np.int32).max else np.int64
    for distinct, own in zip(hashes, places, strict=True):
        own[:] = np.searchsorted(terms, distinct)[own]
    entries = np.concatenate(kinds), np.concatenate(places, dtype=small), starts.astype(small)
    matrix = csr_array(entries, shape=(len(corpus.keys), len(terms)))
    return Study(terms, matrix, _labels(training, rejected), names, phrases, vstack(found, format="csr"))


def _in_parts(training: Training) -> Iterator[list[Lesson]]:
    teaching = set(training.corpus.keys.tolist())
    lessons = (lesson for lesson in training.teachers.lessons() if lesson.key in teaching)
    while part := list(islice(lessons, _VIDEOS_AT_ONCE)):
        yield part


def _phrases(training: Training, names: list[str]) -> Phrases:
    others = training.priors.other_labels
    tags = np.concatenate([np.arange(len(names)), training.corpus.vocabulary.numbers(map(tag_key, others.values()))])
    known = tags >= 0
    return Phrases.of(list(compress([*names, *others], known)), tags[known].astype(np.int32))


def _labels(training: Training, rejected: list[tuple[int, int]]) -> csr_array:
    corpus = training.corpus
    tags = select(corpus.weights, corpus.weights.data > 0)
    keys, words = np.array([one for one in rejected if one[1] >= 0], np.int32).reshape(-1, 2).T
    cells = np.searchsorted(corpus.keys, keys).astype(np.int32), words
    against = csr_array((np.ones(len(words), np.float32), cells), shape=tags.shape)
    return with_data(tags, np.ones(tags.nnz, np.float32)) - against
