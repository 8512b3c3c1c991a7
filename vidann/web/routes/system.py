"""The library as a whole, logging in, and what probes and Prometheus ask for."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from vidann.storage.changes import Change
from vidann.storage.status import Status
from vidann.web.access import COOKIE, SESSION_SECONDS, unauthorized
from vidann.web.errors import described
from vidann.web.guard import PROBE
from vidann.web.routes import LAST_CURSOR, MOST_ITEMS, Body, Limit, OpenLibrary, Server

router, outside = APIRouter(tags=["system"]), APIRouter(tags=["system"])

_NO_LOGIN: dict[str, Any] = {"security": []}


class Changes(BaseModel):
    items: list[Change]
    next: str | None = Field(description="The same as `cursor` while more may follow at once, and otherwise null.")
    cursor: int = Field(description="Keep it, and give it next time.")


class Login(Body):
    token: str


class Health(BaseModel):
    status: Literal["ok"]


@router.get("/changes")
def changes(
    library: OpenLibrary,
    cursor: Annotated[int, Query(ge=0, le=LAST_CURSOR, description="The last answer's `cursor`.")] = 0,
    after: Annotated[int, Query(ge=0, le=LAST_CURSOR, description="The same, as other lists call it.")] = 0,
    limit: Limit = MOST_ITEMS,
) -> Changes:
    """The videos whose suggestions or decisions changed, or that were removed, each once, the oldest change first."""
    found = library.changes(cursor := max(cursor, after), limit)
    cursor = found[-1].cursor if found else cursor
    return Changes(items=found, next=str(cursor) if len(found) == limit else None, cursor=cursor)


@router.get("/status")
def status(library: OpenLibrary) -> Status:
    return library.status()


@router.post("/session", status_code=204, openapi_extra=_NO_LOGIN)
async def log_in(server: Server, body: Login, request: Request, response: Response) -> None:
    """Trade the token for a cookie, which a page's images and player can use and its scripts cannot read."""
    if not server.access.takes(body.token):
        raise unauthorized("That is not this server's token.")
    _set_cookie(request, response, server.access.session(), SESSION_SECONDS)


@router.delete("/session", status_code=204, openapi_extra=_NO_LOGIN)
async def log_out(request: Request, response: Response) -> None:
    _set_cookie(request, response, "", 0)


@outside.get(PROBE, openapi_extra=_NO_LOGIN)
async def health() -> Health:
    """That this process answers. A restart would not cure the catalog, so that is left to `vidann_up` in /metrics."""
    return Health(status="ok")


@outside.get("/metrics", response_class=PlainTextResponse, responses=described(400, 401, 403, 422))
def metrics(server: Server) -> Response:
    return Response(generate_latest(server.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _set_cookie(request: Request, response: Response, value: str, seconds: int) -> None:
    # With no path it goes to this API alone, whatever prefix a proxy adds. Only the browser knows if that has TLS.
    secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
    response.set_cookie(COOKIE, value, seconds, path=None, secure=secure, httponly=True, samesite="strict")
