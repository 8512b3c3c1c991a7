"""Search and duplicates."""

from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request

from vidann.duplicates import Duplicate
from vidann.review.pages import Listing
from vidann.search import Found
from vidann.search.finding import MAX_TOP
from vidann.sources.limits import MAX_NAME
from vidann.text.words import MAX_TEXT_CHARACTERS
from vidann.web.bodies import FILE_BODY, sent_file
from vidann.web.routes import After, Limit, OpenLibrary, Server

router = APIRouter(tags=["search"])

Seconds = Annotated[float | None, Query(ge=0, allow_inf_nan=False, description="Seconds into `video`.")]
Top = Annotated[int, Query(ge=1, le=MAX_TOP, description="The most moments.")]
Filter = Annotated[str | None, Query(max_length=MAX_NAME, description="Only videos that have it.")]


@router.get("/search")
def search(
    library: OpenLibrary,
    q: Annotated[str | None, Query(max_length=MAX_TEXT_CHARACTERS, description="Words.")] = None,
    video: Annotated[str | None, Query(description="The id of a video to find the like of.")] = None,
    start: Seconds = None,
    end: Seconds = None,
    tag: Filter = None,
    category: Filter = None,
    top: Top = 20,
) -> Found:
    """By words, or by a video of the library or a stretch of one."""
    return library.search(
        q or None, video=video or None, start=start, end=end, top=top, tag=tag or None, category=category or None
    )


@router.post("/search/file", openapi_extra=FILE_BODY)
async def search_by_file(
    library: OpenLibrary, server: Server, request: Request, tag: Filter = None, category: Filter = None, top: Top = 20
) -> Found:
    """By an image or a clip."""
    async with sent_file(request, library.settings) as path:
        # An image is a clip of one shot.
        find = partial(library.search, clip=path, top=top, tag=tag or None, category=category or None)
        return await to_thread.run_sync(find, limiter=server.decoding)


@router.get("/duplicates")
def duplicates(
    library: OpenLibrary,
    video_id: Annotated[str | None, Query(alias="id", description="Only this video's.")] = None,
    after: After = None,
    limit: Limit = 100,
) -> Listing[Duplicate]:
    """Those found so far. A page may pass `limit`, since it never splits one id's overlaps."""
    found = list(library.duplicates(video_id or None, after=after, limit=limit, refresh=False))
    return Listing(items=found, next=found[-1].id if len(found) >= limit and not video_id else None)
