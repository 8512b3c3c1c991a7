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

_THUMBNAIL_SIDE = 200
# A frame between ticks is taken when it may open a shot: its mean change, in levels, is large and sudden.
_MIN_JUMP = 2.0
_SUDDEN = 2.0  # times the change before it
_MAX_DRIFT = 20.0  # or it is this far from the last sample, as after a dissolve
_STILL = 1.0  # no cell changed by more than this, so the last sample's pictures will do


@dataclass(frozen=True, slots=True)
class Look:
    """A frame at each size that is needed of it."""

    frame: Picture  # the encoder's
    thumbnail: Picture
    miniature: Picture
    blank: bool


@dataclass(frozen=True, slots=True)
class Sample:
    time: float
    look: Look


class Sampler:
    """Also keeps a fingerprint of what is on screen at every tick."""

    def __init__(self, frame_size: int, pixel_aspect: float) -> None:
        self._frame_size = frame_size
        self._pictures = PictureMaker(pixel_aspect)
        self._fingerprints = bytearray()
        self._fingerprint = b""
        self._look: Look | None = None
        self._sampled = self._previous = np.zeros(1, np.float32)
        self._step = 0.0

    def sample(self, time: float, frame: av.VideoFrame, sketch: Floats) -> Sample | None:
        step = float(np.abs(sketch - self._previous).mean())
        jumped = step > max(_MIN_JUMP, _SUDDEN * self._step)
        self._previous, self._step = sketch, step
        tick = math.floor(time / TICK_SECONDS + 1e-6)
        ticks_due = tick + 1 - len(self._fingerprints) // WIDTH
        drift = np.abs(sketch - self._sampled)
        if not (ticks_due or jumped or drift.mean() > _MAX_DRIFT):
            return None

        # With a variable frame rate, the last picture stayed on screen through the ticks that had no frame.
        self._fingerprints += self._fingerprint * (ticks_due - 1)
        if self._look is None or drift.max() > _STILL:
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
        picture = self._pictures.picture(frame)
        height, width, _ = picture.shape
        scale = min(1.0, _THUMBNAIL_SIDE / max(width, height))
        thumbnail = _resized(picture, max(1, round(width * scale)), max(1, round(height * scale)))
        square = _resized(picture, self._frame_size, self._frame_size)
        small = miniature(thumbnail)
        return Look(square, thumbnail, small, is_blank(small))


def _resized(picture: Picture, width: int, height: int) -> Picture:
    return np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
