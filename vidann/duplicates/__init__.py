"""Lists copies, re-encodes and excerpts. The step that finds them is in `vidann.pipeline.copies`."""

from collections.abc import Iterator
from dataclasses import dataclass

from vidann.core.errors import UsageError
from vidann.pipeline.copies.step import find_copies
from vidann.pipeline.services import Services
from vidann.sources import locations
from vidann.storage import copies, identities
from vidann.storage.catalog import PAGE


@dataclass(frozen=True, slots=True)
class Duplicate:
    """A stretch of footage that two videos share. Times are in seconds."""

    id: str
    start: float
    end: float
    other: str
    other_start: float
    other_end: float
    score: float
    """How alike the pictures are, up to 1."""


def duplicates(
    services: Services,
    video_id: str | None = None,
    *,
    after: str | None = None,
    limit: int | None = None,
    refresh: bool = True,
) -> Iterator[Duplicate]:
    """In the order of `id`, which is the video that was asked for, or else the shorter of each pair.

    `after` is an id. `limit` is exceeded rather than split one id's overlaps. `refresh` first compares new videos.
    """
    if limit is not None and limit < 1:
        raise UsageError("The limit must be 1 or more.")
    if video_id is not None:
        video_id = locations.as_id(video_id)
        with services.catalog.read() as db:
            identities.require(db, video_id)
    if refresh:
        find_copies(services)
    if video_id is None:
        return _all(services, after, limit)
    with services.catalog.read() as db:
        rows = copies.of_video(db, video_id) if after is None or after < video_id else []
    return (Duplicate(*row) for row in rows)


def _all(services: Services, after: str | None, limit: int | None) -> Iterator[Duplicate]:
    while True:
        with services.catalog.read() as db:
            rows = copies.page(db, after, limit or PAGE)
        yield from (Duplicate(*row) for row in rows)
        if limit or len(rows) < PAGE:
            return
        after = rows[-1].id
