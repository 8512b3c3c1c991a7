"""Ingest: reads each source, or recalls its last reading, and hands its uploads to an intake."""

from collections.abc import Sequence
from itertools import islice

from vidann.pipeline.ingest.intake import Intake
from vidann.pipeline.ingest.listing import uploads_in
from vidann.pipeline.ingest.object_memory import StoredMemory
from vidann.pipeline.ingest.report import Ingested
from vidann.pipeline.ingest.source_memory import Recollection
from vidann.pipeline.services import Services
from vidann.sources import Files, SourceOptions, locations, source_address
from vidann.storage import identities, videos
from vidann.storage.catalog import PAGE


def ingest(
    services: Services,
    sources: Sequence[str],
    options: SourceOptions,
    *,
    limit: int | None = None,
    dry_run: bool = False,
    backfill: bool = False,
) -> Ingested:
    report = Ingested()
    for source in sources:
        listed = ingest_source(services, source, options, report, limit=limit, dry_run=dry_run, backfill=backfill)
        limit = None if limit is None else limit - listed
    return report


def ingest_source(
    services: Services,
    source: str,
    options: SourceOptions,
    report: Ingested,
    *,
    limit: int | None = None,
    dry_run: bool = False,
    backfill: bool = False,
) -> int:
    """Adds to a report that may hold earlier sources. Returns how many uploads this one listed."""
    address, own = source_address(source), Ingested()
    narrowed = limit is not None or bool(options.include or options.exclude)
    remembers = limit is None and not dry_run
    intake = Intake(services, own, dry_run=dry_run, backfill=backfill, earlier=report)
    past = Recollection(services, address, options) if remembers else None

    def read(files: Files) -> None:
        intake.begin_listing(address, files)
        in_bucket = remembers and locations.scheme(address)
        memory = StoredMemory(services.catalog, address, intake.count_recalled) if in_bucket else None
        uploads = islice(uploads_in(services, source, options, own.reading, memory, files), limit)
        intake.take(address, uploads, narrowed=narrowed, witness=memory.witness if memory else None)
        if memory:
            memory.save()
            if not narrowed and address not in own.reading.unreachable:
                memory.forget_unused()

    try:
        if past and (recalled := past.recall()):
            own.add(recalled[0])
            intake.listed = recalled[1]
            intake.take(address, iter(()))  # What the reading marked private is hidden again.
        else:
            read(past.begin() if past else services.files)
            if past and intake.settled:
                past.keep(own, intake.listed, intake.kept_out, intake.hidden)
        if not narrowed and address not in own.reading.incomplete:
            _count_vanished(services, address, own, report)
    finally:
        report.add(own)
    return intake.listed


def _count_vanished(services: Services, source: str, own: Ingested, earlier: Ingested) -> None:
    last = 0
    while True:
        with services.catalog.read() as db:
            keys = videos.from_source(db, source, last, 20 * PAGE)
            unmet = identities.find(db, "key", earlier.keys.lacking(own.keys.lacking(keys)))
        if not keys:
            return
        last = keys[-1]
        for video in unmet.values():
            if not video.file or video.file.location not in own.reading.held_back:
                own.count_vanished(video.id)
