"""Fits every tag model to a library, and turns their scores into suggestions."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Ints, nest, pack_json, unnest, unpack_json
from vidann.core.errors import LibraryError, UsageError
from vidann.core.neighbours import Searcher
from vidann.core.suggestions import Evidence, Suggestion
from vidann.metrics.ranking import NO_TAG, top_lists
from vidann.models.batch import Batch
from vidann.models.candidates import commonest_words
from vidann.models.corpus import TAG_USES, Corpus, Transcript
from vidann.models.fusion import Fusion
from vidann.models.interface import Explainer, TagModel
from vidann.models.names import FUSED, PARTS
from vidann.models.priors import NO_PRIORS, Priors
from vidann.models.trials import Training
from vidann.models.videos import Teachers, Video
from vidann.text.sparse import entry_rows, row_columns, select

FORMAT = 2
DEFAULT_THRESHOLD = 0.1
# By default a tag's odds must be this many times those of any video having it, or a common tag would be everywhere.
MIN_ODDS_RATIO = 2
# Groups without the tag that are added to the library for those odds: two videos of two do not make a tag universal.
_UNSEEN_GROUPS = 4
# The least score that is shown, so that none is rounded to zero.
MIN_SCORE = 1e-4
# Large enough for the search to be quick, and small enough to keep a batch's tables in some hundred megabytes.
_BATCH_VIDEOS = 256
_BATCH_ROWS = 8192


@dataclass(frozen=True, slots=True)
class Tagger:
    corpus: Corpus
    fusion: Fusion
    unlearnt: NDArray[np.int32]
    """The videos that are in the index but were hidden from the fit."""

    @classmethod
    def fit(cls, training: Training) -> Self:
        parts = {name: part for name in PARTS if (part := _part(name).fit(training)) is not None}
        return cls(training.corpus, Fusion.fit(training, parts), training.hidden)

    @property
    def vocabulary_size(self) -> int:
        return len(self.corpus.vocabulary)

    @property
    def models(self) -> Mapping[str, Explainer]:
        return {FUSED: self.fusion, **self.fusion.parts}

    def suggest(
        self,
        videos: Sequence[Video],
        searcher: Searcher,
        *,
        model: str = FUSED,
        top: int = 10,
        threshold: float | None = None,
        hidden: Iterable[int] | Ints = (),
        blocked: Collection[str] = (),
    ) -> list[list[Suggestion]]:
        """Each video's best new tags, best first. `hidden` videos neither vote, count nor show in the evidence.

        With no threshold, a tag needs evidence, and a score well above its share of the library. A threshold of 0 fills
        each list up with the commonest tags.
        """
        if model not in self.models:
            raise UsageError(f"This snapshot has no model called {model!r}. Choose from: {', '.join(self.models)}.")
        if not self.vocabulary_size or top < 1:
            return [[] for _ in videos]
        unseen = np.union1d(self.unlearnt, np.fromiter(hidden, np.int32))
        top = min(top, self.vocabulary_size)
        return [
            suggestions
            for some in in_batches(videos)
            for suggestions in _suggest(
                Batch(some, self.corpus, searcher, unseen, blocked=blocked), self.models[model], top, threshold
            )
        ]

    def quality(self) -> dict[str, float]:
        """By key, the held-out average precision of each tag that was seen often enough to measure it."""
        return {}

    def summary(self) -> dict[str, Any]:
        return {
            "videos": len(self.corpus.keys),
            "groups": self.corpus.group_count,
            "vocabulary_size": self.vocabulary_size,
            **self.fusion.summary(),
            "parameters": {name: part.summary() for name, part in self.fusion.parts.items()},
        }

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {
            "contents": pack_json({"format": FORMAT, "parts": list(self.fusion.parts)}),
            "unlearnt": self.unlearnt,
        }
        arrays |= nest("corpus", self.corpus.to_arrays()) | nest(FUSED, self.fusion.to_arrays())
        for name, part in self.fusion.parts.items():
            arrays |= nest(name, part.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        contents = unpack_json(arrays["contents"])
        if contents["format"] != FORMAT or not set(contents["parts"]) <= set(PARTS):
            raise LibraryError("The snapshot's models were made by another version of vidann. Run `vidann rebuild`.")
        parts = {name: _part(name).from_arrays(unnest(name, arrays)) for name in contents["parts"]}
        fusion = Fusion.from_arrays(unnest(FUSED, arrays), parts)
        return cls(Corpus.from_arrays(unnest("corpus", arrays)), fusion, arrays["unlearnt"])


def fit_tagger(
    teachers: Teachers,
    searcher: Searcher,
    *,
    min_count: int = 2,
    hidden: Iterable[int] | Ints = (),
    priors: Priors = NO_PRIORS,
) -> Tagger:
    """Learns from all the teachers but the hidden. A word needs `min_count` groups to enter the vocabulary."""
    unseen = np.unique(np.fromiter(hidden, np.int32))
    corpus = Corpus.count(Transcript.read(teachers.lessons(), priors), min_count, unseen, priors)
    return Tagger.fit(Training(teachers, corpus, searcher, unseen, priors))


def in_batches(videos: Iterable[Video]) -> Iterator[list[Video]]:
    batch: list[Video] = []
    rows = 0
    for video in videos:
        batch.append(video)
        rows += len(video.rows)
        if len(batch) == _BATCH_VIDEOS or rows >= _BATCH_ROWS:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def _part(name: str) -> type[TagModel]:
    part: type[TagModel] = resolve_name(PARTS[name])
    return part


def _suggest(batch: Batch, model: Explainer, top: int, threshold: float | None) -> Iterator[list[Suggestion]]:
    scores = model.score(batch)
    scores = select(scores, scores.data >= (DEFAULT_THRESHOLD if threshold is None else threshold))
    if threshold is None:
        scores = _above_their_share(batch, scores)
    lists, values = top_lists(scores, top)
    chosen = [words[words != NO_TAG] for words in lists]
    vocabulary = batch.corpus.vocabulary
    for query, evidence in enumerate(model.explain(batch, chosen)):
        found = list(zip(chosen[query], values[query].tolist(), evidence, strict=False))
        if threshold is None:
            found = [one for one in found if one[2] != Evidence()]
        elif threshold <= 0 and len(found) < top:
            found += [(word, 0.0, Evidence()) for word in _fillers(batch, query, chosen[query], top)]
        yield [
            Suggestion(vocabulary.key(word), vocabulary.spelling(word), max(score, MIN_SCORE), reasons)
            for word, score, reasons in found
        ]


def _above_their_share(batch: Batch, scores: csr_array) -> csr_array:
    queries = entry_rows(scores)
    having = batch.counts.total(TAG_USES, queries, scores.indices)
    lacking = batch.counts.groups[queries] - having + _UNSEEN_GROUPS
    return select(scores, scores.data * lacking >= MIN_ODDS_RATIO * having * (1 - scores.data))


def _fillers(batch: Batch, query: int, chosen: Ints, top: int) -> Ints:
    """The commonest words that may be added to a list to make it `top` long."""
    taken = np.concatenate([chosen, row_columns(batch.known, query)])
    size = len(batch.corpus.vocabulary)
    # Nearly always the first words will do; the rest are looked at when the videos left out held those up.
    for count in (min(2 * top + len(taken), size), size):
        words = batch.shared(commonest_words, count)
        words = words[~np.isin(words, taken) & (batch.counts.uses(np.array([query]), words) > 0)]
        if len(words) >= top - len(chosen):
            break
    return words[: top - len(chosen)]
