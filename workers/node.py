"""`python -m workers node NAME`: one shard node, and its readiness probe."""

import signal
import sys

from vidann import Library
from vidann.cluster.broker import broker_url
from vidann.cluster.shards import NodeSearchers
from vidann.core.errors import Unavailable
from workers.waiting import patiently


def main(name: str) -> None:
    """Serve until SIGTERM. Each node needs a name of its own; one that keeps its name gets the same shards back."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    from vidann.cluster.node import serve

    with Library() as library:
        broker_url(library.settings)  # Refuses to start without one, before an embedded library is created.
        patiently(lambda: library.services)
        serve(name, library.services)


def ready(name: str) -> bool:
    """Whether the node answers, and has loaded all its shards of the live snapshot."""
    with Library() as library:
        broker_url(library.settings)
        try:
            services = library.services
            return NodeSearchers(services.settings, services.catalog, services.objects).is_ready(name)
        except Unavailable:
            return False
