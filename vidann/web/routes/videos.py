"""One video: uploading, registering, editing and removing it, its state and its file."""

from functools import partial
from typing import Annotated, Any, Literal

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from vidann.core.errors import Removed
from vidann.library.care import Retried
from vidann.pipeline.ingest.one_video import Received
from vidann.sources.limits import MAX_DESCRIPTION, MAX_ID_BYTES, MAX_NAME, MAX_TAG, MAX_TAGS
from vidann.storage.status import VideoState
from vidann.web.bodies import FILE_BODY, sent_stream
from vidann.web.errors import described
from vidann.web.ranges import ranged
from vidann.web.routes import MOST_ITEMS, Body, OpenLibrary, Server, VideoId

router = APIRouter(tags=["videos"])

_CREATED: dict[int | str, dict[str, Any]] = {201: {"model": Received, "description": "The video is new."}}
_MEDIA: dict[str, Any] = {"content": {"video/*": {}, "image/*": {}}}


class Words(BaseModel):
    # Not strict, since a query holds only text.
    model_config = ConfigDict(extra="forbid")

    title: str | None = Field(None, max_length=MAX_NAME)
    description: str | None = Field(None, max_length=MAX_DESCRIPTION)
    tags: list[Annotated[str, Field(max_length=MAX_TAG)]] | None = Field(
        None, max_length=MAX_TAGS, description="The uploader's own. In a query, repeat it for each tag."
    )
    category: str | None = Field(None, max_length=MAX_NAME)
    group: str | None = Field(None, max_length=MAX_NAME, description="The channel or the uploader.")


class Details(Words):
    private: bool | None = Field(None, description="A private video teaches nothing, and is never evidence.")


class Sent(Details):
    id: str = Field(min_length=1, max_length=MAX_ID_BYTES, description="The video's id.")


class Registration(Details, Body):
    path: str | None = Field(
        None, max_length=MAX_NAME, description="Absolute, or an s3:// address. It must lie in VIDANN_ALLOWED_PATHS."
    )


class Edit(Details, Body):
    release: list[Literal["title", "description", "tags", "category", "group", "private"]] = Field(
        [], description="Fields that the video's source may set again."
    )


class Retry(Body):
    ids: list[str] = Field([], max_length=MOST_ITEMS, description="By default, every video that is set aside.")


@router.put("/video/file", openapi_extra=FILE_BODY, responses=_CREATED)
async def upload(
    library: OpenLibrary, server: Server, sent: Annotated[Sent, Query()], request: Request, response: Response
) -> Received:
    """Fields that are left out stay as they are. The same id and bytes are not stored or decoded again."""
    async with sent_stream(request, library.settings) as stream:
        store = partial(library.upload, sent.id, stream, **sent.model_dump(exclude={"id"}))
        return _told(await to_thread.run_sync(store, limiter=server.storing), server, response)


@router.put("/video", responses=_CREATED)
def register(
    library: OpenLibrary, server: Server, video_id: VideoId, body: Registration, response: Response
) -> Received:
    """A file that stays where it is. Without a `path`, a new video is text only, and a known one keeps its file."""
    return _told(library.register(video_id, **body.model_dump()), server, response)


@router.patch("/video")
def edit(library: OpenLibrary, server: Server, video_id: VideoId, body: Edit, response: Response) -> Received:
    """Fields that are left out or null stay as they are. Those that are given outlast what a source says."""
    return _told(library.edit(video_id, **body.model_dump()), server, response)


@router.delete("/video", status_code=204)
def remove(library: OpenLibrary, video_id: VideoId) -> None:
    """At once, and it can be repeated. The bytes go at the next collection."""
    if library.remove(video_id):
        try:
            library.show(video_id)
        except Removed:
            return


@router.post("/retry")
def retry(library: OpenLibrary, server: Server, body: Retry) -> Retried:
    """Queue set-aside videos again. Naming a removed video lets it be uploaded or ingested again."""
    retried = library.retry(*body.ids)
    server.background.wake()
    return retried


@router.get("/video")
def show(library: OpenLibrary, video_id: VideoId) -> VideoState:
    return library.show(video_id)


@router.get("/video/file", response_class=Response, responses={200: _MEDIA, 206: _MEDIA, **described(416)})
def original(library: OpenLibrary, video_id: VideoId, request: Request) -> Response:
    """The video's own bytes, or one `Range` of them."""
    return ranged(library.open_file(video_id), request.headers)


def _told(received: Received, server: Server, response: Response) -> Received:
    server.background.wake()
    response.status_code = 201 if received.outcome == "new" else 200
    return received
