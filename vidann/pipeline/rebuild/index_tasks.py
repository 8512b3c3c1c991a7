"""The tasks that build the index. They exchange data through the object store, and none holds all the vectors."""

from collections.abc import Mapping

import numpy as np

from vidann import index
from vidann.core.arrays import Arrays, Ints
from vidann.metrics.folds import scrambled
from vidann.pipeline.rebuild.teachers import Chunk, StoredTeachers, put_scratch
from vidann.pipeline.services import Services
from vidann.storage import codec, snapshots
from vidann.storage.indexes import ROOT, open_root, save_arrays, shard_part
from vidann.storage.snapshots import Snapshot


def sample(services: Services, snapshot: str, chunk: Chunk, total_rows: int) -> str:
    """This chunk's share of the sample from which the root tree is built.

    Each row draws a lot by its video's id, so the sample depends neither on the chunks nor on the order of ingest.
    """
    points, marks = _points(services, snapshot, chunk)
    lots = scrambled(marks, points.spans[:, 0].view(np.uint32))
    chosen = lots / 2.0**64 <= index.sample_size(total_rows) / total_rows
    drawn: Arrays = {"vectors": points.vectors[chosen], "groups": points.groups[chosen], "lots": lots[chosen]}
    return put_scratch(services, snapshot, "sample", codec.encode(drawn))


def train_root(
    services: Services, snapshot: str, samples: list[str], total_rows: int, shards: int
) -> Mapping[str, str]:
    drawn = [arrays for key in samples if len((arrays := _fetch(services, key))["lots"])]
    order = np.argsort(np.concatenate([arrays["lots"] for arrays in drawn] or [np.empty(0, np.uint64)]))
    vectors = np.concatenate([arrays["vectors"] for arrays in drawn] or [np.empty((0, 1), np.float16)])[order]
    groups = np.concatenate([arrays["groups"] for arrays in drawn] or [np.empty(0, np.int64)])[order]
    root = index.train_root(vectors, total_rows, shards, groups=groups)
    return save_arrays(services.objects, snapshot, ROOT, root.to_arrays())


def bin_vectors(services: Services, snapshot: str, chunk: Chunk) -> list[tuple[int, str]]:
    """The map: a chunk's vectors, pushed down the root tree, as an object for each shard that they reach."""
    points, _ = _points(services, snapshot, chunk)
    bins = index.bin_points(_root(services, snapshot), points) if len(points.videos) else {}
    return [(shard, put_scratch(services, snapshot, f"bin-{shard}", codec.encode(bins[shard]))) for shard in bins]


def build_shard(services: Services, snapshot: str, shard: int, bins: list[str]) -> Mapping[str, str]:
    """The reduce."""
    built = index.build_shard(_root(services, snapshot), shard, (_fetch(services, key) for key in bins))
    return save_arrays(services.objects, snapshot, shard_part(shard), built.to_arrays())


def _points(services: Services, snapshot: str, chunk: Chunk) -> tuple[index.Points, Ints]:
    """Each with its video's mark. They stay in half precision, and the index widens a block at a time."""
    found = list(StoredTeachers(services, _snapshot(services, snapshot).encoder, [chunk]).rows())
    counts = [len(rows) for _, rows in found]
    points = index.Points(
        vectors=np.concatenate([rows.vectors for _, rows in found] or [np.empty((0, 1), np.float16)]),
        videos=np.repeat(np.array([teacher.key for teacher, _ in found], np.int32), counts),
        groups=np.repeat(np.array([teacher.group for teacher, _ in found], np.int64), counts),
        spans=np.concatenate([rows.spans for _, rows in found] or [np.empty((0, 2), np.float32)]),
    )
    return points, np.repeat(np.array([teacher.mark for teacher, _ in found], np.int64), counts)


def _snapshot(services: Services, name: str) -> Snapshot:
    with services.catalog.read() as db:
        return snapshots.get(db, name)


def _root(services: Services, snapshot: str) -> index.Root:
    return open_root(services.objects, _snapshot(services, snapshot))


def _fetch(services: Services, key: str) -> Arrays:
    return codec.decode(services.objects.get(key))
