"""A video's shots."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import BinaryIO

from vidann.media.decode import decode
from vidann.media.sketch import Sketcher
from vidann.media.transitions import Transition, TransitionFinder


@dataclass(frozen=True, slots=True)
class Shots:
    duration: float
    spans: list[tuple[float, float]]  # start and end in seconds; they tile the video
    warning: str  # why only part of the file was used; empty when all of it was


def find_shots(stream: BinaryIO, *, on_progress: Callable[[], None], threads: int = 1) -> Shots:
    """Raises UnreadableVideo when the bytes hold no video, and the stream's own error when reading it fails."""
    sketcher, finder = Sketcher(), TransitionFinder()
    with decode(stream, on_progress=on_progress, threads=threads) as video:
        for time, frame in video.frames():
            finder.add(time, sketcher.sketch(frame))
        finder.finish()
        return Shots(video.duration, shot_spans(finder.transitions, video.duration), video.warning)


def shot_spans(transitions: Iterable[Transition], duration: float) -> list[tuple[float, float]]:
    return list(pairwise([0.0, *(transition.boundary for transition in transitions), duration]))
