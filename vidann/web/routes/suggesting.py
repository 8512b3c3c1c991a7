"""Suggestions, stored or made now, and decisions on them."""

from functools import partial
from typing import Annotated, Literal

from anyio import to_thread
from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from vidann.storage.suggestions import SuggestedTag, Suggestions
from vidann.web.bodies import FILE_BODY, sent_file
from vidann.web.routes import MOST_ITEMS, Body, OpenLibrary, Server, VideoId
from vidann.web.routes.videos import Words

router = APIRouter(tags=["suggestions"])


class Asked(Words):
    top: int | None = Field(None, ge=1, le=MOST_ITEMS, description="The most tags. By default, VIDANN_TOP.")
    threshold: float | None = Field(None, ge=0, le=1, description="The lowest score. 0 fills the list.")


class Form(Asked, Body):
    pass


class Suggested(BaseModel):
    tags: tuple[SuggestedTag, ...] = Field(description="Best first.")


class Decision(Body):
    id: str
    tag: str
    verdict: Literal["accept", "reject", "undo"]


class Decisions(Body):
    decisions: list[Decision] = Field(max_length=MOST_ITEMS)


class Decided(BaseModel):
    accepted: int
    rejected: int
    undone: int


@router.get("/video/suggestions")
def stored(library: OpenLibrary, video_id: VideoId) -> Suggestions:
    """Empty while the video waits. `GET /video` has its state."""
    video = library.show(video_id)
    return Suggestions(video.id, video.tags)


@router.post("/suggest")
def from_text(library: OpenLibrary, body: Form) -> Suggested:
    """For an upload form. Nothing is stored."""
    return Suggested(tags=library.suggest_now(**body.model_dump()))


@router.post("/suggest/file", openapi_extra=FILE_BODY)
async def from_file(
    library: OpenLibrary, server: Server, asked: Annotated[Asked, Query()], request: Request
) -> Suggested:
    """Answers once the file is decoded. Nothing is stored."""
    async with sent_file(request, library.settings) as path:
        suggest = partial(library.suggest_now, path, **asked.model_dump())
        return Suggested(tags=await to_thread.run_sync(suggest, limiter=server.decoding))


@router.post("/decisions")
async def decide(library: OpenLibrary, server: Server, body: Decisions) -> Decided:
    """To add a tag, accept it. A decided tag leaves the suggestions at once, and after an undo soon comes back.

    A decision that cannot be stored makes the answer 422, and the others are stored all the same.
    """
    decisions = [(one.id, one.tag, one.verdict) for one in body.decisions]
    done = await to_thread.run_sync(library.decide, decisions, limiter=server.writing)
    server.background.wake()
    return Decided(accepted=done.accepted, rejected=done.rejected, undone=done.undone)
