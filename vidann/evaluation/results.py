"""What an evaluation found."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.metrics.held_out import recovery_by_word, word_normalised_precision
from vidann.metrics.ranking import (
    global_average_precision,
    mean_average_precision,
    precision_at,
    tag_averaged_f1,
    top_lists,
)

WORD_HELD_OUT, TAGS_HIDDEN = "word-held-out", "tags-hidden"
# The lengths of the lists in the paper's figure 8 and table 1.
POSITIONS, TOP = 200, 20


@dataclass(frozen=True, slots=True)
class WordHeldOut:
    """One model under the paper's protocol."""

    precisions: NDArray[np.float64]  # (POSITIONS,) equation 10
    recoveries: NDArray[np.float64]  # (held-out words,) how often the word came back in the top 20
    first: float
    top_20: float

    @classmethod
    def of(cls, lists: Ints, answers: Ints) -> Self:
        hits = lists[:, :TOP] == answers[:, None]
        return cls(
            word_normalised_precision(lists, answers),
            recovery_by_word(lists[:, :TOP], answers),
            first=float(hits[:, 0].mean()),
            top_20=float(hits.any(axis=1).mean()),
        )

    def figures(self) -> dict[str, float]:
        return {
            "word_precision_at_1": float(self.precisions[0]),
            "word_top_20": float(self.recoveries.mean()),
            "first": self.first,
            "top_20": self.top_20,
        }


@dataclass(frozen=True, slots=True)
class TagsHidden:
    """One model on videos that show none of their tags."""

    p_at_1: float
    p_at_5: float
    map: float
    gap: float
    tag_f1_at_5: float

    @classmethod
    def of(cls, scores: csr_array, truth: csr_array) -> Self:
        lists, _ = top_lists(scores, 5)
        return cls(
            precision_at(lists, truth, 1),
            precision_at(lists, truth, 5),
            mean_average_precision(scores, truth),
            global_average_precision(scores, truth),
            tag_averaged_f1(lists, truth),
        )

    @classmethod
    def mean(cls, folds: Sequence[Self], videos: Sequence[int]) -> Self:
        return cls(*np.average([astuple(fold) for fold in folds], axis=0, weights=videos).tolist())

    def figures(self) -> dict[str, float]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A protocol that the library cannot support, such as hiding tags where there are none, has no models."""

    videos: int
    groups: int
    min_videos: int
    taggers: Sequence[Mapping[str, Any]]
    """The summary of each fold's tagger."""
    word_held_out: Mapping[str, WordHeldOut]
    held_out_words: Sequence[str]
    held_out_counts: Ints  # (held-out words,) the queries of each
    tags_hidden: Mapping[str, TagsHidden]
    scored_videos: int
    scored_tags: int

    def records(self) -> list[dict[str, Any]]:
        """One flat row for each protocol and model."""
        held_out = {"queries": int(self.held_out_counts.sum()), "words": len(self.held_out_words)}
        hidden = {"videos": self.scored_videos, "tags": self.scored_tags}
        return [
            {"protocol": protocol, "model": model, **{k: round(v, 4) for k, v in result.figures().items()}, **sizes}
            for protocol, results, sizes in (
                (WORD_HELD_OUT, self.word_held_out, held_out),
                (TAGS_HIDDEN, self.tags_hidden, hidden),
            )
            for model, result in results.items()
        ]
