"""A snapshot's parts, opened for use. Each is checked and mapped once, and stays warm while it is in use."""

from functools import lru_cache
from typing import TYPE_CHECKING

from vidann.index import Root, Shard, ShardedSearcher, local_searcher
from vidann.storage import codec
from vidann.storage.objects import ObjectStore
from vidann.storage.snapshots import Snapshot, open_part

if TYPE_CHECKING:
    from vidann.models.tagger import Tagger

ROOT, TAGGER = "root", "tagger"

# The live snapshot and the one being built.
_warm = lru_cache(maxsize=2)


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
