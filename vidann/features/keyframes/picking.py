"""One pass over a video that finds its shots and hands over the keyframes of each as it ends."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from vidann.core.arrays import Floats
from vidann.features.fingerprint import is_blank, miniature
from vidann.features.keyframes.layout import colour_layout, representatives
from vidann.features.keyframes.motion import Glimpse, glimpse
from vidann.media.decode import OpenVideo
from vidann.media.picture import Picture, PictureMaker
from vidann.media.shots import shot_spans
from vidann.media.sketch import Sketcher
from vidann.media.transitions import TransitionFinder

PIXELS = 320 * 240
"""Every keyframe is scaled to this area, so that a patch covers the same share of any video."""
_MAX_ASPECT = 4.0  # a thinner picture is stretched, or the largest patch would not fit
_FRAMES_A_SECOND = 8  # fixed, so that neither BIC nor motion depends on the frame rate
_MAX_HELD_FRAMES = 64


@dataclass(frozen=True, slots=True)
class Frame:
    time: float
    picture: Picture
    layout: Floats
    glimpses: tuple[Glimpse, ...]
    """Its own and a neighbour's from the same shot, in time order. A lone frame has only its own."""


class KeyframePicker:
    """Finds the same shots as `find_shots`. `shots` is final once `keyframes` is exhausted."""

    def __init__(self, video: OpenVideo, until: float = math.inf) -> None:
        self._until = until
        self._video = video
        self._finder = TransitionFinder()

    @property
    def shots(self) -> list[tuple[float, float]]:
        return shot_spans(self._finder.transitions, self._video.duration)

    def keyframes(self) -> Iterator[Frame]:
        transitions = self._finder.transitions
        number, shot = 0, _Shot()
        for frame in self._settled_frames():
            while number < len(transitions) and transitions[number].boundary <= frame.time:
                yield from shot.keyframes()
                number, shot = number + 1, _Shot()
            either_side = transitions[max(number - 1, 0) : number + 1]
            shot.add(frame, in_transition=any(each.start < frame.time < each.end for each in either_side))
        yield from shot.keyframes()

    def _settled_frames(self) -> Iterator[Frame]:
        """The sampled frames that are not blank, each once the transitions before it are known."""
        sketcher, pictures = Sketcher(), PictureMaker(self._video.pixel_aspect)
        waiting: deque[Frame] = deque()
        last_tick = -1
        for time, decoded in self._video.frames():
            if time > self._until:
                break
            self._finder.add(time, sketcher.sketch(decoded))
            tick = math.floor(time * _FRAMES_A_SECOND + 1e-6)
            if tick > last_tick:
                last_tick = tick
                picture = standard_size(pictures.picture(decoded))
                if not is_blank(small := miniature(picture)):
                    waiting.append(Frame(time, picture, colour_layout(small), (glimpse(time, picture),)))
            while waiting and waiting[0].time < self._finder.settled:
                yield waiting.popleft()
        self._finder.finish()
        yield from waiting


def standard_size(picture: Picture) -> Picture:
    aspect = min(max(picture.shape[1] / picture.shape[0], 1 / _MAX_ASPECT), _MAX_ASPECT)
    size = round(math.sqrt(PIXELS * aspect)), round(math.sqrt(PIXELS / aspect))
    # Pictures come at most 640 wide, so the scale is never far below a half, where this needs no prefilter.
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR), np.uint8)


class _Shot:
    """Holds evenly spaced frames of a shot of any length, by dropping every other one when it is full."""

    def __init__(self) -> None:
        self._held: list[Frame] = []
        self._stand_in: list[Frame] = []  # for a shot with no clear picture
        self._previous: tuple[Glimpse, ...] = ()
        self._seen = 0
        self._stride = 1

    def add(self, frame: Frame, *, in_transition: bool) -> None:
        if in_transition:
            self._stand_in = [frame]
            return
        pair, self._previous = self._previous + frame.glimpses, frame.glimpses
        if self._seen == 1:  # the first frame has no neighbour before it
            self._held[0] = replace(self._held[0], glimpses=pair)
        if self._seen % self._stride == 0:
            self._held.append(replace(frame, glimpses=pair))
        self._seen += 1
        if len(self._held) > _MAX_HELD_FRAMES:
            self._held, self._stride = self._held[::2], self._stride * 2

    def keyframes(self) -> list[Frame]:
        if not self._held:
            return self._stand_in
        return [self._held[place] for place in representatives(np.stack([frame.layout for frame in self._held]))]
