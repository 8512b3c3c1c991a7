"""Searching an index whose shards are on shard nodes."""

import random
import time
import weakref
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from redis import AuthenticationError, Redis

from vidann.cluster import mailboxes
from vidann.cluster.broker import broker_errors, connect
from vidann.cluster.mailboxes import POLL_SECONDS
from vidann.cluster.placement import place
from vidann.cluster.reservations import Reservation
from vidann.core.errors import LibraryError, Unavailable, error_from
from vidann.settings import Settings
from vidann.storage import nodes, snapshots
from vidann.storage.catalog import Catalog
from vidann.storage.nodes import Holdings
from vidann.storage.objects import ObjectStore
from vidann.storage.snapshots import Snapshot

if TYPE_CHECKING:
    from vidann.core.arrays import Arrays
    from vidann.core.neighbours import Searcher

SHARDS_NAMED = 10
"""In an error, which should stay readable when hundreds are missing."""
NO_NODES = "No shard node is running. Start one with `python -m workers node NAME`."


class NodeSearchers:
    """Shards held by shard nodes, and asked through Redis."""

    def __init__(self, settings: Settings, catalog: Catalog, objects: ObjectStore) -> None:
        self._settings = settings
        self._catalog = catalog
        self._objects = objects
        self._living: dict[str, Holdings] = {}
        self._looked_at = -inf

    def open(self, snapshot: Snapshot) -> "Searcher":
        from vidann.index import ShardedSearcher
        from vidann.storage.indexes import open_root

        def ask(requests: "Mapping[int, Arrays]") -> "Mapping[int, Arrays]":
            reservation.use()
            return self._ask(snapshot, requests)

        searcher = ShardedSearcher(open_root(self._objects, snapshot), ask)
        reservation = Reservation(self._settings, self._catalog, snapshot.id)
        weakref.finalize(searcher, reservation.release)
        return searcher

    def preload(self, snapshot: Snapshot) -> None:
        reservation = Reservation(self._settings, self._catalog, snapshot.id)
        try:
            missing, patience = set(range(snapshot.shards)), _Patience(self._settings, snapshot)
            fewest = len(missing)
            while True:
                with patience.outages():
                    reservation.use()
                    missing = {shard for shard, found in self._routes(snapshot).items() if not found}
                    _refuse_damaged(missing, snapshot, self._living)
                if not missing:
                    return
                if len(missing) < fewest:  # A large index may take long, as long as it is coming.
                    fewest, patience = len(missing), _Patience(self._settings, snapshot)
                patience.check(missing, self._living)
                time.sleep(POLL_SECONDS)
        finally:
            reservation.release()

    def check(self) -> str:
        live, living = self._reachable()
        if not living:
            raise Unavailable(NO_NODES)
        if not live:
            return f"Nodes: {', '.join(living)}. There is no snapshot to hold yet."
        _refuse_damaged(range(live.shards), live, living)
        held = nodes.holders(living, live)
        if missing := [shard for shard, names in held.items() if not names]:
            raise Unavailable(f"No node holds {_named(missing, live)}. {_next_step(living)}")
        counts = ", ".join(f"{name} holds {len(holdings.get(live.id, ()))}" for name, holdings in living.items())
        copies = f"The fewest copies of a shard: {min(map(len, held.values()))} of {self._settings.replicas}."
        return f"All {live.shards:,} are loaded: {counts}. {copies}"

    def is_ready(self, node: str) -> bool:
        """Whether the node answers, and holds all its shards of the live snapshot."""
        live, living = self._reachable()
        if node not in living or not live:
            return node in living
        return place(live.shards, living, self._settings.replicas)[node] <= set(living[node].get(live.id, ()))

    @cached_property
    def _redis(self) -> Redis:
        return connect(self._settings)

    def _reachable(self) -> tuple[Snapshot | None, dict[str, Holdings]]:
        with self._catalog.read() as db:
            live, living = snapshots.live(db), nodes.living_nodes(db)
        with broker_errors(self._settings):
            return live, {name: living[name] for name in mailboxes.mailboxes_of(self._redis, living)}

    def _routes(self, snapshot: Snapshot) -> dict[int, list[str]]:
        """For each shard, the mailboxes of the nodes that hold it and have a pulse."""
        if time.monotonic() - self._looked_at > POLL_SECONDS:
            with self._catalog.read() as db:
                self._living, self._looked_at = nodes.living_nodes(db), time.monotonic()
        living = self._living
        pulsing = mailboxes.mailboxes_of(self._redis, living)
        held = nodes.holders(living, snapshot)
        return {shard: [pulsing[name] for name in names if name in pulsing] for shard, names in held.items()}

    def _ask(self, snapshot: Snapshot, requests: "Mapping[int, Arrays]") -> "dict[int, Arrays]":
        """Every answer, or an error. A request is sent again only if its node can no longer answer it."""
        answers: dict[int, Arrays] = {}
        sent: dict[int, str] = {}
        reply_to, patience = mailboxes.new_mailbox(), _Patience(self._settings, snapshot)
        seconds = self._settings.patience_seconds
        while missing := requests.keys() - answers.keys():
            patience.check(missing, self._living)
            # After an outage nothing counts as sent, since Redis may have lost it.
            earlier, sent = sent, {}
            with patience.outages():
                routes, now_sent = self._routes(snapshot), {}
                _refuse_damaged(missing, snapshot, self._living)
                for shard in sorted(missing):
                    if earlier.get(shard) in routes[shard]:
                        now_sent[shard] = earlier[shard]
                    elif routes[shard]:
                        now_sent[shard] = random.choice(routes[shard])
                        header = {"snapshot": snapshot.id, "shard": shard, "reply_to": reply_to, "seconds": seconds}
                        mailboxes.send(self._redis, now_sent[shard], header, requests[shard], seconds)
                while len(answers) < len(requests) and (message := mailboxes.receive(self._redis, reply_to)):
                    reply, arrays = message
                    if "error" in reply:
                        raise error_from(reply["error"])
                    now_sent.pop(reply["shard"], None)
                    if arrays:  # There are none if the shard has just moved on.
                        answers[reply["shard"]] = arrays
                sent = now_sent
        return answers


