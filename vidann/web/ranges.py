"""A video's bytes for a player, from a disk or a bucket."""

import io
import mimetypes
import re
from collections.abc import Iterator, Mapping
from typing import BinaryIO

from fastapi import HTTPException
from fastapi.responses import StreamingResponse

BLOCK_BYTES = 256 << 10
_ONE_RANGE = re.compile(r"bytes=(?!-\Z)([0-9]{0,18})-([0-9]{0,18})")
_HARMLESS = re.compile(r"video/.*|image/(gif|jpeg|png|webp|avif)")
USUAL_TYPE = "video/mp4"
"""For a name that says nothing, or says that the file is a page or a script. Players go by the content."""


def ranged(stream: BinaryIO, headers: Mapping[str, str]) -> StreamingResponse:
    """Several ranges, or a conditional one, get the whole file, as RFC 9110 allows."""
    size = stream.seek(0, io.SEEK_END)
    asked = None if "if-range" in headers else _ONE_RANGE.fullmatch(headers.get("range", ""))
    start, end, told = 0, size, {"Accept-Ranges": "bytes"}
    if asked:
        first, last = asked.groups()
        start = int(first) if first else max(0, size - int(last))
        end = min(size, int(last) + 1) if first and last else size
        if start >= end:
            stream.close()
            raise HTTPException(416, f"The file has {size:,} bytes.", {"Content-Range": f"bytes */{size}"})
        told["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    told["Content-Length"] = str(end - start)
    kind = mimetypes.guess_type(f"/{stream.name}")[0] or ""
    kind = kind if _HARMLESS.fullmatch(kind) else USUAL_TYPE
    return StreamingResponse(_blocks(stream, start, end), 206 if asked else 200, told, kind)


def _blocks(stream: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    with stream:
        stream.seek(start)
        while block := stream.read(min(BLOCK_BYTES, end - stream.tell())):
            yield block
