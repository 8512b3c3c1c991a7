"""Lines up two videos' fingerprints, and finds the stretches in which they show the same pictures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from vidann.core.arrays import Floats, Ints
from vidann.index.prints.cells import Codes, unit

_MOST_ANCHORS = 96
_MOST_OFFSETS = 8
_MOST_STRETCHES = 32
_MIN_ANCHOR_COSINE = 0.6
# A copy's moments fall between its source's, so the faster the picture moves, the more the two may differ.
_NOISE = 0.06
_MOTION_SHARE = 1.0
_MAX_TOLERANCE = 0.6
_WORST_MOMENT = -2.0  # a match counts up to 1, so a stretch survives a flash but not other footage
_MIN_MOMENTS = 3
_LAG = 3
_LATENESS = (0, 0.25, 0.5, 0.75, 1)
_ROUNDING = 1e-4  # of a cosine, by storing whole numbers


@dataclass(frozen=True, slots=True)
class Stretch:
    """`length` moments, from `start` in one video and from `other_start` in the other."""

    start: int
    other_start: int
    length: int
    pictured: int
    """How many of them are not blank."""
    likeness: float
    """The median cosine."""
    motion: float
    """One less the cosine between neighbouring moments, in the median."""
    agreement: float
    """From 0 to 1, how much better the moments match than those a little earlier or later do.

    It tells a copy from another take in the same setting.
    """
    correlation: float
    """Of how the two pictures change over seconds, which the timing of single frames does not disturb."""

    def turned(self) -> "Stretch":
        """From the other video's side."""
        return replace(self, start=self.other_start, other_start=self.start)


def alignments(codes: Codes, other_codes: Codes, hints: Ints) -> Iterator[list[Stretch]]:
    """The shared stretches, measured from each side in turn. `hints` are moments of `codes` that may be shared.

    The measures differ a little by side. The shorter video's come first, whichever of the two asks.
    """
    one, other = unit(codes), unit(other_codes)
    turn = (len(codes), codes.tobytes()) > (len(other_codes), other_codes.tobytes())
    if turn and len(other) <= _MOST_ANCHORS:
        offsets = -_offsets(other, one, np.arange(len(other)))
    else:
        offsets = _offsets(one, other, np.arange(len(one)) if len(one) <= _MOST_ANCHORS else hints)
    for turned in (turn, not turn):
        found = (
            [each.turned() for each in _stretches(other, one, -offsets)] if turned else _stretches(one, other, offsets)
        )
        if not found:
            return
        yield found


def _stretches(one: Floats, other: Floats, offsets: Ints) -> list[Stretch]:
    """The best first. None overlaps another in the shorter video."""
    padded, other_padded = (np.pad(each, ((1, 1), (0, 0)), "edge") for each in (one, other))
    diagonals = [_Diagonal(padded, other_padded, offset) for offset in np.union1d(offsets - 1, offsets).tolist()]
    stretches: list[Stretch] = []
    while diagonals and len(stretches) < _MOST_STRETCHES:
        best = max(diagonals, key=lambda diagonal: diagonal.best_run()[0])
        worth, first, end = best.best_run()
        if worth <= 0 or (stretches and end - first < _MIN_MOMENTS):
            break
        stretches.append(found := best.stretch(first, end))
        for diagonal in diagonals:
            begin = found.start if len(one) <= len(other) else found.other_start - diagonal.offset
            diagonal.exclude(begin, begin + found.length)
    return stretches


