"""How requests reach a shard node over Redis.

A node keeps a short-lived key, its pulse, which names the list that it reads: its mailbox. Whenever it may have lost
a request, it takes a new mailbox. So a request will be answered, however slowly, as long as the pulse names the
mailbox that it was sent to, and must be sent again as soon as it does not.
"""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, cast
from uuid import uuid4

from redis import Redis

if TYPE_CHECKING:
    from vidann.core.arrays import Arrays

PULSE_SECONDS = 4
"""How long a killed node goes unnoticed. Mistaking a node for dead costs only a repeated request."""
POLL_SECONDS = 0.25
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
    """The mailbox expires after `seconds`, in case its reader is gone."""
    from vidann.core.arrays import pack_json
    from vidann.storage import codec

    message = codec.encode({**arrays, "header": pack_json(header)})
    redis.pipeline().rpush(mailbox, message).pexpire(mailbox, round(seconds * 1000)).execute()


def receive(redis: Redis, mailbox: str) -> "tuple[dict[str, Any], Arrays] | None":
    """The next message's header and arrays, or None if none comes soon."""
    from vidann.core.arrays import unpack_json
    from vidann.storage import codec

    popped = cast(tuple[bytes, bytes] | None, redis.blpop([mailbox], POLL_SECONDS))
    if not popped:
        return None
    arrays = codec.decode(popped[1])
    return unpack_json(arrays.pop("header")), arrays


def _pulse_key(node: str) -> str:
    return f"{_PREFIX}:pulse:{node}"
