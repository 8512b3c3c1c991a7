"""How requests reach a shard node over Redis.

A node keeps a short-lived key, its pulse, which names the list that it reads: its mailbox. Whenever it may have lost
a request, it takes a new mailbox. So a request will be answered, however slowly, as long as the pulse names the
mailbox that it was sent to, and must be sent again as soon as it does not.
"""

import json
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, cast
from uuid import uuid4

from redis import Redis, RedisError

if TYPE_CHECKING:
    from vidann.core.arrays import Arrays

PULSE_SECONDS = 4
"""How long a killed node goes unnoticed. Mistaking a node for dead costs only a repeated request."""
POLL_SECONDS = 0.25
PIECE_BYTES = 256 << 10
"""Redis and its client copy a value several times, which is far cheaper while it fits the processor's cache."""
_PREFIX = "vidann:shards"


def new_mailbox() -> str:
    return f"{_PREFIX}:mailbox:{uuid4().hex}"


def pulse(redis: Redis, node: str, mailbox: str) -> str | None:
    """Returns the mailbox that the pulse named before."""
    before = cast(bytes | None, redis.set(_pulse_key(node), mailbox, ex=PULSE_SECONDS, get=True))
    return before.decode() if before else None


def end_pulse(redis: Redis, node: str) -> None:
    redis.delete(_pulse_key(node))


def mailboxes_of(redis: Redis, nodes: Collection[str]) -> dict[str, str]:
    """For those of the nodes that have a pulse."""
    found = cast(list[bytes | None], redis.mget(map(_pulse_key, nodes))) if nodes else []
    return {node: mailbox.decode() for node, mailbox in zip(nodes, found, strict=True) if mailbox}


def send(redis: Redis, mailbox: str, header: Mapping[str, Any], arrays: "Arrays", seconds: float) -> None:
    """All of it expires after `seconds`, in case its reader is gone."""
    from vidann.storage import codec

    body, rest = memoryview(codec.encode(arrays)), f"{_PREFIX}:rest:{uuid4().hex}"
    first, *pieces = (body[start : start + PIECE_BYTES] for start in range(0, len(body), PIECE_BYTES))
    envelope = json.dumps({"header": header, "size": len(body), "rest": rest}).encode()
    together = redis.pipeline()
    for piece in pieces:
        together.rpush(rest, piece)
    together.rpush(mailbox, b"\n".join([envelope, first]))
    for key in (rest, mailbox):
        together.pexpire(key, round(seconds * 1000))
    together.execute()


def receive(redis: Redis, mailbox: str) -> "tuple[dict[str, Any], Arrays] | None":
    """The next message's header and arrays, or None if none comes soon."""
    from vidann.storage import codec

    popped = cast(tuple[bytes, bytes] | None, redis.blpop([mailbox], POLL_SECONDS))
    if not popped:
        return None
    line, _, first = popped[1].partition(b"\n")
    envelope = json.loads(line)
    body = bytearray(envelope["size"])
    body[: len(first)] = first
    for start in range(len(first), len(body), PIECE_BYTES):
        if not (piece := cast(bytes | None, redis.lpop(envelope["rest"]))):
            raise RedisError("It lost part of a message")
        body[start : start + len(piece)] = piece
    return envelope["header"], codec.decode(body)


def _pulse_key(node: str) -> str:
    return f"{_PREFIX}:pulse:{node}"
