"""What the routes share. A route that uses the library is a plain function, and so runs in a thread."""

from dataclasses import dataclass
from typing import Annotated

from anyio import CapacityLimiter
from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict

from vidann.library import Library
from vidann.review.pages import MAX_PAGE
from vidann.sources.limits import MAX_ID_BYTES
from vidann.web.access import Access
from vidann.web.background import Background
from vidann.web.metrics import Metrics

MOST_ITEMS = MAX_PAGE
LAST_CURSOR = 2**62


class Body(BaseModel):
    """A misspelt field is refused, or `privat` would leave a video public."""

    model_config = ConfigDict(extra="forbid", strict=True)


@dataclass(frozen=True, slots=True)
class Shared:
    """What one server's requests have in common. A request waits for a limiter with no thread and no connection."""

    access: Access
    metrics: Metrics
    background: Background
    writing: CapacityLimiter
    """The catalog's writers take turns anyway, and SQLite's own waiting is neither quick nor fair."""
    storing: CapacityLimiter
    decoding: CapacityLimiter
    """Each decoder is a process that holds the encoder."""


async def _shared(request: Request) -> Shared:
    shared: Shared = request.app.state.shared
    return shared


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


OpenLibrary = Annotated[Library, Depends(_library)]
Server = Annotated[Shared, Depends(_shared)]
VideoId = Annotated[str, Query(alias="id", min_length=1, max_length=MAX_ID_BYTES, description="The video's id.")]
After = Annotated[str | None, Query(description="The previous page's `next`.")]
Limit = Annotated[int, Query(ge=1, le=MOST_ITEMS, description="The most items on a page.")]
