"""The library's videos as concept detectors see them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from vidann.concepts.interface import Footage
from vidann.concepts.words import Words
from vidann.core.groups import group_number
from vidann.core.uploads import Metadata
from vidann.pipeline.extract.keyframes import read_keyframes
from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.storage import decisions, teaching, videos
from vidann.storage.catalog import PAGE, pages
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import rows_from, shots_from

FOOTAGE_PAGE = 64
"""Videos read at a time. Their keyframes' features are large."""


@dataclass(frozen=True, slots=True)
class Pictured:
    key: int
    id: str
    group: int
    metadata: Metadata
    """With the reviewers' decisions and the rules for tags applied."""
    duration: float
    shot_count: int


def pictured_pages(services: Services, encoder: str) -> Iterator[list[Pictured]]:
    """Every video that has this encoder's features and is not private."""
    rules, last = current_rules(services.catalog), 0
    while True:
        with services.catalog.read() as db:
            page = teaching.pictured(db, encoder, last, PAGE)
            decided = decisions.of_videos(db, [video.key for video in page])
        if not page:
            return
        last = page[-1].key
        yield [
            Pictured(
                video.key,
                video.id,
                group_number(video.group, video.id),
                rules.apply(videos.metadata_of(video), decided[video.key])[0],
                video.duration,
                video.shot_count,
            )
            for video in page
        ]


def worded(services: Services, encoder: str) -> Iterator[tuple[Pictured, Words]]:
    for page in pictured_pages(services, encoder):
        yield from zip(page, Words.of_each([video.metadata for video in page]), strict=True)


def read_footage(services: Services, encoder: str, keyframes: str | None, keys: Collection[int]) -> Iterator[Footage]:
    """`keyframes` is the identity of those that are wanted. A video that lacks them so far has None."""
    for page in pages(keys, FOOTAGE_PAGE):
        with services.catalog.read() as db:
            described = videos.describe(db, page)
        frames = read_keyframes(services, keyframes, page) if keyframes else {}
        for stored, piece in read_pieces(services.catalog, services.objects, encoder, "rows", described):
            group = group_number(described[stored.video].group, stored.id)
            yield Footage(stored.video, group, shots_from(piece).copy(), rows_from(piece), frames.get(stored.video))
