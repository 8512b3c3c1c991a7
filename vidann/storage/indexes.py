"""A snapshot's parts, saved and opened. Each is checked and mapped once, and stays warm while it is in use."""

import hashlib
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import BufferedReader, RawIOBase
from typing import TYPE_CHECKING, Any

from vidann.concepts.runs import RUNS
from vidann.core.arrays import Arrays, unnest, unpack_json
from vidann.storage import codec
from vidann.storage.objects import ObjectStore
from vidann.storage.snapshots import Snapshot, open_part, part_key

if TYPE_CHECKING:
    from vidann.concepts.interface import Detectors
    from vidann.index import Root, Shard, ShardedSearcher
    from vidann.models.tagger import Tagger

ROOT, TAGGER = "root", "tagger"

# The live snapshot and the one being built.
_warm = lru_cache(maxsize=2)


@dataclass(frozen=True, slots=True)
class Trained:
    concepts: Sequence[str]
    detectors: "Detectors"
    keyframes: str | None
    """The identity of those that they read, if they read any."""


def detectors_part(run: str) -> str:
    return f"detectors-{run}"


def shard_part(shard: int) -> str:
    return f"shard-{shard}"


def save_arrays(objects: ObjectStore, snapshot: str, part: str, arrays: Arrays) -> Mapping[str, str]:
    """Returns the entry for the snapshot's `checksums`. A part may take gigabytes, so no copy of it is made."""
    checksum = hashlib.file_digest(_Joined(codec.segments(arrays)), "sha256").hexdigest()
    objects.put_stream(part_key(snapshot, part, checksum), BufferedReader(_Joined(codec.segments(arrays))))
    return {part: checksum}


class _Joined(RawIOBase):
    def __init__(self, segments: Sequence[memoryview]) -> None:
        self._unread = deque(filter(len, segments))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            return 0
        segment = self._unread.popleft()
        size = min(len(buffer), len(segment))
        buffer[:size] = segment[:size]
        if size < len(segment):
            self._unread.appendleft(segment[size:])
        return size


@_warm
def open_root(objects: ObjectStore, snapshot: Snapshot) -> "Root":
    from vidann.index import Root  # Numba is slow to import, and many callers search no index.

    return Root.from_arrays(codec.decode(open_part(objects, snapshot, ROOT)))


def open_shard(objects: ObjectStore, snapshot: Snapshot, shard: int) -> "Shard":
    from vidann.index import Shard

    return Shard.from_arrays(codec.decode(open_part(objects, snapshot, shard_part(shard))))


@_warm
def open_local_searcher(objects: ObjectStore, snapshot: Snapshot) -> "ShardedSearcher":
    from vidann.index import local_searcher

    root = open_root(objects, snapshot)
    return local_searcher(root, [open_shard(objects, snapshot, shard) for shard in range(root.shards)])


@_warm
def open_tagger(objects: ObjectStore, snapshot: Snapshot) -> "Tagger":
    from vidann.models.tagger import Tagger

    return Tagger.from_arrays(codec.decode(open_part(objects, snapshot, TAGGER)))


@_warm
def open_detectors(objects: ObjectStore, snapshot: Snapshot) -> list[Trained]:
    opened = []
    for name, run in RUNS.items():
        if detectors_part(name) in snapshot.checksums:
            arrays = codec.decode(open_part(objects, snapshot, detectors_part(name)))
            opened.append(Trained(detectors=run.load(unnest("detectors", arrays)), **unpack_json(arrays["contents"])))
    return opened
