"""How well a detector ranks test shots, with and without those that have a near-duplicate in training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidann.concepts.interface import LACKS, SHOWS
from vidann.core.arrays import Floats, Ints
from vidann.metrics.inferred import NOT_POOLED, UNJUDGED, precisions, trec_order


@dataclass(frozen=True, slots=True)
class Measures:
    """The three measures are None when no shot is relevant, since a mean over concepts must then leave it out."""

    shots: int
    relevant: int
    judged: int
    unjudged: int
    """Pooled, but not judged."""
    average_precision: float | None
    """It takes every shot without a judgement to lack the concept."""
    inferred_average_precision: float | None
    chance: float | None
    """The inferred AP to be expected of a random order."""


@dataclass(frozen=True, slots=True)
class ConceptScore:
    all: Measures
    fresh: Measures
    """Without the repeated shots, in the ranking and in the judgements."""
    repeated_share: float
    relevant_repeated_share: float


def score_concept(ids: Sequence[str], scores: Floats, relevance: Ints, repeated: NDArray[np.bool_]) -> ConceptScore:
    """All four are by test shot; `relevance` is as `shot_relevance` gives it."""
    order = trec_order(ids, scores)
    ranked = relevance[order]
    whole, fresh = _measures(ranked), _measures(ranked[~repeated[order]])
    return ConceptScore(
        whole,
        fresh,
        repeated_share=(whole.shots - fresh.shots) / max(whole.shots, 1),
        relevant_repeated_share=(whole.relevant - fresh.relevant) / max(whole.relevant, 1),
    )


def _measures(ranked: Ints) -> Measures:
    shots = len(ranked)
    relevant, lacking, unjudged = (int(np.count_nonzero(ranked == grade)) for grade in (SHOWS, LACKS, UNJUDGED))
    judged = relevant + lacking
    if not relevant:
        return Measures(shots, relevant, judged, unjudged, None, None, None)
    average, inferred = precisions(ranked, relevant)
    showing = relevant * np.count_nonzero(ranked != NOT_POOLED) / judged
    # A relevant shot is as likely at one rank as at another, and the others fall evenly round it.
    ranks = np.arange(1, shots + 1)
    chance = ((1 + (ranks - 1) * (showing - 1) / max(shots - 1, 1)) / ranks).sum() / shots
    return Measures(shots, relevant, judged, unjudged, average, inferred, float(chance))
