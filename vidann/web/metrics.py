"""The library's metrics, and this process's requests."""

from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.types import Scope

from vidann.library import Library
from vidann.library.metrics import LibraryCollector


class Metrics:
    def __init__(self, library: Library) -> None:
        self.registry = registry = CollectorRegistry()
        registry.register(LibraryCollector(library))
        labels = ["method", "route"]
        self._requests = Counter("vidann_http_requests", "Requests answered.", [*labels, "status"], registry=registry)
        self._seconds = Histogram("vidann_http_request_seconds", "Until an answer begins.", labels, registry=registry)

    def count(self, scope: Scope, status: int, seconds: float) -> None:
        """No label is text of the caller's choosing, or their number would have no end."""
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)
