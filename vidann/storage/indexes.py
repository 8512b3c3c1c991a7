"""A snapshot's parts, opened for use. Each is checked and mapped once, and stays warm while it is in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from vidann.concepts.runs import RUNS
from vidann.core.arrays import unnest, unpack_json
from vidann.index import Root, Shard, ShardedSearcher, local_searcher
from vidann.storage import codec
from vidann.storage.objects import ObjectStore
from vidann.storage.snapshots import Snapshot, open_part

if TYPE_CHECKING:
    from vidann.concepts.interface import Detectors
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


@_warm
def open_root(objects: ObjectStore, snapshot: Snapshot) -> Root:
    return Root.from_arrays(codec.decode(open_part(objects, snapshot, ROOT)))


def open_shard(objects: ObjectStore, snapshot: Snapshot, shard: int) -> Shard:
    return Shard.from_arrays(codec.decode(open_part(objects, snapshot, shard_part(shard))))


@_warm
def open_local_searcher(objects: ObjectStore, snapshot: Snapshot) -> ShardedSearcher:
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
