"""What a concept's definition matches, before anything is trained."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from vidann.concepts.definitions import Concept
from vidann.pipeline.concepts.choosing import MOST_A_CONCEPT, Sample
from vidann.pipeline.concepts.footage import Pictured, worded
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.services import Services
from vidann.storage import work

EXAMPLES = 24
COMPANIONS = 12


@dataclass(frozen=True, slots=True)
class Matched:
    id: str
    title: str
    tags: tuple[str, ...]
    shots: int


@dataclass(frozen=True, slots=True)
class Preview:
    concept: str
    query: str
    videos: int
    shots: int
    left_out: int
    """Videos that the query matches, but the category or a cap does not allow."""
    tags: tuple[tuple[str, int], ...]
    """The commonest on a sample of those videos, with their counts: the words to refine the query with."""
    examples: tuple[Matched, ...]
    unextracted: int
    """The library's videos that were not looked at, because they wait for extraction."""


def preview(services: Services, concepts: Sequence[Concept]) -> list[Preview]:
    samples = [Sample[Pictured](concept.max_videos or MOST_A_CONCEPT) for concept in concepts]
    counts = [Counter[str]() for _ in concepts]
    encoder = settle_encoder(services)
    with services.catalog.read() as db:
        waiting = work.untried(db, encoder)
    for video, words in worded(services, encoder):
        for concept, sample, count in zip(concepts, samples, counts, strict=True):
            if concept.parsed.matches(words):
                count["matched"] += 1
                if concept.matches(words, video.metadata.category, video.duration):
                    count.update(videos=1, shots=video.shot_count)
                    sample.offer(video, video)
    return [
        _told(concept, list(sample), count, waiting)
        for concept, sample, count in zip(concepts, samples, counts, strict=True)
    ]


def _told(concept: Concept, sample: list[Pictured], count: Counter[str], waiting: int) -> Preview:
    capped = len(sample), sum(video.shot_count for video in sample)
    videos, shots = capped if concept.max_videos else (count["videos"], count["shots"])
    tags = Counter(tag.lower() for video in sample for tag in video.metadata.tags).most_common(COMPANIONS)
    examples = (Matched(v.id, v.metadata.title, v.metadata.tags, v.shot_count) for v in sample[:EXAMPLES])
    left_out = count["matched"] - videos
    return Preview(concept.name, concept.query, videos, shots, left_out, tuple(tags), tuple(examples), waiting)
