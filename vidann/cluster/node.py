"""A shard node: it sends heartbeats, and holds the shards that fall to it among the living nodes."""

import logging
import threading
import time
from contextlib import suppress
from typing import NoReturn

from vidann.cluster.answering import Answerer, compile_kernels
from vidann.cluster.holding import HeldShards
from vidann.cluster.placement import to_hold
from vidann.core.errors import Unavailable
from vidann.pipeline.services import Services
from vidann.storage import nodes

log = logging.getLogger("vidann")

SILENCE_SECONDS = 10
"""After this, or the lease if that is shorter, a node's shards move. Moving them in vain costs only a download."""
BEATS_PER_SILENCE = 10
BEATS_TO_GATHER = 2
"""Nodes that start together wait this long for each other, or the first would load the whole index."""


def serve(name: str, services: Services) -> NoReturn:
    """Run until interrupted, and then leave at once."""
    compile_kernels()
    loaded = threading.Event()
    shards = HeldShards(services.objects, loaded.set)
    answerer = Answerer(name, services.settings, shards)
    silence = min(SILENCE_SECONDS, services.settings.lease_seconds)
    beat = silence / BEATS_PER_SILENCE
    heard_at, settled_at = None, time.monotonic() + BEATS_TO_GATHER * beat
    log.info("Shard node %s has started.", name)
    try:
        while True:
            loaded.clear()
            try:
                # A node that cannot be asked stays silent, so that its shards move to one that can.
                if answerer.reachable:
                    with services.catalog.claim() as db:
                        nodes.heartbeat(db, name, shards.holdings(), silence)
                        living, wanted = nodes.living_nodes(db), nodes.wanted_snapshots(db)
                    now = time.monotonic()
                    if heard_at is not None and now - heard_at > silence / 2:
                        # After an outage the others seem dead until they too have been heard again.
                        settled_at = now + silence
                    heard_at = now
                    if now >= settled_at and name in living:
                        replicas = services.settings.replicas
                        shards.hold([(s, n) for s in wanted for n in sorted(to_hold(name, s, living, replicas))])
            except Unavailable as error:
                log.warning("Cannot send a heartbeat: %s", error)
            loaded.wait(beat)
    finally:
        with suppress(Unavailable), services.catalog.claim() as db:
            nodes.deregister(db, name)
        answerer.stop()
        log.info("Shard node %s has stopped.", name)
