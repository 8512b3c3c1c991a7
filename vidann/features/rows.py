"""Spends the encoder's time where the picture changes.

Each shot that is not blank is a passage, and a long one is split into several: a new passage starts when the picture
has changed and the last is long enough, and at ever longer intervals when little changes. Each passage gets a row while
the budget lasts. Past it, passages compete for the next row, and a long one that is unlike the recent rows wins.
"""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from vidann.core.arrays import Floats
from vidann.core.features import Rows
from vidann.features.encoders import Encoder
from vidann.features.sampling import Look, Sample
from vidann.media.picture import Picture

# The budget earns a row at an interval that grows with the square root of the time, so a video's length need not be
# known: about 4 rows in the first 10 s, 18 in a minute, 240 in an hour.
_FIRST_INTERVAL_SECONDS = 2.5
_INTERVAL_GROWTH_SECONDS = 30.0
_MAX_INTERVAL_SECONDS = 40.0  # so that any two minutes hold a whole interval, with room for a passage on either side
_SPARE_ROWS = 2  # for a short clip of many shots
_RECENT_ROWS = 8
_SHORTEST_TAIL_SECONDS = 1.0  # a shorter end of a shot is left to the row before it
# Mean levels between miniatures.
_CHANGED = 5.0  # more than a talking head's nod
_STIRRED = 1.0  # more than noise
_STIRRING_PASSAGE_GROWTH = 0.5
# An unchanging shot gets a new row at 15 s, 1, 4, 16 and 64 minutes.
_FIRST_STILL_PASSAGE_SECONDS = 15.0
_STILL_PASSAGE_GROWTH = 3
_MAX_HELD_SAMPLES = 16
_THUMBNAIL_SIDE = 200
_JPEG_QUALITY = 75


class _Passage:
    """Holds evenly spaced samples of a stretch of any length, by dropping every other one when it is full."""

    def __init__(self, start: float) -> None:
        self.start = start
        self.looks: list[Look] = []
        self.blanks = 0
        self._seen = 0
        self._stride = 1

    def add(self, look: Look) -> None:
        if self._seen % self._stride == 0:
            self.looks.append(look)
        self._seen += 1
        if len(self.looks) > _MAX_HELD_SAMPLES:
            self.looks, self._stride = self.looks[::2], self._stride * 2

    def evenly_spaced(self, count: int) -> list[Look]:
        return [self.looks[int((place + 0.5) * len(self.looks) / count)] for place in range(count)]


@dataclass(frozen=True, slots=True)
class _Candidate:
    shot: int
    span: tuple[float, float]
    looks: list[Look]
    worth: float


class RowMaker:
    """Takes samples and shot ends in time order, and leaves rows and a thumbnail for each shot."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._rows: list[tuple[int, tuple[float, float], Floats]] = []
        self._budget = float(_SPARE_ROWS)
        self._earned_until = 0.0
        self._waiting: _Candidate | None = None
        self._recent: deque[Picture] = deque(maxlen=_RECENT_ROWS)
        self._shot_start = 0.0
        self._passage = _Passage(0.0)
        self._thumbnail: Picture | None = None
        self._stand_ins: list[Look] = []  # for a shot with no clear picture
        self._latest: Look | None = None
        self.thumbnails: list[bytes] = []

    def add(self, sample: Sample, *, in_transition: bool) -> None:
        self._latest = sample.look
        if sample.look.blank:
            self._passage.blanks += not in_transition
            return
        if in_transition:
            self._stand_ins = [sample.look]
            return
        if self._passage_is_over(sample):
            self._end_passage(sample.time)
        self._passage.add(sample.look)

    def end_shot(self, end: float) -> None:
        assert self._latest, "the first frame is always sampled"
        self._passage.looks = self._passage.looks or self._stand_ins
        if len(self._passage.looks) == 1 < self._passage.blanks:  # only the dim end of a fade, in a black shot
            self._passage.looks = []
        self._end_passage(end)
        self.thumbnails.append(_thumbnail(self._latest.picture if self._thumbnail is None else self._thumbnail))
        self._shot_start, self._thumbnail, self._stand_ins = end, None, []

    def finish(self) -> Rows:
        self._encode_waiting()
        if not self._rows:
            return Rows.none()
        shots, spans, vectors = zip(*self._rows, strict=True)
        return Rows(np.array(shots, np.int32), np.array(spans, np.float32), np.array(vectors, np.float32))

    def _passage_is_over(self, sample: Sample) -> bool:
        passage = self._passage
        length = sample.time - passage.start
        if not passage.looks or length < _interval(passage.start):
            return False
        into_shot = passage.start - self._shot_start
        change = _difference(sample.look.miniature, passage.looks[0].miniature)
        return (
            change > _CHANGED
            or (change > _STIRRED and length >= _STIRRING_PASSAGE_GROWTH * into_shot)
            or length >= max(_FIRST_STILL_PASSAGE_SECONDS, _STILL_PASSAGE_GROWTH * into_shot)
        )

    def _end_passage(self, end: float) -> None:
        passage, self._passage = self._passage, _Passage(end)
        self._budget += (end - self._earned_until) / _interval((end + self._earned_until) / 2)
        self._earned_until = end
        if passage.looks and not self._joins_last_row(passage.start, end):
            self._offer(passage, end)
        if self._budget >= 1:
            self._encode_waiting()

    def _joins_last_row(self, start: float, end: float) -> bool:
        if not self._rows or end - start >= _SHORTEST_TAIL_SECONDS:
            return False
        shot, (last_start, last_end), vector = self._rows[-1]
        if (shot, last_end) != (len(self.thumbnails), start):
            return False
        self._rows[-1] = (shot, (last_start, end), vector)
        return True

    def _offer(self, passage: _Passage, end: float) -> None:
        (middle,) = passage.evenly_spaced(1)
        if self._thumbnail is None:
            self._thumbnail = middle.picture
        novelty = min((_difference(middle.miniature, recent) for recent in self._recent), default=1.0)
        worth = novelty * math.sqrt(max(end - passage.start, 0))
        if self._waiting is None or worth > self._waiting.worth:
            looks = passage.evenly_spaced(self._encoder.frames_per_row)
            self._waiting = _Candidate(len(self.thumbnails), (passage.start, end), looks, worth)

    def _encode_waiting(self) -> None:
        chosen, self._waiting = self._waiting, None
        if chosen:
            side = self._encoder.frame_size
            vector = self._encoder.encode(np.stack([_resized(look.picture, side, side) for look in chosen.looks]))
            self._rows.append((chosen.shot, chosen.span, vector))
            self._recent.append(chosen.looks[len(chosen.looks) // 2].miniature)
            self._budget -= 1


def _interval(time: float) -> float:
    return min(_FIRST_INTERVAL_SECONDS * math.sqrt(1 + time / _INTERVAL_GROWTH_SECONDS), _MAX_INTERVAL_SECONDS)


def _difference(one: Picture, other: Picture) -> float:
    return float(cv2.absdiff(one, other).mean())


def _resized(picture: Picture, width: int, height: int) -> Picture:
    return np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _thumbnail(picture: Picture) -> bytes:
    height, width, _ = picture.shape
    scale = min(1.0, _THUMBNAIL_SIDE / max(width, height))
    small = _resized(picture, max(1, round(width * scale)), max(1, round(height * scale)))
    _, data = cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return data.tobytes()
