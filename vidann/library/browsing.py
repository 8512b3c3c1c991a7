"""The Python API of what reviewers browse: `Library.browse`."""

from dataclasses import dataclass

from vidann.pipeline.extract.thumbnails import Pictures, read_pictures
from vidann.pipeline.review.vocabulary import Tag, list_tags
from vidann.pipeline.services import Services
from vidann.review import lists
from vidann.review.lists import Queued, QueueOrder, Sighting, TagOrder
from vidann.review.pages import Listing, read_cursor
from vidann.sources import locations
from vidann.storage import browsing, reports

PAGE = 50
MAX_CATEGORIES = 1000


@dataclass(frozen=True, slots=True)
class Report:
    made_at: float
    page: str


@dataclass(frozen=True)
class Browsing:
    _services: Services

    def queue(
        self,
        order: QueueOrder = "teaching",
        *,
        category: str | None = None,
        tag: str | None = None,
        reviewed: bool = False,
        after: str | None = None,
        limit: int = PAGE,
    ) -> Listing[Queued]:
        """The videos with no decision yet, or those with some. `tag` is one that is suggested for them."""
        return lists.queue(self._services, order, category, tag, reviewed, after, limit)

    def suggested(
        self, tag: str, order: TagOrder = "best", *, after: str | None = None, limit: int = PAGE
    ) -> Listing[Sighting]:
        """The videos for which a tag is suggested and undecided. `doubtful` puts the lowest score first."""
        return lists.suggested(self._services, tag, order, after, limit)

    def hits(self, concept: str, *, after: str | None = None, limit: int = PAGE) -> Listing[Sighting]:
        """A concept's stored hits, best first, in the videos that are not private."""
        return lists.sighted(self._services, concept, after, limit)

    def tags(self, containing: str = "", *, after: str | None = None, limit: int = PAGE) -> Listing[Tag]:
        """The vocabulary, commonest first, and those that start with `containing` before the rest."""
        (start,) = map(int, read_cursor(after, 1, limit) or [0])
        found = list_tags(self._services, containing, slice(max(start, 0), max(start, 0) + limit))
        return Listing(found, str(start + limit) if len(found) == limit else None)

    def categories(self) -> list[str]:
        with self._services.catalog.read() as db:
            return list(browsing.categories(db, MAX_CATEGORIES))

    def pictures(self, video_id: str) -> Pictures | None:
        """A video's shots and thumbnails, once it is extracted."""
        return next((found for _, found in read_pictures(self._services, [locations.as_id(video_id)])), None)

    def report(self) -> Report | None:
        """The latest evaluation's."""
        with self._services.catalog.read() as db:
            row = reports.latest(db)
        return Report(*row) if row else None

    def evaluated_at(self) -> float | None:
        """When the report was made, without reading it."""
        with self._services.catalog.read() as db:
            return reports.made_at(db)
