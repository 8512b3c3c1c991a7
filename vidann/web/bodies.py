"""Requests' bodies. One that is too large is refused by its stated length, or else as soon as it passes the limit."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, BinaryIO

from anyio import fail_after, to_thread
from fastapi import HTTPException, Request

from vidann.core.errors import InputError, Unavailable
from vidann.pipeline.ingest.one_video import check_size
from vidann.settings import Settings

JSON_BYTES = 4 << 20
"""Room for the longest description with every character escaped."""
SILENCE_SECONDS = 60
"""A sender that has gone without a word must not hold its part of the disk for ever."""
FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "The file's bytes, not a form. The limit is VIDANN_UPLOAD_LIMIT_MB.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
"""For OpenAPI, and the mark of a route that reads its own body."""


async def small_body(request: Request) -> bytes:
    def check(size: int) -> None:
        if size > JSON_BYTES:
            raise HTTPException(413, f"The body is larger than the limit of {JSON_BYTES >> 20} MB. Send less at once.")

    return b"".join([chunk async for chunk in _chunks(request, check)])


@asynccontextmanager
async def sent_stream(request: Request, settings: Settings) -> AsyncIterator[BinaryIO]:
    """In a file with no name, which even a killed server does not leave. /tmp would not do: it is often memory."""
    with _disk_errors():
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryFile(dir=settings.home) as stream:
            await _copy(request, settings, stream)
            yield stream


@asynccontextmanager
async def sent_file(request: Request, settings: Settings) -> AsyncIterator[Path]:
    """For a decoder's process to open. Errors do not give its path."""
    with _disk_errors(), TemporaryDirectory(prefix="vidann-") as folder:
        path = Path(folder).resolve() / "sent"
        with path.open("wb") as stream:
            await _copy(request, settings, stream)
        try:
            yield path
        except InputError as error:
            raise type(error)(str(error).replace(str(path), "The file")) from None


async def _copy(request: Request, settings: Settings, stream: BinaryIO) -> None:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InputError("Send the file's bytes as the body, not in a form. With curl, use --upload-file.")
    async for chunk in _chunks(request, partial(check_size, settings=settings)):
        await to_thread.run_sync(stream.write, chunk)


async def _chunks(request: Request, check: Callable[[int], None]) -> AsyncIterator[bytes]:
    check(int(request.headers.get("content-length", 0)))
    size, chunks = 0, request.stream()
    while True:
        try:
            with fail_after(SILENCE_SECONDS):
                chunk = await anext(chunks, b"")
        except TimeoutError:
            raise HTTPException(408, f"Nothing came for {SILENCE_SECONDS} seconds. Send it again.") from None
        if not chunk:
            return
        check(size := size + len(chunk))
        yield chunk


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"The server could not keep the file: {error.strerror}. Check its disk's space.") from error
