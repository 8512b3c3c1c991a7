"""A small network that weighs the cues around a frame. benchmarks/fit_shots.py fits it."""

from functools import cache
from pathlib import Path

import numpy as np

from vidann.core.arrays import Floats

WITHIN_SHOT, CUT, GRADUAL = range(3)
WEIGHTS_FILE = Path(__file__).with_name("network.npz")


def chances(cues: Floats) -> Floats:
    """(frames, 3): the chances of WITHIN_SHOT, CUT and GRADUAL."""
    mean, spread, *hidden_layers, last_layer = _weights()
    values = (cues - mean) / spread
    for layer in hidden_layers:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    scores = values @ last_layer[:-1] + last_layer[-1]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)


@cache
def _weights() -> list[Floats]:
    """The cues' mean and spread, then each layer's weights with its bias as the last row."""
    with np.load(WEIGHTS_FILE) as arrays:
        return [array.astype(np.float32) for array in arrays.values()]
