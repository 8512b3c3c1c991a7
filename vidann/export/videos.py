"""Which videos are exported, a page at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vidann.core.errors import UsageError
from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.sources import locations
from vidann.storage import browsing, identities
from vidann.storage.catalog import PAGE, pages
from vidann.storage.status import VideoState, read_videos


@dataclass(frozen=True, slots=True)
class Filters:
    ids: Sequence[str] = ()
    category: str | None = None
    tag: str | None = None
    """Only videos for which it is suggested or accepted."""
    min_score: float = 0
    """Suggestions and hits below it are left out."""
    since: int | None = None
    """Only videos that changed after this cursor of the feed of changes."""
    private: bool = True


def chosen_pages(services: Services, filters: Filters) -> Iterator[list[VideoState]]:
    """Wrong filters raise at once, before anything is written."""
    if not 0 <= filters.min_score <= 1:
        raise UsageError("The lowest score must be from 0 to 1.")
    ids = [locations.as_id(video_id) for video_id in filters.ids]
    with services.catalog.read() as db:
        named = {video.id: key for page in pages(ids) for key, video in identities.find(db, "id", page).items()}
        if unknown := [video_id for video_id in ids if video_id not in named]:
            raise identities.missing(db, unknown[0])
    parts: list[list[int] | None] = [*pages(named.values())] or [None]
    return (page for among in parts for page in _read(services, filters, among))


def withheld(services: Services, filters: Filters) -> Iterator[str]:
    """The ids that were removed or renamed, and those of private videos if they are left out."""
    last = filters.since or 0
    while True:
        with services.catalog.read() as db:
            page = browsing.withheld(db, last, PAGE, private=not filters.private)
        if not page:
            return
        last = page[-1].cursor
        yield from (row.id for row in page)


def _read(services: Services, filters: Filters, among: list[int] | None) -> Iterator[list[VideoState]]:
    tag = current_rules(services.catalog).spellings(filters.tag) if filters.tag else None
    wanted = browsing.Wanted(among, filters.category, tag, filters.min_score, filters.since, filters.private)
    last = 0
    while True:
        with services.catalog.read() as db:
            keys = browsing.chosen(db, wanted, last, PAGE)
            states = read_videos(db, keys)
        if not keys:
            return
        last = keys[-1]
        yield [
            replace(
                video,
                tags=tuple(one for one in video.tags if one.score >= filters.min_score),
                concepts=tuple(hit for hit in video.concepts if hit.score >= filters.min_score),
            )
            for video in states
        ]
