"""Finds the transitions between shots in a stream of sketches."""

import math
from dataclasses import dataclass

import numpy as np

from vidann.core.arrays import Floats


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
        self.transitions: list[Transition] = []
        self.settled = 0.0
        self._last: Floats | None = None
        self._level = 5.0

    def add(self, time: float, sketch: Floats) -> None:
        if self._last is not None:
            difference = float(np.abs(sketch - self._last).mean())
            if difference > 6 + 2.5 * self._level:
                self.transitions.append(Transition(time, time))
            self._level += 0.3 * (difference - self._level)
        self._last, self.settled = sketch, time

    def finish(self) -> None:
        self.settled = math.inf
