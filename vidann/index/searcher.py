"""Sharded exhaustive search."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vidann.core.arrays import Arrays, Floats
from vidann.core.neighbours import NOBODY, LeaveOut, Neighbours
from vidann.index.exact import ExactSearcher
from vidann.index.points import Points

Ask = Callable[[Mapping[int, Arrays]], Mapping[int, Arrays]]


@dataclass(frozen=True, slots=True)
class Root:
    shards: int
    width: int

    def to_arrays(self) -> Arrays:
        return {"shape": np.array([self.shards, self.width])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Root":
        return cls(*arrays["shape"].tolist())


@dataclass(frozen=True, slots=True)
class Shard:
    arrays: Arrays

    def to_arrays(self) -> Arrays:
        return self.arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Shard":
        return cls(arrays)

    def answer(self, request: Arrays) -> Arrays:
        leave_out = LeaveOut(request["videos"], request["groups"], request["hidden"])
        found = ExactSearcher(Points(**self.arrays)).search(request["vectors"], int(request["k"][0]), leave_out)
        return {"distances": found.distances, "videos": found.videos, "spans": found.spans}


def sample_size(total_points: int) -> int:
    return min(total_points, 65536)


def train_root(sample: Floats, total_points: int, shards: int, *, seed: int = 0) -> Root:
    return Root(shards, sample.shape[1])


def _arrays(points: Points) -> Arrays:
    return {"vectors": points.vectors, "videos": points.videos, "groups": points.groups, "spans": points.spans}


def bin_points(root: Root, points: Points) -> dict[int, Arrays]:
    homes = points.videos % root.shards
    return {int(shard): _arrays(points[homes == shard]) for shard in np.unique(homes)}


def build_shard(root: Root, shard: int, bins: Iterable[Arrays]) -> Shard:
    none = Points(
        np.zeros((0, root.width), np.float32),
        np.zeros(0, np.int32),
        np.zeros(0, np.int64),
        np.zeros((0, 2), np.float32),
    )
    parts = [_arrays(none), *bins]
    return Shard({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


class ShardedSearcher:
    def __init__(self, root: Root, ask: Ask) -> None:
        self.root = root
        self._ask = ask

    def search(self, vectors: Floats, k: int, leave_out: LeaveOut) -> Neighbours:
        request: Arrays = {
            "vectors": vectors,
            "k": np.array([k]),
            "videos": leave_out.videos,
            "groups": leave_out.groups,
            "hidden": leave_out.hidden,
        }
        answers = list(self._ask(dict.fromkeys(range(self.root.shards), request)).values())
        n = len(vectors)
        distances = np.hstack([np.full((n, k), np.inf, np.float32), *(a["distances"] for a in answers)])
        videos = np.hstack([np.full((n, k), NOBODY, np.int32), *(a["videos"] for a in answers)])
        spans = np.hstack([np.zeros((n, k, 2), np.float32), *(a["spans"] for a in answers)])
        best = np.arange(n)[:, None], np.lexsort((spans[..., 0], videos, distances))[:, :k]
        return Neighbours(distances[best], videos[best], spans[best], len(answers) / self.root.shards)


def local_searcher(root: Root, shards: Sequence[Shard]) -> ShardedSearcher:
    return ShardedSearcher(root, lambda requests: {n: shards[n].answer(request) for n, request in requests.items()})


def build_searcher(points: Points, shards: int = 1) -> ShardedSearcher:
    root = train_root(points.vectors, len(points), shards)
    bins = bin_points(root, points)
    return local_searcher(root, [build_shard(root, n, [bins[n]] if n in bins else []) for n in range(shards)])
