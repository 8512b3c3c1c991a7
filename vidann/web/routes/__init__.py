"""What the routes share. A route that uses the library is a plain function, and so runs in a thread."""

from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from vidann.library import Library
from vidann.sources.limits import MAX_ID_BYTES

MOST_ITEMS = 1000

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Give this as `after` for the next page. Null on the last one.")


class Body(BaseModel):
    """A misspelt field is refused, or `privat` would leave a video public."""

    model_config = ConfigDict(extra="forbid", strict=True)


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


OpenLibrary = Annotated[Library, Depends(_library)]
VideoId = Annotated[str, Query(alias="id", min_length=1, max_length=MAX_ID_BYTES, description="The video's id.")]
After = Annotated[str | None, Query(description="The previous page's `next`.")]
Limit = Annotated[int, Query(ge=1, le=MOST_ITEMS, description="The most items on a page.")]
