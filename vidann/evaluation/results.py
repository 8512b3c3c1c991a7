"""What an evaluation found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.metrics.calibration import Reliability
from vidann.metrics.held_out import recovery_by_word, word_normalised_precision
from vidann.metrics.ranking import (
    global_average_precision,
    mean_average_precision,
    precision_at,
    tag_averaged_f1,
    top_lists,
)

WORD_HELD_OUT, TAG_HIDDEN = "word-held-out", "one-tag-hidden"
TAGS_HIDDEN, PICTURES_ONLY, DAY_ONE = "tags-hidden", "pictures-only", "day-one"
TITLES = {
    WORD_HELD_OUT: "One word held out",
    TAG_HIDDEN: "One tag hidden",
    TAGS_HIDDEN: "All tags hidden",
    PICTURES_ONLY: "Pictures only",
    DAY_ONE: "Day one",
}
# The lengths of the lists in the paper's figure 8 and table 1.
POSITIONS, TOP = 200, 20
_MEANS = ("p_at_1", "p_at_5", "map", "gap", "tag_f1_at_5")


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
    reliability: Reliability

    @classmethod
    def of(cls, scores: csr_array, truth: csr_array) -> Self:
        lists, _ = top_lists(scores, 5)
        return cls(
            precision_at(lists, truth, 1),
            precision_at(lists, truth, 5),
            mean_average_precision(scores, truth),
            global_average_precision(scores, truth),
            tag_averaged_f1(lists, truth),
            Reliability.of(scores, truth),
        )

    @classmethod
    def mean(cls, folds: Sequence[Self], videos: Sequence[int]) -> Self:
        means = {name: float(np.average([getattr(fold, name) for fold in folds], weights=videos)) for name in _MEANS}
        return cls(**means, reliability=Reliability.pooled(fold.reliability for fold in folds))

    def figures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in _MEANS} | {"ece": self.reliability.error}


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A protocol that the library cannot support, such as hiding tags where there are none, has no models."""

    videos: int
    groups: int
    folds: int
    min_videos: int
    all_hidden: Mapping[str, Mapping[str, TagsHidden]]
    """By protocol, then by model."""
    one_hidden: Mapping[str, Mapping[str, WordHeldOut]]
    sizes: Mapping[str, Mapping[str, int]]
    """By protocol, how much was scored."""
    held_out_words: Sequence[str]
    """Those of the paper's protocol."""
    held_out_counts: Ints  # (held-out words,) the queries of each

    def records(self) -> list[dict[str, Any]]:
        """One flat row for each protocol and model."""
        protocols: dict[str, Mapping[str, TagsHidden | WordHeldOut]] = {**self.one_hidden, **self.all_hidden}
        return [
            {"protocol": protocol, "model": model}
            | {name: round(figure, 4) for name, figure in result.figures().items()}
            | dict(self.sizes[protocol])
            for protocol, results in protocols.items()
            for model, result in results.items()
        ]
