"""What the routes share. A route that uses the library is a plain function, and so runs in a thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from anyio import CapacityLimiter
from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from vidann.library import Library
from vidann.sources.limits import MAX_ID_BYTES
from vidann.web.access import Access
from vidann.web.metrics import Metrics

MOST_ITEMS = 1000
LAST_CURSOR = 2**62

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Give this as `after` for the next page. Null on the last one.")


class Body(BaseModel):
    """A misspelt field is refused, or `privat` would leave a video public."""

    model_config = ConfigDict(extra="forbid", strict=True)


@dataclass(frozen=True, slots=True)
class Shared:
    """What one server's requests have in common. A request waits for a limiter with no thread and no connection."""

    access: Access
    metrics: Metrics
    wake: Callable[[], None]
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
