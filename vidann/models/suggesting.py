"""Turns a model's scores into lists for people."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.core.suggestions import Evidence, Suggestion
from vidann.metrics.ranking import NO_TAG, top_lists
from vidann.models.batch import Batch
from vidann.models.candidates import commonest_words
from vidann.models.corpus import TAG_USES
from vidann.models.interface import Explainer
from vidann.models.synonyms import stem
from vidann.text.sparse import entry_rows, row_columns, select

# By default a tag's odds must be this many times those of any video having it, or a common tag would be everywhere.
MIN_ODDS_RATIO = 2
# Groups without the tag that are added to the library for those odds: two videos of two do not make a tag universal.
_UNSEEN_GROUPS = 4
# The least score that is shown, so that none is rounded to zero.
MIN_SCORE = 1e-4
# A list is thinned from this many times its length.
_SPARE = 3


def sure_lists(
    batch: Batch, model: Explainer, top: int, threshold: float, synonyms: csr_array, *, stand_out: bool
) -> Iterator[list[Suggestion]]:
    """The tags at or over the threshold. To stand out, one needs evidence and a score well above its usual share."""
    scores = model.score(batch)
    scores = select(scores, scores.data >= threshold)
    lists, values = top_lists(_above_their_share(batch, scores) if stand_out else scores, top * _SPARE)
    places = [_distinct(batch, query, words[words != NO_TAG], synonyms)[:top] for query, words in enumerate(lists)]
    chosen = [words[own] for words, own in zip(lists, places, strict=True)]
    for query, evidence in enumerate(model.explain(batch, chosen)):
        found = zip(chosen[query], values[query, places[query]].tolist(), evidence, strict=True)
        yield [_suggestion(batch, *one) for one in found if one[2] != Evidence() or not stand_out]


def full_lists(batch: Batch, model: Explainer, top: int) -> Iterator[list[Suggestion]]:
    """The model's ranking as it is, filled up with the commonest tags."""
    lists, values = top_lists(model.score(batch), top)
    chosen = [words[words != NO_TAG] for words in lists]
    for query, evidence in enumerate(model.explain(batch, chosen)):
        found = list(zip(chosen[query], values[query].tolist(), evidence, strict=False))
        if len(found) < top:
            found += [(word, 0.0, Evidence()) for word in _fillers(batch, query, chosen[query], top)]
        yield [_suggestion(batch, *one) for one in found]


def _suggestion(batch: Batch, word: int, score: float, evidence: Evidence) -> Suggestion:
    vocabulary = batch.corpus.vocabulary
    return Suggestion(vocabulary.key(word), vocabulary.spelling(word), max(score, MIN_SCORE), evidence)


def _above_their_share(batch: Batch, scores: csr_array) -> csr_array:
    queries = entry_rows(scores)
    having = batch.counts.total(TAG_USES, queries, scores.indices)
    lacking = batch.counts.groups[queries] - having + _UNSEEN_GROUPS
    return select(scores, scores.data * lacking >= MIN_ODDS_RATIO * having * (1 - scores.data))


def _distinct(batch: Batch, query: int, words: Ints, synonyms: csr_array) -> list[int]:
    """The places of the words that repeat neither a better one nor a tag that the video has."""
    stems = set(map(stem, batch.annotations[query].tags))
    said = set(row_columns(batch.tags, query).tolist())
    places = []
    for place, word in enumerate(words.tolist()):
        own = stem(batch.corpus.vocabulary.key(word))
        if own not in stems and said.isdisjoint(row_columns(synonyms, word).tolist()):
            places.append(place)
            stems.add(own)
            said.add(word)
    return places


def _fillers(batch: Batch, query: int, chosen: Ints, top: int) -> Ints:
    """The commonest tags that may be added to a list to make it `top` long."""
    size = len(batch.corpus.vocabulary)
    # Nearly always the first words will do; the rest are looked at when the videos left out held those up.
    for count in (min(2 * top + len(row_columns(batch.known, query)), size), size):
        words = batch.shared(commonest_words, count)
        words = words[~np.isin(words, chosen) & batch.shared(_wanted)[words] & batch.allows(np.array([query]), words)]
        if len(words) >= top - len(chosen):
            break
    return words[: top - len(chosen)]


def _wanted(batch: Batch) -> NDArray[np.bool_]:
    tags = batch.corpus.tags
    return tags if tags.any() else ~tags
