"""One shape for every error."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from vidann.core import errors
from vidann.sources.locations import printable
from vidann.sources.values import quoted

MOST_FAULTS = 5
CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "timeout",
    409: "conflict",
    410: "removed",
    413: "too_large",
    416: "bad_range",
    422: "invalid",
    500: "internal",
    503: "unavailable",
}
# An error takes the status of its nearest class.
_STATUSES: dict[type[Exception], int] = {
    errors.Removed: 410,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Forbidden: 403,
    errors.TooLarge: 413,
    errors.InputError: 422,
    errors.UsageError: 422,
    errors.LibraryError: 409,
    errors.Unavailable: 503,
}


class Fault(BaseModel):
    code: str = Field(description="For programs. Each status has one.", examples=["not_found"])
    message: str = Field(description="For people: the thing, the cause and the next step.")


class Error(BaseModel):
    error: Fault


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    fault = Fault(code=CODES.get(status, CODES[400]), message=printable(message))
    if status in (408, 413):  # Otherwise the rest of the body would be read, to keep the connection.
        headers = {"Connection": "close"}
    return JSONResponse(Error(error=fault).model_dump(), status, headers)


def described(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """These errors, as a route's `responses`."""
    # Spelt out, because FastAPI would give a `model` the media type of the route's own answer.
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    return {status: {"description": f"`{CODES[status]}`", "content": content} for status in sorted(statuses)}


def error_schemas() -> dict[str, Any]:
    schema = Error.model_json_schema(ref_template="#/components/schemas/{model}")
    return {**schema.pop("$defs"), "Error": schema}


def handle_errors(app: FastAPI) -> None:
    for kind in _STATUSES:
        app.add_exception_handler(kind, _ours)
    app.exception_handler(HTTPException)(_http)
    app.exception_handler(RequestValidationError)(_invalid)


async def _ours(_: Request, error: Exception) -> JSONResponse:
    return refusal(next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), str(error))


async def _http(request: Request, error: HTTPException) -> JSONResponse:
    if error.status_code == 404:
        return refusal(404, "There is nothing at this address. /openapi.json lists the routes.")
    if error.status_code == 405:
        # The router names only the first of the path's routes.
        allowed = ", ".join(request.app.openapi()["paths"].get(request.scope["path"], ["get"])).upper()
        return refusal(405, f"This address takes {allowed}.", {"Allow": allowed})
    return refusal(error.status_code, error.detail, error.headers)


async def refuse_unknown_parameters(request: Request) -> None:
    """Or else `/export?privat=false` would hand over the private videos."""
    route = request.app.openapi()["paths"][request.scope["route"].path][request.method.lower()]
    known = [each["name"] for each in route.get("parameters", ()) if each["in"] == "query"]
    if unknown := request.query_params.keys() - known:
        taken = ", ".join(known) or "none"
        raise errors.UsageError(f"There is no parameter {quoted(min(unknown))}. This address takes {taken}.")


async def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    """Without the value, which may be a token."""
    if isinstance(error.body, bytes):
        return refusal(422, "Send the body as JSON, with Content-Type: application/json. With curl, use --json.")
    faults = (f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}." for fault in error.errors()[:MOST_FAULTS])
    return refusal(422, " ".join(faults))
