"""The shards in a node's memory."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

from vidann.core.errors import LibraryError, Unavailable, VidannError
from vidann.index import Shard
from vidann.storage.indexes import open_shard
from vidann.storage.nodes import Holdings, damaged_key
from vidann.storage.objects import ObjectStore
from vidann.storage.snapshots import FORMAT, Snapshot

log = logging.getLogger("vidann")

OUTAGE_RETRY_SECONDS = 2
DAMAGE_RETRY_SECONDS = 30
"""Longer, because each try reads the whole shard, and only a person can restore it."""


class HeldShards:
    """Loads on a thread of its own, so that the node goes on answering and sending heartbeats."""

    def __init__(self, objects: ObjectStore, on_load: Callable[[], None]) -> None:
        self._objects = objects
        self._on_load = on_load
        self._changed = threading.Condition()
        self._plan: dict[tuple[str, int], Snapshot] = {}
        self._loaded: dict[tuple[str, int], Shard] = {}
        self._retry_at: dict[tuple[str, int], float] = {}
        self._damaged: set[tuple[str, int]] = set()
        threading.Thread(target=self._keep_loading, daemon=True).start()

    def get(self, snapshot: str, shard: int) -> Shard | None:
        """It stays usable for as long as the caller keeps it, even if it is dropped meanwhile."""
        return self._loaded.get((snapshot, shard))

    def holdings(self) -> Holdings:
        found: dict[str, list[int]] = {}
        with self._changed:
            for snapshot, shard in sorted(self._loaded):
                found.setdefault(snapshot, []).append(shard)
            for snapshot, shard in sorted(self._damaged - self._loaded.keys()):
                found.setdefault(damaged_key(snapshot), []).append(shard)
        return found

    def hold(self, shards: Sequence[tuple[Snapshot, int]]) -> None:
        """Drop all others now, and load these in this order."""
        with self._changed:
            self._plan = {(snapshot.id, shard): snapshot for snapshot, shard in shards}
            self._retry_at = {key: when for key, when in self._retry_at.items() if key in self._plan}
            self._damaged &= self._retry_at.keys()
            for snapshot, shard in self._loaded.keys() - self._plan.keys():
                del self._loaded[snapshot, shard]
                log.info("Dropped shard %d of snapshot %s.", shard, snapshot)
            self._changed.notify()

    def _keep_loading(self) -> None:
        while True:
            with self._changed:
                while not (due := self._due()):
                    self._changed.wait()
            self._load(*due)

    def _due(self) -> tuple[Snapshot, int] | None:
        for key, snapshot in self._plan.items():
            if key not in self._loaded and self._retry_at.get(key, 0) <= time.monotonic():
                return snapshot, key[1]
        return None

    def _load(self, snapshot: Snapshot, number: int) -> None:
        key, began = (snapshot.id, number), time.monotonic()
        try:
            shard = open_shard(self._objects, snapshot, number)
        except Exception as error:  # One shard's fault must not cost the others.
            unforeseen = not isinstance(error, VidannError)
            log.error("Cannot load shard %d of snapshot %s: %s", number, snapshot.id, error, exc_info=unforeseen)
            pause = OUTAGE_RETRY_SECONDS if isinstance(error, Unavailable) else DAMAGE_RETRY_SECONDS
            with self._changed:
                self._retry_at[key] = time.monotonic() + pause
                # One of a later format is waited for, since that is how a rolling upgrade looks.
                if isinstance(error, LibraryError) and snapshot.format <= FORMAT:
                    self._damaged.add(key)
            return
        with self._changed:
            self._loaded[key] = shard
        seconds = time.monotonic() - began
        log.info("Loaded shard %d of snapshot %s: %d rows in %.1f s.", number, snapshot.id, len(shard), seconds)
        self._on_load()
