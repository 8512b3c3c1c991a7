"""Training a run's models, fusing them, and scoring shots."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidann.concepts.interface import LACKS, SHOWS, UNKNOWN, Footage, Training
from vidann.concepts.paper.fusion import best_weights
from vidann.concepts.paper.maxent import Maxent
from vidann.concepts.paper.pool import Pool, gather, joined, keyframes_of, picked, shot_shares
from vidann.concepts.paper.search import FOLDS, Scores
from vidann.concepts.paper.svm import Svms
from vidann.concepts.paper.votes import ColourTextureVotes, MotionVotes, Votes
from vidann.concepts.runs import Run
from vidann.core.arrays import Arrays, Floats, nest, pack_json, unnest, unpack_json
from vidann.core.errors import UsageError
from vidann.core.keyframes import Keyframes
from vidann.metrics.folds import fold_of, scrambled

Model = Svms | Maxent | Votes
MODELS: Mapping[str, type[Model]] = {
    "svm": Svms,
    "maxent": Maxent,
    "colour-texture": ColourTextureVotes,
    "motion": MotionVotes,
}
BLOCK = 512
"""Keyframes scored at once. Their distances to the largest pool take 135 MB."""


@dataclass(frozen=True, slots=True)
class PaperDetectors:
    models: Mapping[str, Model]
    weights: Scores  # (concepts, models)

    def score(self, footage: Sequence[Footage]) -> list[Floats]:
        keyframes = [keyframes_of(video) for video in footage]
        parts = [np.empty((0, len(self.weights)), np.float32)]
        for block in _blocks(keyframes):
            scores = np.stack([model.score(block) for model in self.models.values()], axis=2)
            parts.append((scores * self.weights).sum(axis=2).astype(np.float32))
        by_video = np.split(np.concatenate(parts), np.cumsum([len(own) for own in keyframes], dtype=int))[:-1]
        return [np.minimum(shot_shares(video) @ own, 1) for video, own in zip(footage, by_video, strict=True)]

    def to_arrays(self) -> Arrays:
        arrays: dict[str, NDArray[Any]] = {"models": pack_json(list(self.models)), "weights": self.weights}
        for name, model in self.models.items():
            arrays |= nest(name, {field.name: getattr(model, field.name) for field in fields(model)})
        return arrays


def train(training: Training, run: Run) -> PaperDetectors:
    if not run.models or not set(run.models) <= set(MODELS):
        raise UsageError(f"A run cannot have the models {list(run.models)}. Choose among {', '.join(MODELS)}.")
    pool = gather(training)
    kinds = {name: MODELS[name] for name in run.models}
    weights = _fusion_weights(pool, list(kinds.values())) if len(kinds) > 1 else np.ones((pool.concepts, 1))
    return PaperDetectors({name: kind.train(pool) for name, kind in kinds.items()}, weights)


def load(arrays: Arrays) -> PaperDetectors:
    models = {name: MODELS[name](**unnest(name, arrays)) for name in unpack_json(arrays["models"])}
    return PaperDetectors(models, arrays["weights"])


def _fusion_weights(pool: Pool, kinds: Sequence[type[Model]]) -> Scores:
    """Each fold of groups is scored by models that were searched and trained without it."""
    scores = np.zeros((len(pool.labels), pool.concepts, len(kinds)), np.float32)
    usable = pool.labels != UNKNOWN
    # Scrambled, so that a caller's own folds of the same groups do not leave one of these empty.
    folds = fold_of(scrambled(pool.groups), FOLDS)
    for fold in np.unique(folds):
        held = np.flatnonzero(folds == fold)
        rest = pool.hiding(held)
        usable[held] &= (rest.labels == SHOWS).any(axis=0) & (rest.labels == LACKS).any(axis=0)
        for place, kind in enumerate(kinds):
            model = kind.train(rest)
            for block in np.split(held, range(BLOCK, len(held), BLOCK)):
                scores[block, :, place] = model.score(picked(pool.keyframes, block))
    return np.array(
        [
            best_weights(scores[own, concept].astype(np.float64), pool.labels[own, concept] == SHOWS, pool.shots[own])
            for concept, own in enumerate(usable.T)
        ]
    )


def _blocks(videos: Sequence[Keyframes]) -> Iterator[Keyframes]:
    """The keyframes of short videos are joined and those of long ones cut, so that time and memory are even."""
    waiting: list[Keyframes] = []
    count = 0
    for keyframes in videos:
        for start in range(0, len(keyframes), BLOCK):
            part = picked(keyframes, slice(start, start + BLOCK))
            if count + len(part) > BLOCK:
                yield joined(waiting)
                waiting, count = [], 0
            waiting.append(part)
            count += len(part)
    if waiting:
        yield joined(waiting)
