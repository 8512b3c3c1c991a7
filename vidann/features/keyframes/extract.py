"""What the decoder's process makes of a video's keyframes: their features, or patches to learn words from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray

from vidann.core.keyframes import Keyframes
from vidann.features.keyframes import colour_texture, motion, sift
from vidann.features.keyframes.codebook import Codebook
from vidann.features.keyframes.picking import Frame, KeyframePicker
from vidann.media.decode import decode

_SAMPLED_SECONDS = 60  # so that one long film does not hold up the codebook


@dataclass(frozen=True, slots=True)
class VideoKeyframes:
    duration: float
    shots: NDArray[np.float64]  # (shots, 2) start and end
    keyframes: Keyframes
    warning: str


def extract_keyframes(
    stream: BinaryIO, codebook: Codebook, *, on_progress: Callable[[], None], threads: int = 1
) -> VideoKeyframes:
    """Finds the same shots as `find_shots`, and raises the same errors."""
    cv2.setNumThreads(threads)
    with decode(stream, on_progress=on_progress, threads=threads) as video:
        picker = KeyframePicker(video)
        keyframes = describe(picker.keyframes(), codebook)
        return VideoKeyframes(video.duration, np.array(picker.shots, np.float64), keyframes, video.warning)


def describe(frames: Iterable[Frame], codebook: Codebook) -> Keyframes:
    times, words, looks, moves = [], [], [], []
    for frame in frames:
        times.append(frame.time)
        words.append(codebook.count(patches(frame)))
        looks.append(colour_texture.colour_texture(frame.picture))
        moves.append(motion.motion_histograms(motion.velocities(frame.glimpses[0], frame.glimpses[-1])))
    return Keyframes(
        np.array(times, np.float32),
        np.array(words, np.uint16).reshape(-1, len(codebook.words)),
        np.array(looks, np.float32).reshape(-1, colour_texture.WIDTH),
        np.array(moves, np.float32).reshape(-1, motion.WIDTH),
    )


def sample_patches(stream: BinaryIO, count: int, *, on_progress: Callable[[], None]) -> sift.Descriptors:
    """At most `count` descriptors from the video's first keyframes, the same ones each time."""
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    with decode(stream, on_progress=on_progress) as video:
        found = [
            rng.permutation(patches(frame))[:count] for frame in KeyframePicker(video, _SAMPLED_SECONDS).keyframes()
        ]
    return rng.permutation(np.concatenate([np.empty((0, sift.WIDTH), np.uint8), *found]))[:count]


def patches(frame: Frame) -> sift.Descriptors:
    return sift.dense_sift(np.asarray(cv2.cvtColor(frame.picture, cv2.COLOR_RGB2GRAY), np.uint8))
