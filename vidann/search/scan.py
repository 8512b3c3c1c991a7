"""Estimating many videos' scores from their summaries."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats, Ints
from vidann.features.summaries import WORD_BITS, Summary, mean_share, rotated
from vidann.index.compiled import kernel, read_only
from vidann.index.simd import count_bits

QUERY_STEP = 0.586
"""Between the eight levels that best stand for a normal variable, in standard deviations (Max 1960)."""
FINE_LEVELS = 4096
"""Either side of zero, for the product with a mean. Its sum then fits int32 for up to 4,096 dimensions."""


@dataclass(frozen=True, slots=True)
class Probe:
    """A query's vector in the forms that the scan takes."""

    fine: NDArray[np.int16]
    fine_step: float
    planes: NDArray[np.uint64]  # (3, words) the bits of each dimension's level, lowest first
    step: float

    @classmethod
    def of(cls, query: Floats) -> Self:
        turned = rotated(query)
        fine_step = float(np.abs(turned).max()) / FINE_LEVELS
        levels = np.clip(np.floor(turned * np.sqrt(len(turned)) / QUERY_STEP) + 4, 0, 7).astype(np.uint8)
        planes = np.packbits(levels >> np.arange(3, dtype=np.uint8)[:, None] & 1, axis=1).view(np.uint64)
        step = float(turned @ turned / (turned @ (2.0 * levels - 7)))
        return cls(np.round(turned / fine_step).astype(np.int16), fine_step, planes, step)


@dataclass(frozen=True, slots=True)
class Summaries:
    """Those of some videos, end to end."""

    keys: Ints
    hubness: Floats
    means: NDArray[np.int8]  # (videos, width)
    row_counts: Ints
    codes: NDArray[np.uint64]  # (rows, 1 + words)

    @classmethod
    def of(cls, summaries: Mapping[int, Summary]) -> Self:
        each = summaries.values()
        means = np.frombuffer(b"".join(summary.mean for summary in each), np.int8).reshape(len(each), -1)
        words = 1 + means.shape[1] // WORD_BITS
        return cls(
            keys=np.array(list(summaries)),
            hubness=np.array([summary.hubness for summary in each], np.float32),
            means=means,
            row_counts=np.array([len(summary.codes) for summary in each]) // (8 * words),
            codes=np.frombuffer(b"".join(summary.codes for summary in each), np.uint64).reshape(-1, words),
        )

    def without(self, keys: Collection[int]) -> "Summaries":
        kept = ~np.isin(self.keys, list(keys))
        if kept.all():
            return self
        *of_videos, codes = self._arrays()
        keys_, hubness, means, row_counts = (array[kept] for array in of_videos)
        return Summaries(keys_, hubness, means, row_counts, codes[np.repeat(kept, self.row_counts)])

    def __add__(self, other: "Summaries") -> "Summaries":
        return Summaries(*map(np.concatenate, zip(self._arrays(), other._arrays(), strict=True)))

    def estimates(self, probe: Probe, *, whole: bool) -> Floats:
        """Of each video's best row's cosine, or with `whole`, of its `pooled` score."""
        of_mean, of_best = np.empty((2, len(self.keys)), np.float32)
        codes, row_counts = read_only(self.codes, np.uint64), read_only(self.row_counts, np.int64)
        _scan_means(read_only(self.means, np.int8), probe.fine, probe.fine_step, of_mean)
        _scan_rows(codes, codes.view(np.float32), row_counts, probe.planes, probe.step, of_mean, of_best)
        return of_best + mean_share(row_counts) * (of_mean - of_best) if whole else of_best

    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self.keys, self.hubness, self.means, self.row_counts, self.codes


@kernel
def _scan_means(means: Any, fine: Any, step: float, out: Any) -> None:
    for video in range(len(means)):
        mean = means[video]
        product = square = np.int32(0)
        for place in range(len(mean)):
            value = np.int32(mean[place])
            product = np.int32(product + value * np.int32(fine[place]))
            square = np.int32(square + value * value)
        out[video] = step * product / np.sqrt(max(float(square), 1.0))


@kernel
def _scan_rows(codes: Any, weights: Any, row_counts: Any, planes: Any, step: float, of_mean: Any, out: Any) -> None:
    low, middle, high = planes[0], planes[1], planes[2]
    if_all_agree = 7 * WORD_BITS * len(low)
    end = 0
    for video in range(len(row_counts)):
        start, end = end, end + row_counts[video]
        best = -np.inf
        for row in range(start, end):
            bits = codes[row, 1:]
            differing = 0
            for word in range(len(low)):
                differing += count_bits(bits[word] ^ low[word]) + 2 * count_bits(bits[word] ^ middle[word])
                differing += 4 * count_bits(bits[word] ^ high[word])
            best = max(best, weights[row, 0] * of_mean[video] + weights[row, 1] * step * (if_all_agree - 2 * differing))
        out[video] = best
