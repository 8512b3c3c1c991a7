"""Merges the shards' answers to a batch."""

import numpy as np

from vidann.core.arrays import Arrays, Floats, Ints
from vidann.core.errors import LibraryError
from vidann.core.neighbours import NOBODY
from vidann.index.compiled import kernel, read_only


class Merged:
    """The nearest rows so far for each query, by distance, then video, then span. A row and its copy count once."""

    def __init__(self, queries: int, k: int) -> None:
        self.distances = np.full((queries, k), np.inf, np.float32)
        self.places = np.zeros((queries, k, 3), np.int32)
        self.places[..., 0] = NOBODY

    def add(self, queries: Ints, answer: Arrays) -> None:
        """Takes in an answer, whose rows belong to these queries."""
        k = self.distances.shape[1]
        distances, places = read_only(answer["distances"], np.float32), read_only(answer["places"], np.int32)
        if distances.shape != (len(queries), k) or places.shape != (len(queries), k, 3):
            raise LibraryError("A shard's answer does not fit its request. Check that its node runs the same vidann.")
        spare = np.empty(k, np.float32), np.empty((k, 3), np.int32)
        _merge(self.distances, self.places, queries, distances, places, *spare)


@kernel
def _merge(
    all_distances: Floats,
    all_places: Ints,
    queries: Ints,
    new_distances: Floats,
    new_places: Ints,
    old_distances: Floats,
    old_places: Ints,
) -> None:
    k = all_distances.shape[1]
    for row in range(len(queries)):
        distances, places = all_distances[queries[row]], all_places[queries[row]]
        if new_distances[row, 0] > distances[k - 1]:
            continue
        for rank in range(k):
            old_distances[rank] = distances[rank]
            for field in range(3):
                old_places[rank, field] = places[rank, field]
        old = new = 0
        for rank in range(k):
            ours, theirs = old_distances[old], new_distances[row, new]
            take_old, take_new = ours <= theirs, theirs <= ours
            if take_old and take_new:
                field = 0
                while field < 2 and old_places[old, field] == new_places[row, new, field]:
                    field += 1
                take_old = old_places[old, field] <= new_places[row, new, field]
                take_new = new_places[row, new, field] <= old_places[old, field]
            distances[rank] = min(ours, theirs)
            for field in range(3):
                places[rank, field] = old_places[old, field] if take_old else new_places[row, new, field]
            old += take_old
            new += take_new
