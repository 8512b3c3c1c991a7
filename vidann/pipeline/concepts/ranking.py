"""The library's best shots for each concept."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vidann.concepts.definitions import concept_key
from vidann.concepts.interface import Spans
from vidann.concepts.judgements import ReferenceShot
from vidann.concepts.words import Words
from vidann.core.arrays import Floats
from vidann.core.errors import InputError, LibraryError
from vidann.pipeline.concepts.defining import with_keys
from vidann.pipeline.concepts.detecting import score_shots
from vidann.pipeline.concepts.footage import Pictured, pictured_pages
from vidann.pipeline.concepts.retraining import list_concepts
from vidann.pipeline.services import Services
from vidann.sources import SourceReport
from vidann.storage import concepts, snapshots
from vidann.storage.indexes import Trained, open_detectors


@dataclass(frozen=True, slots=True)
class RankedShot:
    concept: str
    id: str
    """The video's."""
    shot: str
    start: float
    end: float
    score: float


@dataclass(frozen=True, slots=True)
class ShotList:
    """A reference list, by video key, in time order."""

    spans: Mapping[int, Spans]
    names: Mapping[int, Sequence[str]]

    @classmethod
    def of(cls, services: Services, listed: Sequence[ReferenceShot], report: SourceReport) -> "ShotList":
        shots = defaultdict(list)
        with services.catalog.read() as db:
            for key, shot in with_keys(db, sorted(listed, key=lambda shot: (shot.start, shot.end)), report):
                shots[key].append(shot)
        if not shots:
            raise InputError(" ".join([*report.problems[:1], "The list has no shot of this library's videos."]))
        spans = {key: np.array([(shot.start, shot.end) for shot in own]) for key, own in shots.items()}
        return cls(spans, {key: [shot.shot for shot in own] for key, own in shots.items()})


def shot_name(reference: ShotList | None, key: int, video_id: str, place: int) -> str:
    return reference.names[key][place] if reference else f"{video_id}_{place + 1}"


def rank(
    services: Services, names: Collection[str], top: int, reference: ShotList | None, *, unmatched: bool
) -> Iterator[RankedShot]:
    """Every video is scored anew, so the ranking does not wait for stored hits. A concept at a time, best first."""
    with services.catalog.read() as db:
        live, defined = snapshots.live(db), {each.concept.name: each.concept for each in concepts.defined(db)}
    best: dict[str, list[tuple[float, str, int, RankedShot]]] = {name: [] for name in _trained(services, names)}
    assert live
    runs = [trained for trained in open_detectors(services.objects, live) if best.keys() & trained.concepts]
    for video, shots, by_concept in _scored(services, live.encoder, runs, reference):
        words = Words.of(video.metadata) if unmatched else None
        for name, scores in by_concept.items():
            if name not in best or (words and defined[name].parsed.matches(words)):
                continue
            heap = best[name]
            lowest = heap[0][0] if len(heap) == top else 0
            for place in np.flatnonzero((scores > 0) & (scores >= lowest)).tolist():
                start, end = shots[place].round(3).tolist()
                label, score = shot_name(reference, video.key, video.id, place), float(scores[place])
                entry = (score, video.id, -place, RankedShot(name, video.id, label, start, end, score))
                (heapq.heappush if len(heap) < top else heapq.heappushpop)(heap, entry)
    return (shot for heap in best.values() for *_, shot in sorted(heap, reverse=True))


def _scored(
    services: Services, encoder: str, runs: Sequence[Trained], reference: ShotList | None
) -> Iterator[tuple[Pictured, Spans, dict[str, Floats]]]:
    """Each video once for each run, with its shots, and their scores by concept."""
    done, listed = 0, reference.spans if reference else None
    for page in pictured_pages(services, encoder):
        videos = {video.key: video for video in page if listed is None or video.key in listed}
        for trained in runs:
            for key, shots, scores in score_shots(services, encoder, trained, videos, listed):
                yield videos[key], shots, dict(zip(trained.concepts, scores.T, strict=True))
        services.progress("Ranking", done := done + len(page), None)


def _trained(services: Services, names: Collection[str]) -> list[str]:
    states = {concept_key(state.name): state for state in list_concepts(services)}
    for name in names:
        if concept_key(name) not in states:
            raise InputError(f"No concept is called {name!r}. `vidann concepts list` shows those that there are.")
        if problem := states[concept_key(name)].problem:
            raise LibraryError(f"{name} has no detector: {problem}")
    trained = [states[key].name for key in map(concept_key, names or states) if not states[key].problem]
    if not trained:
        raise LibraryError("There are no detectors. Train some with `vidann concepts train FILE`.")
    return trained
