"""What the review page reads: the queue, tags, concepts, pictures and exports."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from vidann.core.errors import NotFound, UsageError
from vidann.export.formats import Format
from vidann.export.videos import Filters
from vidann.library.browsing import PAGE
from vidann.pipeline.concepts.retraining import ConceptState
from vidann.pipeline.review.vocabulary import Tag
from vidann.review.lists import Queued, QueueOrder, Sighting, TagOrder
from vidann.review.pages import Listing
from vidann.web.routes import LAST_CURSOR, MOST_ITEMS, After, Body, Limit, OpenLibrary, VideoId, evaluating

router = APIRouter(tags=["review"])
router.include_router(evaluating.router)

_DOWNLOADS: dict[Format, tuple[str, str]] = {
    "jsonl": ("application/x-ndjson", "jsonl"),
    "csv": ("text/csv", "csv"),
    "vtt": ("text/vtt", "vtt"),
    "google": ("application/json", "json"),
}


class Shot(BaseModel):
    start: float
    end: float


class Shots(BaseModel):
    shots: list[Shot]


class Category(BaseModel):
    category: str


class Ruling(Body):
    action: Literal["add", "block", "unblock", "merge", "reset"]
    tags: Annotated[list[str], Field(min_length=1, max_length=MOST_ITEMS)]
    into: str | None = Field(None, description="For `merge`: the tag that stays.")


@router.get("/queue")
def queue(
    library: OpenLibrary,
    order: QueueOrder = "teaching",
    category: str | None = None,
    tag: Annotated[str | None, Query(description="Only videos for which it is suggested.")] = None,
    reviewed: Annotated[bool, Query(description="The videos that have a decision, not those that have none.")] = False,
    after: After = None,
    limit: Limit = PAGE,
) -> Listing[Queued]:
    """The videos to review. `teaching` puts first those whose suggestions are the least sure and the rarest."""
    return library.browse.queue(order, category=category, tag=tag, reviewed=reviewed, after=after, limit=limit)


@router.get("/categories")
def categories(library: OpenLibrary) -> Listing[Category]:
    """The first 1,000, in the order of the alphabet."""
    return Listing(items=[Category(category=name) for name in library.browse.categories()], next=None)


@router.get("/video/shots")
def shots(library: OpenLibrary, video_id: VideoId) -> Shots:
    """Empty for a video that is text only, or not yet extracted."""
    if not (pictures := library.browse.pictures(video_id)):
        library.show(video_id)  # Raises for a video that the library lacks.
    return Shots(shots=[Shot(start=a, end=b) for a, b in (pictures.shots.round(3).tolist() if pictures else [])])


@router.get("/video/thumbnail", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
def thumbnail(
    library: OpenLibrary,
    video_id: VideoId,
    at: Annotated[float | None, Query(ge=0, description="Seconds. By default, the longest shot.")] = None,
) -> Response:
    if not (pictures := library.browse.pictures(video_id)):
        raise NotFound(f"The library has no pictures of {video_id!r}. It is unknown, text only, or not yet extracted.")
    return Response(pictures.at(at), media_type="image/jpeg")


@router.get("/tags")
def tags(library: OpenLibrary, q: str = "", after: After = None, limit: Limit = PAGE) -> Listing[Tag]:
    """The vocabulary, commonest first. With `q`, the tags that start with it, then those that hold it."""
    return library.browse.tags(q, after=after, limit=limit)


@router.post("/tags/rules", status_code=204)
def rule(library: OpenLibrary, body: Ruling) -> None:
    """Holds for stored suggestions at once, and teaches the next rebuild."""
    if (body.action == "merge") != bool(body.into):
        raise UsageError("`merge` needs `into`, and no other action takes it.")
    if body.into:
        library.merge_tags(*body.tags, into=body.into)
    elif body.action == "add":
        library.add_tags(*body.tags)
    elif body.action == "reset":
        library.reset_tags(*body.tags)
    else:
        library.block_tags(*body.tags, blocked=body.action == "block")


@router.get("/tag/videos")
def suggested(
    library: OpenLibrary, tag: str, order: TagOrder = "best", after: After = None, limit: Limit = PAGE
) -> Listing[Sighting]:
    """The videos for which a tag is suggested and undecided. `doubtful` puts the lowest score first."""
    return library.browse.suggested(tag, order, after=after, limit=limit)


@router.get("/concepts")
def concepts(library: OpenLibrary) -> Listing[ConceptState]:
    return Listing(items=library.concepts().states(), next=None)


@router.get("/concept/hits")
def hits(library: OpenLibrary, name: str, after: After = None, limit: Limit = PAGE) -> Listing[Sighting]:
    """Where a concept's detector found it, best first."""
    return library.browse.hits(name, after=after, limit=limit)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {kind: {} for kind, _ in _DOWNLOADS.values()}}},
)
def export(
    library: OpenLibrary,
    form: Annotated[Format, Query(alias="format", description="`vtt` needs exactly one `id`.")] = "jsonl",
    ids: Annotated[tuple[str, ...], Query(alias="id")] = (),
    category: str | None = None,
    tag: Annotated[str | None, Query(description="Only videos for which it is suggested or accepted.")] = None,
    min_score: Annotated[float, Query(ge=0, le=1)] = 0,
    since: Annotated[int | None, Query(ge=0, le=LAST_CURSOR, description="A cursor of `/changes`.")] = None,
    private: Annotated[bool, Query(description="Whether private videos are included.")] = True,
) -> StreamingResponse:
    kind, ending = _DOWNLOADS[form]
    text = library.export(form, Filters(ids, category or None, tag, min_score, since, private))
    return StreamingResponse(text, 200, {"Content-Disposition": f'attachment; filename="vidann.{ending}"'}, kind)
