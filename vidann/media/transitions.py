"""Finds the transitions between shots in a stream of sketches.

A cut must pass an adaptive threshold: the colours must change more than they do in the frames nearby. Flashes and
jolts pass it too, and dissolves never do, so a small network weighs the cues that tell these apart.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vidann.core.arrays import Floats
from vidann.media.cues import REACH, cues
from vidann.media.network import CUT, GRADUAL, chances

_BLOCK_FRAMES = 200  # judged at once; larger blocks are no quicker, and hold more samples back
_MIN_FRAME_GAP = 1 / 45  # faster video is thinned to the rates that the network knows, except where it jumps
_CUT_RATIO = 1.2  # times the median difference nearby
_CUT_FLOOR = 1.0  # mean levels; keyframes of a still picture differ by less
_NEARBY_FRAMES = 5
_STILL_FRAMES = 16  # longer than slow video repeats a frame, and shorter than a slide is shown
_CHANGED_CELL, _CHANGED_SHARE = 6, 0.2  # levels, and the share of cells; a caption covers less
_POSSIBLE = 0.4  # the chance at which a frame joins a gradual transition
_SURE = 0.9  # one of its frames must reach this
# Changes closer than these many seconds are one transition: two cuts, any others, and those with only black between.
_CUTS_APART, _GRADUALS_APART, _BLACKS_APART = 0.05, 0.15, 0.8
_MAX_SECONDS = 6.0  # samples wait for a transition to end, so a strobe light must not keep one open
_BLACK_FADES_IN = 0.4  # a change this soon after a black frame is the picture coming back
_BLACK = 28  # no cell is brighter; black is 16 in most video


@dataclass(frozen=True, slots=True)
class Transition:
    """A cut starts and ends at the first frame of the new shot."""

    start: float
    end: float

    @property
    def boundary(self) -> float:
        return (self.start + self.end) / 2


class TransitionFinder:
    """Every transition that starts before `settled` is in `transitions`."""

    def __init__(self) -> None:
        self._joiner = _Joiner()
        self.transitions = self._joiner.transitions
        self.settled = 0.0
        self._times: list[float] = []
        self._sketches: list[Floats] = []
        self._judged = 1  # frames at the front that are held only as context; the first has no gap before it

    def add(self, time: float, sketch: Floats) -> None:
        if self._times and time - self._times[-1] < _MIN_FRAME_GAP and not self._jumps_to(sketch):
            return
        self._times.append(time)
        self._sketches.append(sketch)
        if len(self._times) == self._judged + _BLOCK_FRAMES + REACH:
            self._judge(len(self._times) - REACH)
            del self._times[: -2 * REACH], self._sketches[: -2 * REACH]
            self._judged = REACH

    def finish(self) -> None:
        if len(self._times) > self._judged:
            self._judge(len(self._times))
        self._joiner.finish(self._times[-1], black=_is_black(self._sketches[-1]))
        self.settled = math.inf

    def _jumps_to(self, sketch: Floats) -> bool:
        last_step, step = np.abs(np.diff([self._sketches[-2:][0], self._sketches[-1], sketch], axis=0)).mean((1, 2, 3))
        return bool(step > _CUT_FLOOR + 2 * last_step)

    def _judge(self, stop: int) -> None:
        times, sketches = self._times, np.stack(self._sketches)
        chance = chances(cues(np.array(times), sketches))
        change = chance[:, CUT] + chance[:, GRADUAL]
        may_be_cut, must_be_cut = _thresholds(sketches)
        is_cut = must_be_cut | (may_be_cut & (change > 0.5) & (chance[:, CUT] > chance[:, GRADUAL]))
        for frame in range(self._judged, stop):
            self._joiner.pass_frame(times[frame - 1], black=_is_black(sketches[frame - 1]))
            if is_cut[frame]:
                self._joiner.note(Transition(times[frame], times[frame]), sure=True)
            elif chance[frame, GRADUAL] > _POSSIBLE:
                self._joiner.note(Transition(times[frame - 1], times[frame]), sure=change[frame] > _SURE)
        self.settled = self._joiner.open.start if self._joiner.open else times[stop - 1]


class _Joiner:
    """Joins the changes between single frames into whole transitions."""

    def __init__(self) -> None:
        self.transitions: list[Transition] = []
        self.open: Transition | None = None
        self._sure = False
        self._last_black = -math.inf
        self._from_black = False  # the open transition follows nothing but a moment of black

    def pass_frame(self, time: float, *, black: bool) -> None:
        if black:
            self._last_black = time
        if self.open and time - self.open.end > _BLACKS_APART:
            self._close()

    def note(self, change: Transition, *, sure: bool) -> None:
        if self.open and self._continues(self.open, change):
            self.open, self._sure = Transition(self.open.start, change.end), self._sure or sure
            return
        self._close()
        self.open, self._sure = change, sure
        self._from_black = not self.transitions and change.start < _BLACKS_APART and self._last_black >= 0

    def finish(self, last_time: float, *, black: bool) -> None:
        """Like the first fade in, the last fade to black parts no two shots. Nor does a cut to the very last frame."""
        if self.open and self.open.start < last_time and not black:
            self._close()

    def _continues(self, earlier: Transition, change: Transition) -> bool:
        if change.end - earlier.start > _MAX_SECONDS:
            return False
        if change.start - self._last_black < _BLACK_FADES_IN and self._last_black >= earlier.start:
            return True
        both_cuts = earlier.start == earlier.end and change.start == change.end
        return change.start - earlier.end < (_CUTS_APART if both_cuts else _GRADUALS_APART)

    def _close(self) -> None:
        if self.open and self._sure and not self._from_black:
            self.transitions.append(self.open)
        self.open = None


def _thresholds(sketches: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which frames may be cuts, and which surely are: a wide change between two pictures that stand quite still."""
    by_cell = np.abs(np.diff(sketches[:, :3], axis=0, prepend=sketches[:1, :3])).sum(axis=1)
    differences = by_cell.mean(axis=(1, 2))

    def sorted_nearby(reach: int) -> Floats:
        return np.sort(sliding_window_view(np.pad(differences, reach), 2 * reach + 1), axis=1)

    possible = differences > _CUT_FLOOR + _CUT_RATIO * sorted_nearby(_NEARBY_FRAMES)[:, _NEARBY_FRAMES - 1]
    alone = sorted_nearby(_STILL_FRAMES)[:, -2] < _CUT_FLOOR / 2
    wide = (by_cell > _CHANGED_CELL).mean(axis=(1, 2)) > _CHANGED_SHARE
    return possible, possible & alone & wide


def _is_black(sketch: Floats) -> bool:
    return bool(sketch[0].max() <= _BLACK)
