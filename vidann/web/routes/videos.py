"""One video: its state, its file, and decisions on its tags."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from vidann.core.errors import InputError, NotFound
from vidann.pipeline.review import review
from vidann.sources import SourceReport
from vidann.sources.lists import ListedDecision
from vidann.sources.values import clean
from vidann.storage.status import Status, VideoState
from vidann.web.ranges import ranged
from vidann.web.routes import MOST_ITEMS, Body, OpenLibrary, VideoId

router = APIRouter(tags=["videos"])


class Decision(Body):
    id: str
    tag: str
    verdict: Literal["accept", "reject", "undo"]


class Decisions(Body):
    decisions: Annotated[list[Decision], Field(max_length=MOST_ITEMS)]


class Decided(BaseModel):
    accepted: int
    rejected: int
    undone: int


@router.get("/video")
def show(library: OpenLibrary, video_id: VideoId) -> VideoState:
    return library.show(video_id)


@router.get("/video/file")
def original(library: OpenLibrary, video_id: VideoId, request: Request) -> Response:
    if not (path := library.show(video_id).path):
        raise NotFound(f"{video_id!r} has no file.")
    return ranged(library.services.files.open(path), path, request.headers)


@router.post("/decisions")
def decide(library: OpenLibrary, body: Decisions) -> Decided:
    listed = [ListedDecision(repr(one.tag), one.id, clean(one.tag), one.verdict) for one in body.decisions]
    done = review(library.services, listed, SourceReport())
    if done.reading.problems:
        raise InputError("\n".join(done.reading.problems))
    return Decided(accepted=done.accepted, rejected=done.rejected, undone=done.undone)


@router.get("/status")
def status(library: OpenLibrary) -> Status:
    return library.status()
