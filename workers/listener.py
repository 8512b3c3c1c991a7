"""Ingests objects as their buckets announce them, so that the full listing can run less often."""

import logging
import signal
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from queue import SimpleQueue

from vidann import Library
from vidann.core.errors import Unavailable
from vidann.pipeline.ingest.intake import FLOOD
from vidann.pipeline.ingest.scheduled import SILENCE_SECONDS, ingest_announced, scheduled_sources
from vidann.pipeline.services import Services
from vidann.seams import source_buckets
from vidann.sources import locations
from vidann.sources.announced import families_of
from vidann.sources.manifests import manifest_format
from vidann.sources.sidecars import is_sidecar
from vidann.storage import listings
from workers.subscription import Subscription

TICK_SECONDS = 0.25
REPORT_SECONDS = SILENCE_SECONDS / 4
RETRY_SECONDS = 5
FLOOD_SECONDS = 30
"""More than `FLOOD` videos within this time are a backfill."""
BATCH = 50
"""Few enough that a live upload is not long behind a backfill's batch."""
MOST_WAITING = 100_000
"""Beyond this many objects, the listing is quicker."""

log = logging.getLogger("vidann")


class Waiting:
    """Objects that have been announced and not yet ingested, each with the time when it is due."""

    def __init__(self, sidecar_seconds: float) -> None:
        self._sidecar_seconds = sidecar_seconds
        self._live: dict[str, float] = {}
        self._backfill: dict[str, float] = {}
        self._recent: deque[float] = deque(maxlen=FLOOD + 1)

    def __len__(self) -> int:
        return len(self._live) + len(self._backfill)

    def add(self, location: str, now: float) -> None:
        """A video waits, since a sidecar that follows it may make it private. A sidecar brings its video in at once."""
        sidecar = is_sidecar(locations.split(location)[1])
        self._backfill.pop(location, None)
        self._live[location] = now + (0 if sidecar else self._sidecar_seconds)
        if not sidecar:
            self._recent.append(now)
        if len(self._recent) > FLOOD and now - self._recent[0] < FLOOD_SECONDS:
            self._backfill.update(self._live)
            self._live.clear()

    def due(self, now: float) -> tuple[list[str], bool]:
        """The next batch, and whether it is of a backfill."""
        for waiting in (self._live, self._backfill):
            if batch := list(islice((location for location, due in waiting.items() if due <= now), BATCH)):
                return batch, waiting is self._backfill
        return [], False

    def remove(self, batch: list[str]) -> None:
        for location in batch:
            self._live.pop(location, None)
            self._backfill.pop(location, None)


class Listener:
    """For one source."""

    def __init__(self, services: Services, source: str, stop: threading.Event) -> None:
        self._services, self._source, self._stop = services, source, stop
        self._buckets = source_buckets(services.settings)
        self._heard: SimpleQueue[tuple[str, float]] = SimpleQueue()
        self._waiting = Waiting(services.settings.sidecar_seconds)
        self._subscription = Subscription(source, services.settings.sources_access(), self._hear, stop)
        self._connection: object | None = None
        self._since: float | None = None
        self._reported_at = 0.0

    def run(self) -> None:
        self._subscription.start()
        while not self._stop.is_set() and self._subscription.is_alive():
            try:
                self._report()
                if not self._ingest_due():
                    self._stop.wait(TICK_SECONDS)
            except Unavailable as error:
                log.warning("%s", error)
                self._stop.wait(RETRY_SECONDS)
        with suppress(Unavailable):  # Its silence will tell.
            self._record(None)

    def _hear(self, location: str) -> None:
        if families_of(locations.split(location)[1]) and not self._buckets.hides(location):
            self._heard.put((location, time.monotonic()))

    def _ingest_due(self) -> bool:
        while not self._heard.empty():
            self._waiting.add(*self._heard.get())
        if len(self._waiting) > MOST_WAITING:
            self._waiting, self._since = Waiting(self._services.settings.sidecar_seconds), None
        batch, backfill = self._waiting.due(time.monotonic())
        if not batch:
            return False
        done = ingest_announced(self._services, self._buckets, self._source, batch, backfill=backfill)
        self._waiting.remove(batch)
        counts = {name: count for name, count in done.outcomes().items() if count}
        if counts.keys() - {"unchanged"}:
            said = ", ".join(f"{count} {name}" for name, count in counts.items())
            log.info("%s: %s.", self._source, said, extra={"backfill": backfill})
        return True

    def _report(self) -> None:
        """Tell the scheduled listing since when nothing has been missed."""
        connection = self._subscription.connection
        if connection is not self._connection:
            self._connection, self._since, self._reported_at = connection, None, 0.0
            if connection:
                log.info("Listening to %s.", self._source)
        if time.monotonic() - self._reported_at > REPORT_SECONDS:
            self._record(self._services.catalog.now() if connection else None)
            self._reported_at = time.monotonic()

    def _record(self, now: float | None) -> None:
        self._since = now and (self._since or now)
        with self._services.catalog.write() as db:
            listings.record(db, self._source, listening_since=self._since, listening_at=now)


def listen(services: Services, stop: threading.Event) -> None:
    """Until `stop` is set, even with nothing to listen to, since a supervisor would only start it again."""
    scheduled = scheduled_sources(services.settings)
    sources = [source for source in scheduled if locations.scheme(source) == "s3" and not manifest_format(source)]
    if not sources:
        log.info("VIDANN_SOURCES names no bucket, so there is nothing to listen to.")
    with ThreadPoolExecutor(len(sources) or 1) as threads:
        runs = [threads.submit(Listener(services, source, stop).run) for source in sources]
        for run in runs:
            run.add_done_callback(lambda done: stop.set() if done.exception() else None)
        stop.wait()
    for run in runs:
        run.result()


def main() -> None:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with Library() as library:
        listen(library.services, stop)
