"""The tasks of a rebuild. They exchange data through the object store, and none holds all the vectors."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from vidann import index
from vidann.core.arrays import Arrays
from vidann.core.errors import LibraryError, Unavailable
from vidann.core.neighbours import Searcher
from vidann.pipeline.services import Services
from vidann.pipeline.teachers import Chunk, StoredTeachers, put_scratch
from vidann.storage import codec, snapshots, videos
from vidann.storage.catalog import library_state
from vidann.storage.indexes import ROOT, TAGGER, open_root, open_tagger, save_arrays, shard_part
from vidann.storage.snapshots import Snapshot

if TYPE_CHECKING:
    from vidann.models.tagger import Tagger


def sample(services: Services, snapshot: str, chunk: Chunk, total_rows: int) -> str:
    """This chunk's share of the sample from which the root tree is built."""
    points = _points(services, snapshot, chunk)
    count = -(-len(points.videos) * index.sample_size(total_rows) // total_rows)
    chosen = np.sort(np.random.default_rng(chunk["first"]).permutation(len(points.videos))[:count])
    drawn: Arrays = {"vectors": points.vectors[chosen], "groups": points.groups[chosen]}
    return put_scratch(services, snapshot, "sample", codec.encode(drawn))


def train_root(
    services: Services, snapshot: str, samples: list[str], total_rows: int, shards: int
) -> Mapping[str, str]:
    drawn = [arrays for key in samples if len((arrays := _fetch(services, key))["groups"])]
    vectors = np.concatenate([arrays["vectors"] for arrays in drawn] or [np.empty((0, 1), np.float16)])
    groups = np.concatenate([arrays["groups"] for arrays in drawn] or [np.empty(0, np.int64)])
    return _save(services, snapshot, ROOT, index.train_root(vectors, total_rows, shards, groups=groups).to_arrays())


def bin_vectors(services: Services, snapshot: str, chunk: Chunk) -> list[tuple[int, str]]:
    """The map: a chunk's vectors, pushed down the root tree, as an object for each shard that they reach."""
    points = _points(services, snapshot, chunk)
    bins = index.bin_points(_root(services, snapshot), points) if len(points.videos) else {}
    return [(shard, put_scratch(services, snapshot, f"bin-{shard}", codec.encode(bins[shard]))) for shard in bins]


def build_shard(services: Services, snapshot: str, shard: int, bins: list[str]) -> Mapping[str, str]:
    """The reduce."""
    built = index.build_shard(_root(services, snapshot), shard, (_fetch(services, key) for key in bins))
    return _save(services, snapshot, shard_part(shard), built.to_arrays())


def fit(services: Services, snapshot: str, chunks: Sequence[Chunk]) -> dict[str, Any]:
    """Fit the models, and ask the gate whether they may replace the live ones."""
    from vidann.models.tagger import fit_tagger
    from vidann.pipeline.priors import gather_priors

    building = _snapshot(services, snapshot)
    teachers, searcher = StoredTeachers(services, building.encoder, chunks), services.searchers.open(building)
    priors, background = gather_priors(services, building.encoder)
    tagger = fit_tagger(teachers, searcher, min_count=services.settings.min_count, priors=priors)
    return {
        "checksums": _save(services, snapshot, TAGGER, tagger.to_arrays()),
        "summary": tagger.summary() | {"background": background},
        "refusal": _judge(services, building, tagger, teachers, searcher) if tagger.vocabulary_size else None,
    }


def _judge(
    services: Services, building: Snapshot, tagger: "Tagger", teachers: StoredTeachers, searcher: Searcher
) -> str | None:
    from vidann.evaluation.gate import judge

    with services.catalog.read() as db:
        live = snapshots.live(db)
        if not live:
            return None
        hidden, same_rules = videos.hidden_since(db, live.counter), library_state(db).ruled_at <= live.counter
    try:
        serving, live_searcher = open_tagger(services.objects, live), None
        with suppress(Unavailable):  # A shard that no node can load must not hold up the rebuild that replaces it.
            services.searchers.check()
            live_searcher = services.searchers.open(live) if live.encoder == building.encoder else None
    except LibraryError:  # Anything is better than a snapshot that cannot be opened.
        return None
    return judge(tagger, serving, teachers, searcher, live_searcher, hidden, same_rules=same_rules) or None


def _points(services: Services, snapshot: str, chunk: Chunk) -> index.Points:
    """In half precision, as they are stored. The index widens a block at a time."""
    found = sorted(StoredTeachers(services, _snapshot(services, snapshot).encoder, [chunk]).rows(), key=itemgetter(0))
    counts = [len(rows) for _, _, rows in found]
    return index.Points(
        vectors=np.concatenate([rows.vectors for _, _, rows in found] or [np.empty((0, 1), np.float16)]),
        videos=np.repeat(np.array([key for key, _, _ in found], np.int32), counts),
        groups=np.repeat(np.array([group for _, group, _ in found], np.int64), counts),
        spans=np.concatenate([rows.spans for _, _, rows in found] or [np.empty((0, 2), np.float32)]),
    )


def _snapshot(services: Services, name: str) -> Snapshot:
    with services.catalog.read() as db:
        return snapshots.get(db, name)


def _root(services: Services, snapshot: str) -> index.Root:
    return open_root(services.objects, _snapshot(services, snapshot))


def _fetch(services: Services, key: str) -> Arrays:
    return codec.decode(services.objects.get(key))


def _save(services: Services, snapshot: str, part: str, arrays: Arrays) -> Mapping[str, str]:
    return save_arrays(services.objects, snapshot, part, arrays)
