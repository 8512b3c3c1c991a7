"""Cuts a long example down to some of its shots, so that thousands of videos' keyframes fit in memory."""

from dataclasses import replace

import numpy as np

from vidann.concepts.interface import LACKS, SHOWS, Example
from vidann.concepts.pooling import keyframe_shares
from vidann.core.keyframes import Keyframes


def thinned(example: Example, most: int) -> Example:
    """About `most` keyframes. Concepts and labels take turns to choose a shot, so that a brief sighting is kept."""
    footage, frames = example.footage, example.footage.keyframes
    if frames is None or len(frames) <= most:
        return example
    shares = keyframe_shares(footage.shots, frames.times)
    sizes = np.diff(shares.indptr)
    order = np.random.default_rng(0).permutation(np.flatnonzero(sizes))
    kinds = np.hstack([example.labels[order] == label for label in (SHOWS, LACKS)])
    turns = np.where(kinds, kinds.cumsum(axis=0), np.inf).min(axis=1)
    order, turns = order[np.argsort(turns, kind="stable")], np.sort(turns)
    shots = np.sort(order[(turns == 1) | (np.isfinite(turns) & (sizes[order].cumsum() <= most))])
    kept = np.unique(shares[shots].indices)
    frames = Keyframes(frames.times[kept], frames.words[kept], frames.colour_texture[kept], frames.motion[kept])
    return Example(replace(footage, shots=footage.shots[shots], keyframes=frames), example.labels[shots])
