"""The limit for benchmarks/interfaces.py: decoding every frame and running the encoder, with nothing around them."""

from collections.abc import Iterable

import av
import numpy as np


def decode(paths: Iterable[object]) -> None:
    for path in paths:
        with av.open(str(path)) as container:
            container.streams.video[0].thread_count = 1
            for _ in container.decode(video=0):
                pass


def encode(encoder, rows: int) -> None:
    shape = (encoder.frames_per_row, encoder.frame_size, encoder.frame_size, 3)
    frames = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for _ in range(rows):
        encoder.encode(frames)
