"""Shots, vectors, fingerprints and thumbnails, in one pass over a video."""

from collections import deque
from collections.abc import Callable
from typing import BinaryIO

import cv2
import numpy as np

from vidann.core.features import VideoFeatures
from vidann.features.encoders import Encoder
from vidann.features.rows import RowMaker
from vidann.features.sampling import Sample, Sampler
from vidann.media.decode import decode
from vidann.media.shots import shot_spans
from vidann.media.sketch import Sketcher
from vidann.media.transitions import Transition, TransitionFinder


def extract_features(
    stream: BinaryIO, encoder: Encoder, *, on_progress: Callable[[], None], threads: int = 1
) -> VideoFeatures:
    """Finds the same shots as `find_shots`, and raises the same errors."""
    cv2.setNumThreads(threads)
    sketcher, finder, rows = Sketcher(), TransitionFinder(), RowMaker(encoder)
    waiting: deque[Sample] = deque()  # a dissolve is known only some frames after it

    def use_settled_samples() -> None:
        while waiting and waiting[0].time < finder.settled:
            _place(waiting.popleft(), finder.transitions, rows)
            on_progress()

    with decode(stream, on_progress=on_progress, threads=threads) as video:
        sampler = Sampler(video.pixel_aspect)
        for time, frame in video.frames():
            sketch = sketcher.sketch(frame)
            finder.add(time, sketch)
            if sample := sampler.sample(time, frame, sketch):
                waiting.append(sample)
            use_settled_samples()
        warning = video.warning

    finder.finish()
    use_settled_samples()
    spans = shot_spans(finder.transitions, video.duration)
    for _, end in spans[len(rows.thumbnails) :]:
        rows.end_shot(end)
    fingerprint_times, fingerprints = sampler.fingerprints()
    return VideoFeatures(
        duration=video.duration,
        shots=np.array(spans, np.float64),
        rows=rows.finish(),
        fingerprint_times=fingerprint_times,
        fingerprints=fingerprints,
        thumbnails=tuple(rows.thumbnails),
        container_tags=video.tags,
        warning=warning,
    )


def _place(sample: Sample, transitions: list[Transition], rows: RowMaker) -> None:
    """Ends the shots that lie before the sample, and adds it to its own."""
    shot = len(rows.thumbnails)
    while shot < len(transitions) and transitions[shot].boundary <= sample.time:
        rows.end_shot(transitions[shot].boundary)
        shot += 1
    either_side = transitions[max(shot - 1, 0) : shot + 1]
    rows.add(sample, in_transition=any(each.start < sample.time < each.end for each in either_side))
