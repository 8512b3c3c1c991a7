"""Synthetic videos: each kind favours some visual words, colours or motions."""

import numpy as np

from vidann.concepts.interface import Example, Footage, Training
from vidann.core.features import Rows
from vidann.core.keyframes import Keyframes

FEATURES = ("words", "colour_texture", "motion")


def video(key, kind, *, shots=2, telling=FEATURES, width=30, boost=2.0):
    """Each shot lasts ten seconds and has two keyframes. Features that are not `telling` are noise."""
    random = np.random.default_rng(key)

    def counts(feature):
        rates = random.gamma(4, 1, (2 * shots, width))
        if feature in telling:
            rates[:, 3 * kind : 3 * kind + 3] *= 1 + boost
        return random.poisson(rates).astype(np.uint16)

    words, colours, motion = map(counts, FEATURES)
    times = np.arange(2 * shots, dtype=np.float32) * 5 + 2.5
    keyframes = Keyframes(times, words, colours / np.float32(100), motion / np.float32(100))
    return Footage(key, key, np.arange(shots)[:, None] * 10 + np.array([0.0, 10.0]), Rows.none(), keyframes)


def training(videos=24, kinds=2, *, weak=True, **options):
    examples = []
    for key in range(videos):
        footage = video(key, key % kinds, **options)
        labels = np.tile(np.arange(kinds) == key % kinds, (len(footage.shots), 1)).astype(np.int8)
        examples.append(Example(footage, labels))
    return Training([f"kind {kind}" for kind in range(kinds)], examples, weak)
