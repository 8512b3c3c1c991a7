"""vidann's own Celery app. Each process keeps its connections, its decoder and its models warm between tasks."""

import logging
import os
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from celery import Celery, signals
from redis import Redis, RedisError

from vidann.cluster import tickets
from vidann.cluster.broker import broker_errors, connect
from vidann.pipeline.services import Services
from vidann.pipeline.tasks import TASKS, run_task
from vidann.processes.child import ONE_THREAD
from vidann.processes.quota import usable_processes
from vidann.seams import open_services
from vidann.settings import Settings

log = logging.getLogger("vidann.worker")

ANNOUNCE_SECONDS = 2


# Both are first called in a task, so that no connection or thread pool is made before the fork.
@cache
def _services() -> Services:
    return open_services(Settings.load())


@cache
def _redis() -> Redis:
    return connect(Settings.load())


def _run(task: str, arguments: dict[str, Any]) -> Any:
    started = time.monotonic()
    try:
        result = run_task(_services(), task, arguments)
    except Exception as error:
        log.error("%s failed: %s", task, error, extra={"task": task})
        raise
    counts = {
        name: result[name]
        for name in ("videos", "set_aside", "postponed")
        if isinstance(result, dict) and result.get(name)
    }
    log.info("%s done", task, extra={"task": task, "seconds": round(time.monotonic() - started, 3), **counts})
    return result


def make_app(settings: Settings) -> Celery:
    app = tickets.celery_app(settings)
    seconds = min(tickets.RUNNING_SECONDS, settings.lease_seconds)

    def register(task: str) -> None:
        def run(ticket: str, arguments: dict[str, Any]) -> None:
            tickets.honour(_redis(), ticket, seconds, lambda: _run(task, arguments))

        app.task(run, name=f"vidann.{task}", shared=False)

    for task in TASKS:
        register(task)
    return app


def alive() -> bool:
    settings = Settings.load()
    with broker_errors(settings):
        return any(name.endswith(f"@{socket.gethostname()}") for name in tickets.workers(connect(settings)))


def main(queues: Sequence[str]) -> None:
    settings = Settings.load()
    os.environ.update(ONE_THREAD)
    name, slots = f"{os.getpid()}@{socket.gethostname()}", usable_processes(settings)
    redis = connect(settings)

    def announce() -> None:
        while True:
            with suppress(RedisError):
                tickets.announce_worker(redis, name, queues, slots)
            time.sleep(ANNOUNCE_SECONDS)

    signals.worker_ready.connect(lambda **_: threading.Thread(target=announce, daemon=True).start(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Celery then leaves the logging as it is.
    log.info("Serving %s with %d processes.", ", ".join(queues), slots)
    options = {"queues": ",".join(map(tickets.queue_name, queues)), "concurrency": slots, "hostname": name}
    flags = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    make_app(settings).start(["--quiet", "worker", *flags, *(f"--{key}={value}" for key, value in options.items())])