def _offsets(one: Floats, other: Floats, anchors: Ints) -> Ints:
    """The likeliest values of a moment's place in `other` less its place in `one`."""
    votes = np.zeros(len(one) + len(other))
    for anchor in anchors[:: -(-len(anchors) // _MOST_ANCHORS)]:
        cosines = other @ one[anchor]
        votes[len(one) - anchor :][: len(other)] += np.maximum(cosines - _MIN_ANCHOR_COSINE, 0) ** 2
    best = np.argsort(-votes, kind="stable")[:_MOST_OFFSETS]
    return np.asarray(best[votes[best] > 0] - len(one))


class _Diagonal:
    """The moments of two videos side by side. Each of the first lies between two of the second, at one offset."""

    def __init__(self, one: Floats, other: Floats, offset: int) -> None:
        """Both videos have their first and last moments twice, so that every moment has neighbours."""
        self.offset = offset
        self._other_length = len(other) - 2
        self._first, end = max(0, -offset - 1), min(len(one) - 2, self._other_length - offset)
        earlier, self._ours, later = (one[self._first + shift : end + shift] for shift in (0, 1, 2))
        self._before, self._after = (other[self._first + offset + shift : end + offset + shift] for shift in (1, 2))
        self._pictured = np.asarray(self._ours.any(axis=1) | (self._before.any(axis=1) & self._after.any(axis=1)))
        self._cosines = _between(self._ours, self._before, self._after)
        own_steps = [1 - _dots(self._ours, beside) for beside in (earlier, later)]
        self._steps = np.minimum(1 - _dots(self._before, self._after), np.maximum(*own_steps))
        tolerance = np.minimum(_NOISE + _MOTION_SHARE * self._steps, _MAX_TOLERANCE)
        worth = np.maximum(1 - (1 - self._cosines) / tolerance, _WORST_MOMENT)
        self._worth = np.where(self._pictured, worth, 0).astype(np.float64)
        self._best: tuple[float, int, int] | None = None

    def best_run(self) -> tuple[float, int, int]:
        """The greatest sum of neighbouring moments' worth, and where they start and end."""
        if self._best is None:
            sums = np.concatenate([[0], np.cumsum(self._worth)])
            gains = sums - np.minimum.accumulate(sums)
            end = int(gains.argmax())
            self._best = float(gains[end]), end - int(sums[end::-1].argmin()), end
        return self._best

    def exclude(self, start: int, end: int) -> None:
        taken = self._worth[max(0, start - self._first) : max(0, end - self._first)]
        if len(taken):
            taken[:], self._best = -len(self._worth), None

    def stretch(self, first: int, end: int) -> Stretch:
        shown = first + np.flatnonzero(self._pictured[first:end])
        ours, before, after, cosines = (each[shown] for each in (self._ours, self._before, self._after, self._cosines))
        lag = min(_LAG, len(shown) // 2)
        elsewhere = [_between(np.roll(ours, shift, axis=0), before, after) for shift in (lag, -lag, lag + 1, -lag - 1)]
        chance = 1 - np.sort(elsewhere, axis=0)[-2]
        offset = self.offset + int(np.vdot(ours, after) > np.vdot(ours, before))
        return Stretch(
            start=self._first + first,
            other_start=min(max(self._first + first + offset, 0), self._other_length - 1),
            length=end - first,
            pictured=len(shown),
            likeness=min(1.0, float(np.median(cosines))),
            motion=float(np.median(self._steps[shown])),
            agreement=float(np.clip(1 - (1 - cosines + _ROUNDING) / (chance + _ROUNDING), 0, 1).mean()),
            correlation=max(_correlation(ours, before + late * (after - before)) for late in _LATENESS),
        )


def _between(moments: Floats, before: Floats, after: Floats) -> Floats:
    """How like each moment is to the one before it, the one after it, or a blend of the two."""
    return np.asarray(np.max([_dots(moments, each) for each in (before, after, unit(before + after))], axis=0))


def _correlation(one: Floats, other: Floats) -> float:
    if len(one) <= _MIN_MOMENTS:
        return 0.0
    smooth = [each[:-2] + each[1:-1] + each[2:] for each in (one, other)]
    ours, theirs = (each - each.mean(axis=0) for each in smooth)
    return float(np.vdot(ours, theirs) / (np.linalg.norm(ours) * np.linalg.norm(theirs) + _ROUNDING))


def _dots(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", one, other))
