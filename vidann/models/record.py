"""What the fusion did on held-out videos: the source of its threshold, of each tag's quality, and of the gate."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Floats, Ints
from vidann.metrics.ranking import average_precisions
from vidann.metrics.skill import skills
from vidann.models.caution import choose_caution

# The threshold of a library with nothing held out. It counts for as much as this many held-out videos would.
DEFAULT_THRESHOLD = 0.2
_DEFAULT_VIDEOS = 30
# Below the first, nine suggestions in ten would be wrong. Above the second, a reviewer would miss good ones.
_THRESHOLDS = (0.1, 0.3)
# A tag's quality is measured once it is true of this many held-out videos.
MIN_VIDEOS = 5
_PLAIN_ARRAYS = ("videos", "skills", "words", "qualities")


@dataclass(frozen=True, slots=True)
class Record:
    """Of videos that showed everything but their tags, each scored without its group."""

    videos: NDArray[np.int32]  # sorted keys
    skills: Floats  # (videos,) see `metrics.skill`
    """Of the fixed combination. The ranker could find some order even in shuffled tags, and flatter them."""
    words: Ints
    qualities: Floats  # (words,) the average precision of the videos, ranked by the word's score
    best_f1: float
    """Of all suggestions together, at the best threshold."""
    threshold: float
    caution: float
    """See `caution.marked_down`."""

    @classmethod
    def of(cls, videos: Ints, scores: csr_array, plain: csr_array, truth: csr_array, uses: NDArray[np.float64]) -> Self:
        words = np.flatnonzero(np.bincount(truth.indices, minlength=truth.shape[1]) >= MIN_VIDEOS)
        qualities = average_precisions(scores[:, words], truth[:, words])
        skill = skills(plain, truth)
        order = np.argsort(videos)
        order = order[np.isfinite(skill[order])]
        best_f1, trust = _best_f1(scores, truth), len(videos) / (len(videos) + _DEFAULT_VIDEOS)
        # When scores are chances, the threshold that gives the best F1 is half of that F1.
        threshold = float(trust * np.clip(best_f1 / 2, *_THRESHOLDS) + (1 - trust) * DEFAULT_THRESHOLD)
        return cls(
            videos[order].astype(np.int32),
            skill[order].astype(np.float32),
            words,
            qualities.astype(np.float32),
            best_f1,
            threshold,
            choose_caution(scores, truth, uses, threshold),
        )

    @classmethod
    def empty(cls) -> Self:
        nothing = csr_array((0, 0))
        return cls.of(np.empty(0, np.int32), nothing, nothing, nothing, np.empty(0))

    def summary(self) -> dict[str, Any]:
        skill = round(float(self.skills.mean()), 3) if len(self.videos) else None
        return {"videos": len(self.videos), "skill": skill, "f1": round(self.best_f1, 3)}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        numbers = np.array([self.best_f1, self.threshold, self.caution])
        return {"numbers": numbers} | {name: getattr(self, name) for name in _PLAIN_ARRAYS}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        videos, skill, words, qualities = (arrays[name] for name in _PLAIN_ARRAYS)
        return cls(videos, skill, words, qualities, *arrays["numbers"].tolist())


def _best_f1(scores: csr_array, truth: csr_array) -> float:
    # Were the last right suggestion followed by wrong ones, stopping at it would be better.
    right = np.sort(-scores.multiply(truth.astype(np.bool_)).data)
    right = right[right < 0]
    listed = np.searchsorted(np.sort(-scores.data), right, side="right")
    return float((2 * np.arange(1, len(right) + 1) / (listed + truth.nnz)).max(initial=0))
