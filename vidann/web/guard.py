"""What every request passes before its route, and every answer after it."""

import json
import logging
import time
from collections.abc import Collection
from urllib.parse import unquote_to_bytes

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vidann.web.access import Access
from vidann.web.bodies import small_body
from vidann.web.errors import refusal
from vidann.web.metrics import Metrics

log = logging.getLogger(__name__)

PROBE = "/health"
_OPEN = {"/", "/openapi.json", "/api/v1/session"}
"""With /static, what the page needs before it can log in. None of it tells of the library."""
# A route may set its own.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",  # or a browser would keep a removed video's title and pictures
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics, streamed: Collection[str]) -> None:
        """`streamed` are the paths whose routes read a file's bytes themselves."""
        self._app = app
        self._access = access
        self._metrics = metrics
        self._streamed = streamed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, answered = time.perf_counter(), False

        async def answer(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered, headers = True, MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                self._metrics.count(scope, message["status"], time.perf_counter() - began)
            await send(message)

        try:
            await self._app(scope, await self._admit(Request(scope, receive)), answer)
        except ClientDisconnect:
            pass
        except HTTPException as error:
            await refusal(error.status_code, error.detail, error.headers)(scope, receive, answer)
        except Exception:
            if answered:  # The broken connection tells the caller that the answer is not whole.
                raise
            log.exception("%s %r failed.", scope["method"], scope["path"])
            await refusal(500, "The request failed. The server's log has the cause.")(scope, receive, answer)

    async def _admit(self, request: Request) -> Receive:
        path = request.scope["path"]
        if path == PROBE:
            return request.receive
        self._access.check_site(request)
        if path not in _OPEN and not path.startswith("/static/"):
            self._access.check_caller(request)
        if not _is_text(unquote_to_bytes(path.encode() + request.scope["query_string"])):
            raise HTTPException(422, "The address must be UTF-8, with no NUL character.")
        if path in self._streamed:
            return request.receive
        body = await small_body(request)
        _check_json(body)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        return receive


def _check_json(body: bytes) -> None:
    """No database stores a NUL or half a surrogate pair, and JSON can spell both."""
    try:
        values = [json.loads(body.decode())] if body else []
    except (ValueError, RecursionError):
        raise HTTPException(400, "The body is not valid JSON in UTF-8.") from None
    while values:
        match values.pop():
            case dict(fields):
                values += [*fields, *fields.values()]
            case list(items):
                values += items
            case str(text) if not _is_text(text.encode(errors="surrogatepass")):
                raise HTTPException(422, "Text may not hold a NUL character or half a surrogate pair.")


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False