class _Patience:
    """The time left to wait for a snapshot's shards, and what to say when it is spent."""

    def __init__(self, settings: Settings, snapshot: Snapshot) -> None:
        self._settings = settings
        self._snapshot = snapshot
        self._deadline = time.monotonic() + settings.patience_seconds
        self._outage = ""

    @contextmanager
    def outages(self) -> Iterator[None]:
        """Ride out a failure of the broker or the catalog."""
        self._outage = ""
        try:
            with broker_errors(self._settings):
                yield
        except Unavailable as error:
            if isinstance(error.__cause__, AuthenticationError):
                raise
            self._outage = str(error)
            time.sleep(POLL_SECONDS)

    def check(self, missing: Collection[int], living: Collection[str]) -> None:
        if time.monotonic() > self._deadline:
            raise Unavailable(
                f"Waited {self._settings.patience_seconds:g} seconds for {_named(missing, self._snapshot)}. "
                f"{self._outage or _next_step(living)}"
            )


def _refuse_damaged(needed: Collection[int], snapshot: Snapshot, living: Mapping[str, Holdings]) -> None:
    """No wait would bring them."""
    if damaged := nodes.damaged(living, snapshot).intersection(needed):
        raise LibraryError(
            f"The shard nodes found {_named(damaged, snapshot)} missing or damaged in the object store. "
            "Run `vidann rebuild`, or `vidann snapshots rollback`."
        )


def _named(shards: Collection[int], snapshot: Snapshot) -> str:
    numbers = ", ".join(map(str, sorted(shards)[:SHARDS_NAMED]))
    more = f" and {len(shards) - SHARDS_NAMED:,} more" if len(shards) > SHARDS_NAMED else ""
    return f"shard{'s' * (len(shards) > 1)} {numbers}{more} of snapshot {snapshot.id}"


def _next_step(living: Collection[str]) -> str:
    if not living:
        return NO_NODES
    return f"The logs of the shard nodes ({', '.join(living)}) say whether they are still loading, or why they cannot."
