"""Spends the encoder's time where the picture changes.

Every shot that is not blank gets a row. A long one is split into passages, each with a row of its own: a new passage
starts when the picture has changed and the last is long enough, and at ever longer intervals when nothing changes.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from vidann.core.arrays import Floats
from vidann.core.features import Rows
from vidann.features.encoders import Encoder
from vidann.features.sampling import Look, Sample
from vidann.media.picture import Picture

# The budget. The shortest passage grows from the first figure to the second as the video goes on.
_MIN_PASSAGE_SECONDS = (2.5, 10.0)
_PASSAGE_GROWTH = 1 / 30
_CHANGED = 5.0  # mean levels between miniatures; more than noise or a talking head's nod
# An unchanging shot gets a new row at 15 s, 1, 4, 16 and 64 minutes.
_FIRST_STILL_PASSAGE_SECONDS = 15.0
_STILL_PASSAGE_GROWTH = 3
_MAX_HELD_SAMPLES = 16
_JPEG_QUALITY = 75


class _Passage:
    """Holds evenly spaced samples of a stretch of any length, by dropping every other one when it is full."""

    def __init__(self, start: float) -> None:
        self.start = start
        self.looks: list[Look] = []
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


class RowMaker:
    """Takes samples and shot ends in time order, and leaves rows and a thumbnail for each shot."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._rows: list[tuple[int, tuple[float, float], Floats]] = []
        self._shot_start = 0.0
        self._passage = _Passage(0.0)
        self._thumbnail: Picture | None = None
        self._stand_ins: list[Look] = []  # for a shot with no clear picture
        self._latest: Look | None = None
        self.thumbnails: list[bytes] = []

    def add(self, sample: Sample, *, in_transition: bool) -> None:
        self._latest = sample.look
        if sample.look.blank:
            return
        if in_transition:
            self._stand_ins = [sample.look]
            return
        if self._passage_is_over(sample):
            self._end_passage(sample.time)
        self._passage.add(sample.look)

    def end_shot(self, end: float) -> None:
        assert self._latest, "the first frame is always sampled"
        if not self._passage.looks:
            self._passage.looks = self._stand_ins
        self._end_passage(end)
        self.thumbnails.append(_jpeg(self._latest.thumbnail if self._thumbnail is None else self._thumbnail))
        self._shot_start, self._thumbnail, self._stand_ins = end, None, []

    def rows(self) -> Rows:
        if not self._rows:
            return Rows.none()
        shots, spans, vectors = zip(*self._rows, strict=True)
        return Rows(np.array(shots, np.int32), np.array(spans, np.float32), np.array(vectors, np.float32))

    def _passage_is_over(self, sample: Sample) -> bool:
        passage = self._passage
        length = sample.time - passage.start
        shortest, at_most = _MIN_PASSAGE_SECONDS
        if not passage.looks or length < min(shortest + _PASSAGE_GROWTH * passage.start, at_most):
            return False
        if length >= max(_FIRST_STILL_PASSAGE_SECONDS, _STILL_PASSAGE_GROWTH * (passage.start - self._shot_start)):
            return True
        return bool(cv2.absdiff(sample.look.miniature, passage.looks[0].miniature).mean() > _CHANGED)

    def _end_passage(self, end: float) -> None:
        passage, self._passage = self._passage, _Passage(end)
        if not passage.looks:
            return
        vector = self._encode(passage.evenly_spaced(self._encoder.frames_per_row))
        self._rows.append((len(self.thumbnails), (passage.start, end), vector))
        if self._thumbnail is None:
            self._thumbnail = passage.evenly_spaced(1)[0].thumbnail

    def _encode(self, looks: Sequence[Look]) -> Floats:
        return self._encoder.encode(np.stack([look.frame for look in looks]))


def _jpeg(picture: Picture) -> bytes:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return data.tobytes()
