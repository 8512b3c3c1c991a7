"""Messages on a pipe: a JSON object, followed by any number of byte strings."""

import json
from collections.abc import Sequence
from typing import IO, Any, NamedTuple


class Message(NamedTuple):
    body: dict[str, Any]
    blobs: Sequence[bytes] = ()


def send(pipe: IO[bytes], message: Message) -> None:
    header = json.dumps([message.body, [len(blob) for blob in message.blobs]])
    pipe.writelines([header.encode(), b"\n", *message.blobs])
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message | None:
    """None once the other end has gone, even in mid-message."""
    header = pipe.readline()
    if not header.endswith(b"\n"):
        return None
    body, sizes = json.loads(header)
    blobs = [pipe.read(size) for size in sizes]
    return Message(body, blobs) if list(map(len, blobs)) == sizes else None
