"""The two ways in which a step keeps the runner busy."""

import logging
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, as_completed, wait
from contextlib import contextmanager
from typing import Any

from vidann.pipeline.services import Services
from vidann.storage import work
from vidann.storage.leases import expire_leases

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
LOG_SECONDS = 30


def run_all(services: Services, what: str, task: str, each: Sequence[dict[str, Any]], **shared: Any) -> list[Any]:
    """Run a task once for each set of arguments, and return the results in that order."""
    started = time.monotonic()
    with _stopping_on_error(services):
        futures = [services.runner.submit(task, **arguments, **shared) for arguments in each]
        services.progress(what, 0, len(futures) if len(futures) > 1 else None)
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            services.progress(what, done, len(futures))
    log.info("%s: %d of its tasks done in %.1f s.", what, len(futures), time.monotonic() - started)
    return [future.result() for future in futures]


def run_one(services: Services, what: str, task: str, **arguments: Any) -> Any:
    return run_all(services, what, task, [arguments])[0]


def drain(
    services: Services,
    what: str,
    task: str,
    steps: Collection[str],
    per_task: int = 1,
    live_task: str | None = None,
    **shared: Any,
) -> Iterator[dict[str, Any]]:
    """Run a task that claims its own work until none is left, here or in the hands of another run. Yields its results.

    A task is told when this run began, and how many tasks share the backlog. Its result counts what it `handled`.
    `live_task` runs beside it for live uploads alone, so that they never wait for a long video of a backfill.
    """
    catalog, runner = services.catalog, services.runner
    began = since = catalog.now()
    live_steps = [step for step in steps if not step.startswith(work.KEYFRAMES)]
    running: dict[Future[Any], str] = {}
    handled = total = 0
    logged = postponed_at = started = time.monotonic()
    with _stopping_on_error(services):
        while True:
            expire_leases(catalog)
            # Retries wait for a lull. Going through a dead mount's files takes so long that they would never end.
            if time.monotonic() - postponed_at > work.RETRY_SECONDS:
                since = began + time.monotonic() - started - work.RETRY_SECONDS
            slots = runner.slots(task)
            with catalog.read() as db:
                waiting, holders = work.waiting(db, steps, since, slots * per_task), work.holders(db, steps)
                if waiting and handled >= total:
                    total = handled + work.remaining(db, steps)
                live = work.waiting(db, live_steps, since, 1, live_only=True) if live_task else 0
            if not (waiting or holders or running):
                break
            services.progress(what, handled, max(handled, total))
            busy = Counter(running.values())
            yet_to_claim = max(0, busy[task] - holders)
            more = min(slots - busy[task], -(-waiting // per_task) - yet_to_claim)
            for _ in range(more):
                running[runner.submit(task, since=since, sharers=busy[task] + more, **shared)] = task
            if live and live_task and more <= 0 and busy[live_task] < runner.slots(live_task):
                running[runner.submit(live_task, since=since, sharers=slots, live_only=True)] = live_task
            if not running:
                time.sleep(POLL_SECONDS)
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                del running[future]
                handled += future.result()["handled"]
                if future.result().get("postponed"):
                    postponed_at = time.monotonic()
                yield future.result()
            if time.monotonic() - logged > LOG_SECONDS:
                logged = time.monotonic()
                log.info("%s: %d of %d, %.1f a second.", what, handled, total, handled / (logged - started))
    if handled:
        services.progress(what, handled, handled)
    seconds = time.monotonic() - started
    log.info("%s finished: %d in %.1f s, %.1f a second.", what, handled, seconds, handled / max(seconds, 0.001))


@contextmanager
def _stopping_on_error(services: Services) -> Iterator[None]:
    try:
        yield
    except BaseException:
        services.runner.stop()
        raise
