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
from vidann.core.suggestions import Suggestion
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus, Transcript
from vidann.models.fusion import Fusion
from vidann.models.interface import Explainer, TagModel
from vidann.models.names import FUSED, LEFT_OUT, MODEL_NAMES, PARTS
from vidann.models.priors import NO_PRIORS, Priors
from vidann.models.suggesting import full_lists, sure_lists
from vidann.models.synonyms import find_synonyms
from vidann.models.trials import Training
from vidann.models.videos import Teachers, Video
from vidann.models.words.habits import WithHabits
from vidann.text.sparse import matrix_from_arrays, matrix_to_arrays

FORMAT = 1
# The default of a part that is asked for by name. Only the fusion's scores are calibrated, and it learns its own.
PART_THRESHOLD = 0.1
# Large enough for the search to be quick, and small enough to keep a batch's tables in some hundred megabytes.
_BATCH_VIDEOS = 256
_BATCH_ROWS = 8192


@dataclass(frozen=True, slots=True)
class Tagger:
    corpus: Corpus
    parts: Mapping[str, TagModel]
    fusion: Fusion
    synonyms: csr_array
    unlearnt: NDArray[np.int32]
    """The videos that are in the index but were hidden from the fit."""

    @classmethod
    def fit(cls, training: Training) -> Self:
        parts = {name: part for name in PARTS if (part := _part(name).fit(training)) is not None}
        synonyms = find_synonyms(training.corpus, training.priors.tag_vectors)
        return cls(training.corpus, parts, Fusion.fit(training, _fused(parts)), synonyms, training.hidden)

    @property
    def vocabulary_size(self) -> int:
        return int(self.corpus.offered.sum())

    @property
    def models(self) -> Mapping[str, Explainer]:
        return {FUSED: WithHabits(self.fusion), **self.parts}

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

        With no threshold, a tag needs evidence, and a score well above its share of the library. A threshold of 0 keeps
        near-synonyms, and fills each list up with the commonest tags. `blocked` keys are never suggested.
        """
        if model in MODEL_NAMES and (not self.vocabulary_size or top < 1):
            return [[] for _ in videos]
        if model not in self.models:
            cause = ", as the library gave it nothing to work with" if model in PARTS else ""
            raise UsageError(f"This snapshot has no model {model!r}{cause}. Choose from: {', '.join(self.models)}.")
        unseen = np.union1d(self.unlearnt, np.fromiter(hidden, np.int32))
        top = min(top, self.vocabulary_size)
        default = self.fusion.record.threshold if model == FUSED else PART_THRESHOLD
        bar, lists = default if threshold is None else threshold, list[list[Suggestion]]()
        for some in in_batches(videos):
            batch = Batch(some, self.corpus, searcher, unseen, blocked=blocked)
            if bar > 0:
                lists += sure_lists(batch, self.models[model], top, bar, self.synonyms, stand_out=threshold is None)
            else:
                lists += full_lists(batch, self.models[model], top)
        return lists

    def quality(self) -> dict[str, float]:
        """By key, the held-out average precision of each tag that was seen often enough to measure it."""
        record = self.fusion.record
        return dict(zip(map(self.corpus.vocabulary.key, record.words), record.qualities.tolist(), strict=True))

    def summary(self) -> dict[str, Any]:
        return {
            "videos": len(self.corpus.keys),
            "groups": self.corpus.group_count,
            "vocabulary_size": self.vocabulary_size,
            **self.fusion.summary(),
            "parameters": {name: part.summary() for name, part in self.parts.items()},
        }

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {
            "contents": pack_json({"format": FORMAT, "parts": list(self.parts), "fused": list(self.fusion.parts)}),
            "unlearnt": self.unlearnt,
        }
        arrays |= nest("corpus", self.corpus.to_arrays()) | nest(FUSED, self.fusion.to_arrays())
        arrays |= nest("synonyms", matrix_to_arrays(self.synonyms))
        for name, part in self.parts.items():
            arrays |= nest(name, part.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        contents = unpack_json(arrays["contents"])
        if contents["format"] != FORMAT or not set(contents["parts"]) <= set(PARTS):
            raise LibraryError("The snapshot's models were made by another version of vidann. Run `vidann rebuild`.")
        parts = {name: _part(name).from_arrays(unnest(name, arrays)) for name in contents["parts"]}
        fusion = Fusion.from_arrays(unnest(FUSED, arrays), {name: parts[name] for name in contents["fused"]})
        corpus = Corpus.from_arrays(unnest("corpus", arrays))
        synonyms = matrix_from_arrays(unnest("synonyms", arrays), len(corpus.vocabulary))
        return cls(corpus, parts, fusion, synonyms, arrays["unlearnt"])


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


def _fused(parts: Mapping[str, TagModel]) -> dict[str, TagModel]:
    return {name: part for name, part in parts.items() if name not in LEFT_OUT}


def _part(name: str) -> type[TagModel]:
    part: type[TagModel] = resolve_name(PARTS[name])
    return part
