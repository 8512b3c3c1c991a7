"""The two ways in which a step keeps the runner busy."""

import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, as_completed, wait
from contextlib import contextmanager
from typing import Any

from vidann.pipeline.services import Services
from vidann.storage import work
from vidann.storage.leases import expire_leases

POLL_SECONDS = 0.5


def run_all(services: Services, what: str, task: str, each: Sequence[dict[str, Any]], **shared: Any) -> list[Any]:
    """Run a task once for each set of arguments, and return the results in that order."""
    with _stopping_on_error(services):
        futures = [services.runner.submit(task, **arguments, **shared) for arguments in each]
        services.progress(what, 0, len(futures) if len(futures) > 1 else None)
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            services.progress(what, done, len(futures))
    return [future.result() for future in futures]


def run_one(services: Services, what: str, task: str, **arguments: Any) -> Any:
    return run_all(services, what, task, [arguments])[0]


def drain(services: Services, what: str, task: str, steps: Collection[str], per_task: int = 1) -> list[dict[str, Any]]:
    """Run a task that claims its own work until none is left, here or in the hands of another run.

    A task is told when this run began, and how many tasks share the backlog. Its result counts what it `handled`.
    """
    catalog, runner = services.catalog, services.runner
    since = catalog.now()
    results: list[dict[str, Any]] = []
    running: set[Future[Any]] = set()
    handled = total = 0
    with _stopping_on_error(services):
        while True:
            expire_leases(catalog)
            slots = runner.slots(task)
            with catalog.read() as db:
                waiting = work.waiting(db, steps, since, at_most=slots * per_task)
                if not (waiting or running or work.in_flight(db, steps)):
                    break
                if waiting and handled >= total:
                    total = handled + work.waiting(db, steps, since)
            services.progress(what, handled, max(handled, total))
            wanted = min(slots, -(-waiting // per_task))
            running |= {runner.submit(task, since=since, sharers=wanted) for _ in range(wanted - len(running))}
            if not running:
                time.sleep(POLL_SECONDS)
            finished, running = wait(running, POLL_SECONDS, FIRST_COMPLETED)
            for future in finished:
                results.append(future.result())
                handled += results[-1]["handled"]
    if handled:
        services.progress(what, handled, handled)
    return results


@contextmanager
def _stopping_on_error(services: Services) -> Iterator[None]:
    try:
        yield
    except BaseException:
        services.runner.stop()
        raise
