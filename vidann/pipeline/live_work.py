"""Starting live work at once, without taking on the backlog behind it as a whole step would."""

from concurrent.futures import Future
from typing import Any

from vidann.pipeline.services import Services
from vidann.storage import snapshots, work
from vidann.storage.encoders import encoders_in_use


def hurry_extraction(services: Services) -> Future[Any] | None:
    """One task for live uploads, or None if none waits."""
    since, runner = services.catalog.now() - work.RETRY_SECONDS, services.runner
    with services.catalog.read() as db:
        if not work.waiting(db, encoders_in_use(db), since, 1, live_only=True):
            return None
    task = "extract_live" if runner.slots("extract_live") else "extract"
    return runner.submit(task, since=since, sharers=runner.slots("extract"), live_only=True)


def hurry_annotation(services: Services) -> Future[Any] | None:
    """One task, which takes the most urgent videos first, or None if no live one waits."""
    since = services.catalog.now() - work.RETRY_SECONDS
    with services.catalog.read() as db:
        if not snapshots.live(db) or not work.waiting(db, [work.ANNOTATE], since, 1, live_only=True):
            return None
    return services.runner.submit("annotate", since=since, sharers=1)
