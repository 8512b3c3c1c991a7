"""Picks the few frames that features are taken from, before the shots are known."""

import math
from dataclasses import dataclass

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats
from vidann.features.fingerprint import TICK_SECONDS, WIDTH, fingerprint, is_blank, miniature
from vidann.media.picture import Picture, PictureMaker
from vidann.media.sketch import COLUMNS, ROWS

_SMALLEST_HALVED = 128  # pixels a side; a miniature's cells still get two or more each way
# A frame between ticks is taken when it may open a shot: its mean change, in levels, is large and sudden.
_MIN_JUMP = 2.0
_SUDDEN = 2.0  # times the change before it
_MAX_DRIFT = 20.0  # or it is this far from the last sample, as after a dissolve
_STILL = 1.0  # no cell changed by more than this, so the last sample's pictures will do


@dataclass(frozen=True, slots=True)
class Look:
    """A frame as a viewer sees it. Few become a row or a thumbnail, so none is scaled for those until it does."""

    picture: Picture
    miniature: Picture
    blank: bool


@dataclass(frozen=True, slots=True)
class Sample:
    time: float
    look: Look


class Sampler:
    """Also keeps a fingerprint of what is on screen at every tick."""

    def __init__(self, pixel_aspect: float) -> None:
        self._pictures = PictureMaker(pixel_aspect)
        self._fingerprints = bytearray()
        self._fingerprint = b""
        self._look: Look | None = None
        self._sampled = self._previous = np.zeros((4, ROWS, COLUMNS), np.float32)
        self._step = 0.0

    def sample(self, time: float, frame: av.VideoFrame, sketch: Floats) -> Sample | None:
        step = _mean_change(sketch, self._previous)
        jumped = step > max(_MIN_JUMP, _SUDDEN * self._step)
        self._previous, self._step = sketch, step
        tick = math.floor(time / TICK_SECONDS + 1e-6)
        ticks_due = tick + 1 - len(self._fingerprints) // WIDTH
        if not (ticks_due or jumped or _mean_change(sketch, self._sampled) > _MAX_DRIFT):
            return None

        # With a variable frame rate, the last picture stayed on screen through the ticks that had no frame.
        self._fingerprints += self._fingerprint * (ticks_due - 1)
        if self._look is None or cv2.norm(sketch, self._sampled, cv2.NORM_INF) > _STILL:
            self._look, self._sampled = self._look_of(frame), sketch
            self._fingerprint = fingerprint(self._look.miniature).tobytes()
        if ticks_due:
            self._fingerprints += self._fingerprint
        return Sample(time, self._look)

    def fingerprints(self) -> tuple[Floats, NDArray[np.int8]]:
        """Times, and a fingerprint for each."""
        fingerprints = np.frombuffer(self._fingerprints, np.int8).reshape(-1, WIDTH)
        return np.arange(len(fingerprints), dtype=np.float32) * np.float32(TICK_SECONDS), fingerprints

    def _look_of(self, frame: av.VideoFrame) -> Look:
        picture = halved = self._pictures.picture(frame)
        while min(halved.shape[:2]) >= _SMALLEST_HALVED:  # many times quicker than scaling by any other ratio
            halved = np.asarray(cv2.resize(halved, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
        small = miniature(halved)
        return Look(picture, small, is_blank(small))


def _mean_change(sketch: Floats, earlier: Floats) -> float:
    return cv2.norm(sketch, earlier, cv2.NORM_L1) / sketch.size
