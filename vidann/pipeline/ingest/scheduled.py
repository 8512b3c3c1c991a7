"""Ingest with nobody watching: the `uploads` table, the sources that are due, and objects that a bucket announces."""

import logging
from collections.abc import Collection

from vidann.core.errors import InputError, Outage, Unavailable
from vidann.pipeline.ingest.intake import Intake
from vidann.pipeline.ingest.listing import video_probe
from vidann.pipeline.ingest.report import Ingested
from vidann.pipeline.ingest.step import ingest_source
from vidann.pipeline.ingest.uploads_table import take_upload_rows
from vidann.pipeline.services import Services
from vidann.settings import Settings
from vidann.sources import SourceOptions, locations, source_address
from vidann.sources.announced import Announced
from vidann.sources.buckets import Buckets
from vidann.sources.folders import FolderReader
from vidann.sources.manifests import manifest_format
from vidann.storage import counters, journal, listings, uploads
from vidann.storage.catalog import Record
from vidann.storage.leases import hold_lease

SMALL = 20_000
"""A source of up to this many files is listed at every call."""
FILES_PER_SECOND = 500
"""What a larger one is listed at, on average: a million files every half hour."""
SILENCE_SECONDS = 20
"""A listener that has not reported for this long covers nothing."""
RETRY_SECONDS = 300
"""A manifest with a row that failed is read again this often, since the row's file may have come."""

log = logging.getLogger("vidann")


def scheduled_sources(settings: Settings) -> list[str]:
    return list(dict.fromkeys(source_address(line.strip()) for line in settings.sources.splitlines() if line.strip()))


def ingest_scheduled(services: Services) -> Ingested:
    """Raises Unavailable if a source could not be reached, once the others are done."""
    journal.save(services.catalog, services.objects)
    report, failures = Ingested(), []
    try:
        take_upload_rows(services, report)
    except Outage as error:
        failures.append(str(error))
    told = len(report.reading.problems)
    for source in scheduled_sources(services.settings):
        try:
            _list_if_due(services, source, report)
        except (InputError, Unavailable) as error:
            failures.append(str(error))
    for problem in report.reading.problems[told:]:
        if problem not in failures:
            log.warning("%s", problem)
    for note in report.reading.notes:
        log.info("%s", note)
    if failures:
        raise Unavailable("\n".join(failures))
    with services.catalog.write() as db:
        counters.add(db, {"ingests": 1})
    return report


def ingest_announced(
    services: Services, buckets: Buckets, source: str, objects: Collection[str], *, backfill: bool
) -> Ingested:
    """Ingest some objects of a source, just as its full listing would."""
    report = Ingested()
    reader = FolderReader(source, SourceOptions(), report.reading, services.files, video_probe(services))
    Intake(services, report, backfill=backfill).take(source, reader.announced(Announced(buckets, source, objects)))
    for problem in report.reading.problems:
        log.warning("%s", problem)
    return report


def check_sources(services: Services) -> str:
    with services.catalog.read() as db:
        states, troubled = listings.by_source(db), uploads.troubled(db)
    now, said = services.catalog.now(), []
    for source in scheduled_sources(services.settings):
        if not services.files.reachable(source):
            raise Unavailable(f"{locations.shown(source)} does not exist. Check VIDANN_SOURCES, and its disk.")
        state = states.get(source)
        listed = f"was listed {now - state.listed_at:,.0f} s ago" if state and state.listed_at else "is not yet listed"
        heard = ", and has a listener" if state and _is_heard(state, now) else ""
        said.append(f"{locations.shown(source)} {listed}{heard}.")
    if troubled:
        said.append(f"{troubled:,} rows of the uploads table have a `problem`.")
    return " ".join(said) or "None is scheduled. Name them in VIDANN_SOURCES, or write to the uploads table."


def _list_if_due(services: Services, source: str, report: Ingested) -> None:
    settings, reading = services.settings, report.reading
    with services.catalog.read() as db:
        state = listings.by_source(db).get(source)
    now = services.catalog.now()
    manifest = services.files.stat(source) if manifest_format(source) else None
    stamp = manifest and f"{manifest.size} {manifest.stamp}"
    if state and state.listed_at and stamp == state.stamp and now - state.listed_at < _interval(state, now, settings):
        return
    passed, problems, waiting = reading.passed_over.total(), reading.problem_count, reading.waiting
    # A long listing is left to its run, so that the next can see to the uploads table and the other sources.
    with hold_lease(services.catalog, settings.lease_seconds) as lease:
        with services.catalog.write() as db:
            if not listings.take_turn(db, source, lease):
                return
        listed = ingest_source(services, source, SourceOptions(sidecar_seconds=settings.sidecar_seconds), report)
    if source in reading.unreachable:
        raise Unavailable(reading.unreachable[source])
    # A video that waits for its sidecar is covered only by a listener that was there to hear it come.
    listed_at = now - (settings.sidecar_seconds + 2 if reading.waiting > waiting else 0)
    size = listed + reading.passed_over.total() - passed
    with services.catalog.write() as db:
        listings.record(
            db, source, listed_at=listed_at, stamp=stamp, size=size, clean=reading.problem_count == problems
        )


def _interval(state: Record, now: float, settings: Settings) -> float:
    by_size = 0 if state.size <= SMALL else min(state.size / FILES_PER_SECOND, settings.listing_seconds)
    if state.stamp:
        return float("inf") if state.clean else max(by_size, RETRY_SECONDS)
    return settings.listing_seconds if _is_heard(state, now) and state.listening_since <= state.listed_at else by_size


def _is_heard(state: Record, now: float) -> bool:
    return state.listening_at is not None and now - state.listening_at < SILENCE_SECONDS
