"""Prometheus metrics. They are read from the catalog at each scrape, so one exporter speaks for the whole cluster."""

import logging
from collections.abc import Iterator
from itertools import accumulate, product

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from sqlalchemy import Connection, select

from vidann.core.errors import VidannError
from vidann.library import Library
from vidann.pipeline.tasks import QUEUES
from vidann.storage import backups, counters, journal, nodes, snapshots, work
from vidann.storage.catalog import Now
from vidann.storage.status import read_status

log = logging.getLogger("vidann.metrics")

UPLOAD_LANES = ("live", "backfill")
LANES = (*UPLOAD_LANES, "refresh")


class LibraryCollector(Collector):
    def __init__(self, library: Library) -> None:
        self._library = library
        self._redis = None
        if library.settings.broker_url:
            from vidann.cluster.broker import connect

            self._redis = connect(library.settings)

    def collect(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("vidann_up", "Whether a service answered this scrape.", labels=["service"])
        for service, read in (("catalog", self._catalog), ("broker", self._broker)):
            try:
                yield from list(read())
                up.add_metric([service], 1)
            except VidannError as error:
                log.warning("%s", error)
                up.add_metric([service], 0)
        yield up

    def _catalog(self) -> Iterator[Metric]:
        with self._library.services.catalog.read() as db:
            yield from _backlog(db)
            yield from _totals(db)
            yield from _state(db)

    def _broker(self) -> Iterator[Metric]:
        if self._redis:
            from vidann.cluster import tickets
            from vidann.cluster.broker import broker_errors

            with broker_errors(self._library.settings):
                slots = tickets.slots_by_queue(self._redis)
            family = GaugeMetricFamily("vidann_worker_slots", "Worker processes that serve a queue.", labels=["queue"])
            for queue in QUEUES:
                family.add_metric([queue], slots.get(queue, 0))
            yield family


def _backlog(db: Connection) -> Iterator[Metric]:
    labels = ["step", "lane"]
    size = GaugeMetricFamily("vidann_backlog_videos", "Videos that wait for a step.", labels=labels)
    age = GaugeMetricFamily("vidann_oldest_waiting_seconds", "How long the oldest of them has waited.", labels=labels)
    backlog = work.backlog(db)
    for step, lane in [*product(["extract"], UPLOAD_LANES), *product([work.ANNOTATE], LANES)]:
        count, seconds = backlog.get((step, lane), (0, 0.0))
        size.add_metric([step, lane], count)
        age.add_metric([step, lane], seconds)
    yield from (size, age)


def _totals(db: Connection) -> Iterator[Metric]:
    totals = counters.read(db)
    for name, lanes in (("extracted", UPLOAD_LANES), ("annotated", LANES)):
        done = CounterMetricFamily(f"vidann_{name}_videos", f"Videos {name}.", labels=["lane"])
        for lane in lanes:
            done.add_metric([lane], totals[f"{name}:{lane}"])
        yield done
    failures = CounterMetricFamily("vidann_failures", "Extractions that failed.", labels=["result"])
    for result in ("set_aside", "postponed"):
        failures.add_metric([result], totals[result])
    waits = HistogramMetricFamily(
        "vidann_upload_to_suggestion_seconds", "From a video's ingest to its first suggestions.", labels=["lane"]
    )
    for lane in UPLOAD_LANES:
        counts = accumulate(totals[f"waited:{lane}:{bound}"] for bound in counters.WAIT_BUCKETS)
        buckets = list(zip(map(floatToGoString, counters.WAIT_BUCKETS), counts, strict=True))
        waits.add_metric([lane], buckets, totals[f"waited:{lane}"])
    yield from (failures, waits)
    yield CounterMetricFamily("vidann_ingests", "Scheduled ingests that reached every source.", totals["ingests"])


def _state(db: Connection) -> Iterator[Metric]:
    status, live = read_status(db), snapshots.live(db)
    gauges = {
        "videos": ("Videos in the library.", status.videos),
        "set_aside_videos": ("Videos that are set aside.", status.failed),
        "backfill_paused": ("Whether the backfill is paused.", status.backfill_paused),
        "publishing_held": ("Whether a rollback holds publishing.", status.held),
        "snapshot_refused": ("Whether the newest snapshot was too poor to be published.", bool(status.refusal)),
        "shard_nodes": ("Living shard nodes.", len(nodes.living_nodes(db))),
        "shard_coverage": ("The share of the live snapshot's shards that a node holds.", nodes.shard_coverage(db)),
        "unsaved_journal_entries": ("Removals and changes of privacy not yet in the journal.", journal.unsaved(db)),
    }
    if (since := backups.age(db)) is not None:
        gauges["backup_age_seconds"] = ("Since the last backup ended.", since)
    if live:
        age = db.execute(select(Now())).scalar_one() - live.started_at
        gauges["snapshot_age_seconds"] = ("Since the live snapshot's build began.", age)
    for name, (meaning, value) in gauges.items():
        yield GaugeMetricFamily(f"vidann_{name}", meaning, float(value))
