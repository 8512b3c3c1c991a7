"""Which nodes hold which shards. Each node works it out for itself, so none has to lead."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache, partial
from hashlib import blake2b

from vidann.storage.nodes import Holdings, holders
from vidann.storage.snapshots import Snapshot


def place(shards: int, nodes: Iterable[str], replicas: int) -> Mapping[str, frozenset[int]]:
    """Each node's shards. Their numbers differ by one at most, and few move when a node comes or goes."""
    return _place(shards, tuple(sorted(nodes)), replicas)


def to_hold(name: str, snapshot: Snapshot, living: Mapping[str, Holdings], replicas: int) -> frozenset[int]:
    """A living node's own shards, and those that it has and their new holders are still loading."""
    placed, loaded = place(snapshot.shards, living, replicas), holders(living, snapshot)
    awaited = {shard for node, shards in placed.items() for shard in shards if node not in loaded[shard]}
    return placed[name] | awaited.intersection(living[name].get(snapshot.id, ()))


@lru_cache(maxsize=8)
def _place(shards: int, nodes: tuple[str, ...], replicas: int) -> Mapping[str, frozenset[int]]:
    """Rendezvous hashing, evened out: alone, it often gives one node twice the memory of another."""

    @cache
    def distance(shard: int, node: str) -> int:
        return int.from_bytes(blake2b(f"{shard} {node}".encode(), digest_size=8).digest())

    placed: dict[str, set[int]] = {node: set() for node in nodes}
    for shard in range(shards):
        for node in sorted(nodes, key=partial(distance, shard))[:replicas]:
            placed[node].add(shard)
    while placed:
        ranked = sorted(nodes, key=lambda node: len(placed[node]))
        emptiest, fullest = placed[ranked[0]], placed[ranked[-1]]
        if len(fullest) - len(emptiest) <= 1:
            break
        shard = min(fullest - emptiest, key=partial(distance, node=ranked[0]))
        fullest.remove(shard)
        emptiest.add(shard)
    return {node: frozenset(held) for node, held in placed.items()}
