"""The keyframes that the models learn from: a bounded sample, in an order that depends only on the videos' content."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.concepts.interface import LACKS, SHOWS, UNKNOWN, Example, Footage, Training
from vidann.concepts.paper.distances import SharedDistances
from vidann.concepts.pooling import keyframe_shares, overlaps
from vidann.core.arrays import Ints
from vidann.core.errors import InputError, LibraryError
from vidann.core.keyframes import Keyframes
from vidann.metrics.folds import scrambled

POSITIVES, NEGATIVES = 3_000, 6_000
"""The paper's largest training set for one concept."""
MOST_KEYFRAMES = 20 * POSITIVES + NEGATIVES
"""What the paper's twenty concepts need. More concepts share it evenly. It bounds the stored models too."""
PER_VIDEO = 30
"""Of one video, for one concept and label. The paper's 3,000 positives came from 100 videos."""
MOST_CANDIDATES = 250_000
"""Keyframes whose labels are held at once while the pool is chosen."""


@dataclass(frozen=True, slots=True)
class Pool:
    """Shuffled, with one keyframe of each video before a second of any, so any run of it is a fair sample."""

    keyframes: Keyframes
    labels: NDArray[np.int8]  # (keyframes, concepts)
    groups: Ints
    shots: Ints  # a number for each keyframe's shot
    weak: bool
    distances: SharedDistances

    @property
    def concepts(self) -> int:
        return int(self.labels.shape[1])

    def sides(self, concept: int) -> tuple[Ints, Ints]:
        """The places of the keyframes that show it, and of those that lack it."""
        return np.flatnonzero(self.labels[:, concept] == SHOWS), np.flatnonzero(self.labels[:, concept] == LACKS)

    def hiding(self, places: Ints) -> "Pool":
        labels = self.labels.copy()
        labels[places] = UNKNOWN
        return replace(self, labels=labels)


def gather(training: Training) -> Pool:
    examples = [example for example in training.examples if len(keyframes_of(example.footage))]
    examples.sort(key=lambda example: (example.footage.group, _mark(example), crc32(example.labels.tobytes())))
    per_video = max(PER_VIDEO, MOST_CANDIDATES // max(len(examples), 1))
    found = [_candidates(example, per_video) for example in examples]
    counts = [len(shots) for shots, _, _ in found]
    if not sum(counts):
        raise InputError("No labelled shot has a keyframe, so there is nothing to learn from. Check the videos.")
    shots, places, draws = (np.concatenate(column) for column in zip(*found, strict=True))
    videos = np.repeat(np.arange(len(examples)), counts)
    labels = np.concatenate([example.labels[own] for example, (own, _, _) in zip(examples, found, strict=True)])
    order = np.lexsort((draws, np.concatenate([np.arange(count) for count in counts])))
    kept = order[_most_needed(labels[order], POSITIVES, NEGATIVES, MOST_KEYFRAMES)]
    keyframes = joined([picked(keyframes_of(examples[videos[at]].footage), places[at : at + 1]) for at in kept])
    groups = np.array([example.footage.group for example in examples])[videos[kept]]
    shot_numbers = videos[kept] * (shots.max() + 1) + shots[kept]
    return Pool(keyframes, labels[kept], groups, shot_numbers, training.weak, SharedDistances(keyframes.words))


def keyframes_of(footage: Footage) -> Keyframes:
    if footage.keyframes is None:
        raise LibraryError(f"Video {footage.key} has no keyframes, which the paper's runs need. Extract them first.")
    return footage.keyframes


def shot_shares(footage: Footage) -> csr_array:
    """(shots, keyframes). A blank shot, which is one that no row covers, borrows no neighbour's keyframe."""
    shares = keyframe_shares(footage.shots, keyframes_of(footage).times)
    if len(footage.rows):
        covered = np.diff(overlaps(footage.shots, footage.rows.spans).indptr) > 0
        still = footage.shots[:, 0] == footage.shots[:, 1]
        shares.data *= np.repeat(covered | still, np.diff(shares.indptr))
        shares.eliminate_zeros()
    return shares


def picked(keyframes: Keyframes, places: Ints | slice) -> Keyframes:
    return Keyframes(*(column[places] for column in _columns(keyframes)))


def joined(parts: Sequence[Keyframes]) -> Keyframes:
    return Keyframes(*(np.concatenate(column) for column in zip(*map(_columns, parts), strict=True)))


def _columns(keyframes: Keyframes) -> tuple[NDArray[Any], ...]:
    return keyframes.times, keyframes.words, keyframes.colour_texture, keyframes.motion


def _mark(example: Example) -> int:
    return crc32(keyframes_of(example.footage).words.tobytes())


def _candidates(example: Example, most: int) -> tuple[Ints, Ints, Ints]:
    """Shots, their keyframes and a random draw for each pair, in the order of the draws."""
    pairs = shot_shares(example.footage).tocoo()
    draws = scrambled(np.full(pairs.nnz, example.footage.group), np.full(pairs.nnz, _mark(example)), pairs.col)
    order = np.argsort(draws, kind="stable")
    kept = order[_most_needed(example.labels[pairs.row[order]], PER_VIDEO, PER_VIDEO, most)]
    return pairs.row[kept], pairs.col[kept], draws[kept]


def _most_needed(labels: NDArray[np.int8], positives: int, negatives: int, most: int) -> Ints:
    """Each concept's first positives and negatives. Past `most` in all, every quota shrinks by the same share."""
    filled = np.full(len(labels), np.inf)
    for column in {column.tobytes(): column for column in labels.T}.values():
        for label, quota in ((SHOWS, positives), (LACKS, negatives)):
            first = np.flatnonzero(column == label)[:quota]
            filled[first] = np.minimum(filled[first], np.arange(len(first)) / quota)
    needed = np.argsort(filled, kind="stable")[:most]
    return np.sort(needed[np.isfinite(filled[needed])])
