"""Serves the library's metrics to Prometheus."""

import logging

from prometheus_client import CollectorRegistry, start_http_server

from vidann import Library
from vidann.library.metrics import LibraryCollector

log = logging.getLogger("vidann.metrics")


def main(host: str, port: int) -> None:
    registry = CollectorRegistry()
    with Library() as library:
        registry.register(LibraryCollector(library))
        _, thread = start_http_server(port, host, registry)
        log.info("Serving metrics at http://%s:%d/metrics", host, port)
        thread.join()
