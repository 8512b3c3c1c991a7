"""Chooses the videos that detectors learn from. A hash of each id draws the samples, so no order changes them."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from vidann.concepts.interface import LACKS, SHOWS, UNKNOWN, Spans
from vidann.concepts.judgements import Judged, shot_labels
from vidann.concepts.words import Words
from vidann.core.arrays import Floats
from vidann.core.groups import group_number
from vidann.pipeline.concepts.footage import Pictured, pictured_pages, worded
from vidann.pipeline.services import Services
from vidann.storage import concepts
from vidann.storage.concepts import Defined

T = TypeVar("T")

# One task holds all the examples.
MOST_A_CONCEPT = 1000
MOST_SHOWING = 5000
MOST_OTHERS = 3000
FEWEST_KEPT = 30
"""A concept's share of the examples, however many concepts there are."""
ENOUGH_OTHERS = 20


@dataclass(frozen=True, slots=True)
class Chosen:
    """A video, and what is known of it for each concept: one label for all of it, or judged spans."""

    video: Pictured
    known: Mapping[str, int | Judged]

    def labels(self, shots: Spans, wanted: Sequence[Defined]) -> NDArray[np.int8]:
        table = np.empty((len(shots), len(wanted)), np.int8)
        for column, each in enumerate(wanted):
            known = self.known.get(each.key, UNKNOWN)
            table[:, column] = known if isinstance(known, int) else shot_labels(shots, known)
        return table


@dataclass(frozen=True, slots=True)
class Choice:
    videos: list[Chosen]
    shares: Floats | None = None
    """(concepts,) how many of the library's videos each query matches, among those that it can tell about."""

    def regrouped(self, groups: Mapping[int, int]) -> "Choice":
        moved = (replace(one.video, group=groups.get(one.video.key, one.video.group)) for one in self.videos)
        return Choice([Chosen(video, one.known) for video, one in zip(moved, self.videos, strict=True)], self.shares)


class Sample(Generic[T]):
    """The items with the lowest draws."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[int, int, T]] = []

    def offer(self, video: Pictured, item: T, rank: int = 0) -> None:
        """A lower rank goes first, whatever the draw."""
        entry = (-(rank << 64 | group_number("", video.id)), video.key, item)
        (heapq.heappush if len(self._heap) < self._size else heapq.heappushpop)(self._heap, entry)

    def __iter__(self) -> Iterator[T]:
        return (item for *_, item in sorted(self._heap, reverse=True))


def choose(services: Services, encoder: str, wanted: Sequence[Defined], *, weak: bool) -> Choice:
    share = min(MOST_A_CONCEPT, max(FEWEST_KEPT, MOST_SHOWING // len(wanted)))
    if weak:
        return _by_query(worded(services, encoder), wanted, share)
    pages = pictured_pages(services, encoder)
    return Choice(_by_judgement((chosen for page in pages for chosen in _judged(services, page)), wanted, share))


def _by_query(videos: Iterable[tuple[Pictured, Words]], wanted: Sequence[Defined], share: int) -> Choice:
    queries = {each.key: each.concept.parsed for each in wanted}
    showing = {each.key: Sample[Chosen](min(share, each.concept.max_videos or share)) for each in wanted}
    others = Sample[Chosen](MOST_OTHERS)
    matches, described = Counter[str](), 0
    for video, words in videos:
        # One that matches is never a counter-example, even if a cap or the category leaves it out.
        chosen = Chosen(video, {key: UNKNOWN for key, query in queries.items() if query.matches(words)})
        for each in wanted if chosen.known else ():
            if each.key in chosen.known and each.concept.matches(words, video.metadata.category, video.duration):
                showing[each.key].offer(video, chosen)
        others.offer(video, chosen, _silence(video))
        matches.update(chosen.known.keys())
        described += bool(video.metadata.tags or chosen.known)
    kept = {chosen.video.key: chosen for sample in (others, *showing.values()) for chosen in sample}
    known: dict[int, dict[str, int | Judged]] = {key: {} for key in kept}
    for concept, sample in showing.items():
        shows = [chosen.video.key for chosen in sample]
        lacks = _most_telling([chosen.video for chosen in kept.values() if concept not in chosen.known], len(shows))
        for label, keys in ((SHOWS, shows), (LACKS, lacks)):
            for key in keys:
                known[key][concept] = label
    shares = np.array([matches[each.key] / max(described, 1) for each in wanted], np.float32)
    return Choice([Chosen(chosen.video, known[key]) for key, chosen in kept.items() if known[key]], shares)


def _silence(video: Pictured) -> int:
    """How little it means that a query does not match it."""
    return 0 if video.metadata.tags else 1 if video.metadata.title or video.metadata.description else 2


def _most_telling(unmatched: Sequence[Pictured], showing: int) -> list[int]:
    """Untagged videos are where a detector is to find its concept, so they are counter-examples only at need."""
    counts = Counter(map(_silence, unmatched))
    enough = min(showing, ENOUGH_OTHERS)
    level = 0 if counts[0] >= enough else 1 if counts[0] + counts[1] >= enough else 2
    return [video.key for video in unmatched if _silence(video) <= level]


def _judged(services: Services, page: Sequence[Pictured]) -> list[Chosen]:
    with services.catalog.read() as db:
        labels = concepts.labels_of(db, [video.key for video in page])
    return [Chosen(video, labels[video.key]) for video in page if video.key in labels]


def _by_judgement(judged: Iterable[Chosen], wanted: Sequence[Defined], share: int) -> list[Chosen]:
    showing = {each.key: Sample[Chosen](share) for each in wanted}
    lacking = {each.key: Sample[Chosen](max(FEWEST_KEPT, MOST_OTHERS // len(wanted))) for each in wanted}
    others = Sample[Chosen](MOST_OTHERS)
    for chosen in judged:
        for key in chosen.known.keys() & showing.keys():
            spans = chosen.known[key]
            assert not isinstance(spans, int)
            shows = any(relevance == SHOWS for *_, relevance in spans)
            (showing if shows else lacking)[key].offer(chosen.video, chosen)
        if chosen.known.keys() & showing.keys():
            others.offer(chosen.video, chosen)
    samples = (others, *showing.values(), *lacking.values())
    return list({chosen.video.key: chosen for sample in samples for chosen in sample}.values())
