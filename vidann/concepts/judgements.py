"""What was judged about stretches of videos, carried over to any list of shots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidann.concepts.interface import LACKS, SHOWS, UNKNOWN, Spans
from vidann.metrics.inferred import NOT_POOLED

Judged = Sequence[tuple[float, float, int]]
"""The start, end and relevance of one video's judgements of one concept, in any order."""


@dataclass(frozen=True, slots=True)
class Judgement:
    origin: str
    video: str
    start: float
    end: float
    concept: str
    relevance: int
    """SHOWS, LACKS, or UNKNOWN for a stretch that was pooled but left out of the sample to be judged."""


@dataclass(frozen=True, slots=True)
class ReferenceShot:
    origin: str
    shot: str
    video: str
    start: float
    end: float


def shot_labels(shots: Spans, judged: Judged) -> NDArray[np.int8]:
    """(shots,) SHOWS, LACKS or UNKNOWN, to learn from."""
    return np.maximum(shot_relevance(shots, judged), np.int8(UNKNOWN))


def shot_relevance(shots: Spans, judged: Judged) -> NDArray[np.int8]:
    """(shots,) to score against: as `shot_labels`, but NOT_POOLED where no judgement speaks.

    A verdict holds for a shot that it covers half of, so that lists may differ a little on where a cut is.
    A sighting also holds for the shot round its middle, however brief, and outweighs the other verdicts.
    """
    table = np.array(judged, np.float64).reshape(-1, 3)
    relevance = np.full(len(shots), NOT_POOLED, np.int8)
    for verdict in (UNKNOWN, LACKS, SHOWS):
        covered = _seconds_covered(shots, table[table[:, 2] == verdict, :2])
        relevance[(covered > 0) & (2 * covered >= shots[:, 1] - shots[:, 0])] = verdict
    middles = np.sort(table[table[:, 2] == SHOWS, :2].mean(axis=1))
    relevance[np.searchsorted(middles, shots[:, 1]) > np.searchsorted(middles, shots[:, 0])] = SHOWS
    return relevance


def _seconds_covered(shots: Spans, spans: Spans) -> NDArray[np.float64]:
    """Time that several spans cover counts once."""
    if not len(spans):
        return np.zeros(len(shots))
    edges = np.unique(spans)
    started, ended = (np.searchsorted(np.sort(side), edges[:-1], side="right") for side in spans.T)
    so_far = np.concatenate([[0], np.cumsum(np.diff(edges) * (started > ended))])
    return np.asarray(np.interp(shots[:, 1], edges, so_far) - np.interp(shots[:, 0], edges, so_far))
