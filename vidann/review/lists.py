"""The review queue, one tag across many videos, and a concept's hits."""

from dataclasses import dataclass
from typing import Literal

from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.review.pages import Listing, cursor_after, read_cursor
from vidann.storage import browsing, features, suggestions
from vidann.storage.encoders import serving_encoder

QueueOrder = Literal["teaching", "newest"]
TagOrder = Literal["best", "doubtful"]


@dataclass(frozen=True, slots=True)
class ScoredTag:
    tag: str
    score: float


@dataclass(frozen=True, slots=True)
class Queued:
    id: str
    title: str
    category: str
    duration: float | None
    private: bool
    worth: float | None
    """How much deciding on its suggestions would teach. None until it is annotated."""
    tags: tuple[ScoredTag, ...]


@dataclass(frozen=True, slots=True)
class Sighting:
    id: str
    title: str
    score: float
    start: float | None
    end: float | None


def queue(
    services: Services,
    order: QueueOrder,
    category: str | None,
    tag: str | None,
    reviewed: bool,
    after: str | None,
    limit: int,
) -> Listing[Queued]:
    newest = order == "newest"
    width = 1 if newest else 2
    key = current_rules(services.catalog).spellings(tag)[0] if tag else None
    place = read_cursor(after, width, limit)
    with services.catalog.read() as db:
        rows = browsing.queue(
            db, newest=newest, category=category or None, key=key, reviewed=reviewed, after=place, limit=limit
        )
        keys = [row.key for row in rows]
        stored, extracted = suggestions.load(db, keys), features.of_videos(db, serving_encoder(db), keys)
        shown = suggestions.present(db, [stored[video] for video in keys])
    items = [
        Queued(
            row.id,
            row.title,
            row.category,
            extracted[row.key].duration if row.key in extracted else None,
            row.private,
            row.worth,
            tuple(ScoredTag(one.tag, one.score) for one in tags),
        )
        for row, tags in zip(rows, shown, strict=True)
    ]
    return Listing(items, cursor_after(rows, width, limit))


def suggested(services: Services, tag: str, order: TagOrder, after: str | None, limit: int) -> Listing[Sighting]:
    key, place = current_rules(services.catalog).spellings(tag)[0], read_cursor(after, 2, limit)
    with services.catalog.read() as db:
        rows = browsing.suggested(db, key, lowest_first=order == "doubtful", after=place, limit=limit)
        shown = suggestions.present(db, [[suggestions.from_row(row)] for row in rows])
    items = [
        Sighting(row.id, row.title, one.score, *next(iter(one.evidence.seconds), (None, None)))
        for row, standing in zip(rows, shown, strict=True)
        for one in standing
    ]
    return Listing(items, cursor_after(rows, 2, limit))


def sighted(services: Services, concept: str, after: str | None, limit: int) -> Listing[Sighting]:
    with services.catalog.read() as db:
        rows = browsing.sighted(db, concept, after=read_cursor(after, 3, limit), limit=limit)
    items = [Sighting(row.id, row.title, row.score, row.start_seconds, row.end_seconds) for row in rows]
    return Listing(items, cursor_after(rows, 3, limit))
