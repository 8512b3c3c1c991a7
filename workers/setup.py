"""`python -m workers setup` and `wait`: making the library's places, and waiting until they answer."""

import logging

from vidann import Library
from vidann.cluster.broker import broker_errors, connect
from vidann.pipeline.ingest.scheduled import scheduled_sources
from vidann.sources import locations
from vidann.storage import ownership
from vidann.storage.s3_store import S3Store
from workers.waiting import patiently

log = logging.getLogger("vidann.workers")


def prepare(source_buckets: bool) -> None:
    with Library() as library:
        settings = library.settings
        patiently(lambda: library.services.objects.prepare())
        patiently(lambda: ownership.require(library.services.catalog, library.services.objects))
        for source in scheduled_sources(settings) if source_buckets else []:
            if locations.scheme(source) == "s3":
                patiently(S3Store(source, settings.sources_access(), settings.home / "cache").create_bucket)
        log.info("%s and %s are ready.", library.services.catalog.name, library.services.objects.name)


def wait() -> None:
    with Library() as library:

        def reach() -> None:
            with broker_errors(library.settings), connect(library.settings) as redis:
                redis.ping()
            next(library.services.objects.list("snapshots/"), None)

        patiently(reach)
