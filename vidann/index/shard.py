"""The points under some of the leaves: how they are binned (map), built into a shard (reduce) and searched."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays, Ints
from vidann.core.errors import LibraryError
from vidann.core.neighbours import NOBODY, LeaveOut
from vidann.index.coding import Codes
from vidann.index.points import Points
from vidann.index.root import Root
from vidann.index.scan import NOWHERE
from vidann.index.table import Table

NO_PLACE = np.array([NOBODY, 0, 0], np.int32)


@dataclass(frozen=True, slots=True)
class Shard:
    table: Table  # a node for every leaf of the root, empty unless the leaf is at home here
    places: NDArray[np.int32]  # (ids + 1, 3) each id's video and the bits of its span, sorted; then NOBODY

    def __len__(self) -> int:
        """The rows held, copies included."""
        return int(np.isfinite(self.table.norms).sum())

    def answer(self, request: Arrays) -> Arrays:
        """The nearest rows here for each query of a request from `ShardedSearcher`."""
        leave_out = LeaveOut(request["videos"], request["groups"], request["hidden"])
        found = self.table.nearest(Codes.from_arrays(request), int(request["k"][0]), request["leaves"], leave_out)
        return {
            "distances": np.where(found.ids == NOWHERE, np.float32(np.inf), found.distances),
            "places": self.places.take(found.ids, axis=0),
            "visible": found.visible,
            "own": found.own,
        }

    def to_arrays(self) -> Arrays:
        return {**self.table.to_arrays(), "places": self.places}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Shard":
        return cls(Table.from_arrays(arrays), arrays["places"])


def bin_points(root: Root, points: Points) -> dict[int, Arrays]:
    """A batch's coded share for each shard that gets any, copies included. Rows that are not finite go nowhere."""
    codes = root.projection.code(points.vectors)
    leaves = root.tree.place(codes)
    homes = root.shards_of(leaves)
    bins: dict[int, Arrays] = {}
    for shard in np.flatnonzero(np.bincount(homes[homes != NOWHERE])):
        rows, columns = np.nonzero(homes == shard)
        bins[int(shard)] = {
            **codes[rows].to_arrays(),
            "leaves": leaves[rows, columns],
            "videos": points.videos[rows],
            "groups": points.groups[rows],
            "spans": points.spans[rows],
        }
    return bins


def build_shard(root: Root, shard: int, bins: Iterable[Arrays]) -> Shard:
    """Gathers a shard's bins, which may come in any order."""
    parts = list(bins)

    def column(name: str, dtype: type, *width: int) -> NDArray[Any]:
        return np.concatenate([np.zeros((0, *width), dtype), *(part[name] for part in parts)], dtype=dtype)

    leaves, videos, spans = column("leaves", np.int32), column("videos", np.int32), column("spans", np.float32, 2)
    if leaves.max(initial=0) >= root.tree.leaves or (root.homes[leaves] != shard).any():
        raise LibraryError(f"Shard {shard} was given points of another shard or snapshot. Run `vidann rebuild` again.")
    places = np.column_stack([videos, spans.view(np.int32)])  # times are not negative, so their bits sort as they do
    order = np.lexsort((column("norms", np.float32), *places.T[::-1]))
    ids, places = _number(places, order)
    codes = [root.projection.code(np.zeros((0, 0), np.float32)), *map(Codes.from_arrays, parts)]
    table, slots = Table.pack(codes, leaves, root.tree.leaves, ids, order)
    table.videos[slots], table.groups[slots] = videos, column("groups", np.int64)
    return Shard(table, places)


def _number(places: NDArray[np.int32], order: Ints) -> tuple[Ints, NDArray[np.int32]]:
    """Ids that rise with video and start, so that breaking ties by id means the same in every shard."""
    places = places.take(order, axis=0)
    new = np.ones(len(places), bool)
    new[1:] = (places[1:] != places[:-1]).any(axis=1)
    ids = np.empty(len(places), np.int32)
    ids[order] = np.cumsum(new, dtype=np.int32) - 1
    return ids, np.vstack([places[new], NO_PLACE])
