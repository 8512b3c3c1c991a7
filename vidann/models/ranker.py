"""Small neural networks that correct the log odds of the fixed combination.

Boosted trees would do as a ranker, but a difference in the last bit of one input can grow other trees. These networks
are smooth, so two machines that round differently fit the same scores.
"""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from vidann.core.arrays import Arrays, Floats, Ints

# Each network learns without one share of the groups, and is measured on that share. Their mean is what is served.
NETWORKS = 6
UNITS = 16
_BATCH_ROWS = 1024
_PASSES = 8
_STEPS = (100, 3000)
# A faster rate fits no better, and magnifies differences in rounding.
_RATE = 0.01
# The pull of every weight towards 0, against the summed loss: it decides in a small library, and fades in a large one.
_PULL = 5.0
# The correction counts for half with this many groups, and for nine tenths with three times as many.
_HALF_TRUST_GROUPS = 12
# A feature that varies less than this is constant but for rounding.
_MIN_SPREAD = 1e-4
# With a video left out, its own tags have one use fewer. Where all tags have about as many, that would give the answers
# away. So a feature that hardly varies, for its size, is not magnified.
_MIN_RELATIVE_SPREAD = 0.5
_CHUNK = 16_384


@dataclass(frozen=True, slots=True)
class Answered:
    """Candidates whose answers are known."""

    features: Floats  # (candidates, features)
    log_odds: Floats  # of the fixed combination
    right: NDArray[np.bool_]
    weights: Floats
    groups: NDArray[np.int64]
    marks: NDArray[np.uint64]
    """A random number for each. It stands in for shuffling, so that their order does not matter."""


@dataclass(frozen=True, slots=True)
class Scale:
    """Brings features to one range, and turns gaps into inputs of their own."""

    varying: Ints
    centres: Floats
    spreads: Floats
    gaps: Ints
    """One feature for each pattern of gaps."""

    @classmethod
    def fit(cls, features: Floats) -> Self:
        moments, patterns = np.zeros((2, features.shape[1]), np.float32), {}
        for place, column in enumerate(features.T):
            present = np.isfinite(column)
            if present.any():
                moments[:, place] = column[present].mean(dtype=np.float64), column[present].std(dtype=np.float64)
            if present.any() and not present.all():
                patterns[np.packbits(present).tobytes()] = place
        varying = np.flatnonzero(moments[1] > _MIN_SPREAD)
        spreads = np.maximum(moments[1], _MIN_RELATIVE_SPREAD * np.abs(moments[0]))
        return cls(varying, moments[0, varying], spreads[varying], np.array(sorted(patterns.values()), np.intp))

    def inputs(self, features: Floats) -> Floats:
        present = np.isfinite(features)
        standard = np.where(present[:, self.varying], (features[:, self.varying] - self.centres) / self.spreads, 0)
        return np.hstack([np.arcsinh(standard), present[:, self.gaps], np.ones((len(features), 1))], dtype=np.float32)


@dataclass(frozen=True, slots=True)
class Ranker:
    scale: Scale
    first: Floats  # (inputs, NETWORKS * UNITS)
    second: Floats  # (NETWORKS * UNITS,)
    direct: Floats  # (inputs, NETWORKS)

    @classmethod
    def fit(cls, answered: Answered) -> Self:
        scale = Scale.fit(answered.features)
        width, random = scale.inputs(answered.features[:0]).shape[1], np.random.default_rng(0)
        first = (random.normal(size=(width, NETWORKS * UNITS)) / np.sqrt(width)).astype(np.float32)
        ranker = cls(scale, first, np.zeros(NETWORKS * UNITS, np.float32), np.zeros((width, NETWORKS), np.float32))
        ranker._descend(answered)
        groups = len(np.unique(answered.groups))
        trust = groups**2 / (groups**2 + _HALF_TRUST_GROUPS**2)
        return cls(scale, ranker.first, ranker.second * trust, ranker.direct * trust)

    def corrections(self, features: Floats, groups: Ints | None = None) -> Floats:
        """Given the candidates' groups, each is corrected by the one network that never saw it."""
        chunks = np.array_split(features, len(features) // _CHUNK + 1)
        each = np.concatenate([self._forward(self.scale.inputs(chunk))[0] for chunk in chunks])
        corrections: Floats = each.mean(axis=1) if groups is None else each[np.arange(len(each)), groups % NETWORKS]
        return corrections

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        scale = {field.name: getattr(self.scale, field.name) for field in fields(Scale)}
        return scale | {"first": self.first, "second": self.second, "direct": self.direct}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        scale = Scale(*(arrays[field.name] for field in fields(Scale)))
        return cls(scale, arrays["first"], arrays["second"], arrays["direct"])

    def _forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        units = np.tanh(inputs @ self.first)
        return units @ (_OWNERS * self.second[:, None]) + inputs @ self.direct, units

    def _descend(self, answered: Answered) -> None:
        """Adam on the log loss, in place, at a rate that falls to zero."""
        count = 1 << (len(answered.right) // _BATCH_ROWS).bit_length()
        numbers = (answered.marks % np.uint64(count)).astype(np.intp)
        batches = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers, minlength=count))[:-1])
        inputs = [self.scale.inputs(answered.features[rows]) for rows in batches]
        weights = answered.weights[:, None] * (answered.groups[:, None] % NETWORKS != np.arange(NETWORKS))
        parameters = (self.first, self.second, self.direct)
        moments = [np.zeros((2, *own.shape), np.float32) for own in parameters]
        steps = int(np.clip(_PASSES * count, *_STEPS))
        for step in range(steps):
            rows, own = batches[step % count], inputs[step % count]
            corrections, units = self._forward(own)
            errors = (expit(answered.log_odds[rows, None] + corrections) - answered.right[rows, None]) * weights[rows]
            slopes = (
                own.T @ (errors @ (_OWNERS.T * self.second) * (1 - units * units)),
                (units.T @ errors * _OWNERS).sum(axis=1),
                own.T @ errors,
            )
            rate = _RATE * min((step + 1) / 20, 1) * (1 - step / steps)
            for values, slope, (mean, square) in zip(parameters, slopes, moments, strict=True):
                slope += _PULL / count * values
                mean += 0.1 * (slope - mean)
                square += max(0.01, 1 / (step + 1)) * (slope * slope - square)
                values -= rate * mean / (np.sqrt(square) + 0.1)


# (NETWORKS * UNITS, NETWORKS) which network each unit belongs to.
_OWNERS = np.repeat(np.eye(NETWORKS, dtype=np.float32), UNITS, axis=0)
