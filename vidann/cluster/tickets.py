"""A task's state in Redis. Celery's message is only a nudge: it may be lost, late or delivered twice.

The sender keeps a ticket `wanted` while it waits, a worker keeps it `running`, and the `outcome` ends both. All expire.
"""

import json
import threading
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

from celery import Celery
from redis import Redis, RedisError

from vidann.cluster.broker import TIMEOUT_SECONDS, broker_url
from vidann.core.errors import error_to_json
from vidann.settings import Settings

WANTED_SECONDS = 20
RUNNING_SECONDS = 10
"""How long a dead or frozen worker goes unnoticed, unless leases are shorter."""
RENEW_SECONDS = 0.5
"""Soon enough that a task is not started a second time after Redis has restarted."""
OUTCOME_SECONDS = 600
WORKER_SECONDS = 10


class TicketState(NamedTuple):
    outcome: dict[str, Any] | None
    running: bool


def celery_app(settings: Settings) -> Celery:
    # Inside an Airflow task, the current app is Airflow's.
    app = Celery("vidann", set_as_current=False)
    app.conf.update(
        broker_read_url=broker_url(settings),
        broker_write_url=broker_url(settings),
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS},
        task_ignore_result=True,
        task_publish_retry=False,
        # Messages are acknowledged on receipt, so Celery repeats none, however long its task runs. The sender does.
        task_acks_late=False,
        # With these, a busy worker reserves no task that an idle one could run.
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=1,
        worker_hijack_root_logger=False,
        worker_enable_remote_control=False,
    )
    return app


def queue_name(queue: str) -> str:
    return f"vidann.{queue}"


def want(redis: Redis, tickets: Collection[str]) -> None:
    with redis.pipeline(transaction=False) as batch:
        for ticket in tickets:
            batch.set(_key("wanted", ticket), 1, ex=WANTED_SECONDS)
        batch.execute()


def withdraw(redis: Redis, tickets: Collection[str]) -> None:
    if tickets:
        redis.delete(*(_key(kind, ticket) for ticket in tickets for kind in ("wanted", "outcome")))


def states(redis: Redis, tickets: Collection[str]) -> list[TicketState]:
    values: Any = redis.mget([_key(kind, ticket) for ticket in tickets for kind in ("outcome", "running")])
    pairs = zip(values[::2], values[1::2], strict=True)
    return [TicketState(outcome and json.loads(outcome), running is not None) for outcome, running in pairs]


def honour(redis: Redis, ticket: str, seconds: float, task: Callable[[], Any]) -> None:
    """Run a task and leave its outcome, unless nobody waits for it or another worker has it."""
    running, milliseconds = _key("running", ticket), round(seconds * 1000)
    wanted, outcome = (redis.exists(_key(kind, ticket)) for kind in ("wanted", "outcome"))
    if not wanted or outcome or not redis.set(running, 1, px=milliseconds, nx=True):
        return
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(min(RENEW_SECONDS, seconds / 4)):
            with suppress(RedisError):
                redis.set(running, 1, px=milliseconds)

    threading.Thread(target=renew, daemon=True).start()
    try:
        result = {"result": task()}
    except Exception as error:
        result = {"error": error_to_json(error)}
    finally:
        finished.set()
    redis.set(_key("outcome", ticket), json.dumps(result), ex=OUTCOME_SECONDS)


def announce_worker(redis: Redis, name: str, queues: Collection[str], slots: int) -> None:
    redis.set(_key("worker", name), json.dumps(dict.fromkeys(queues, slots)), ex=WORKER_SECONDS)
    redis.sadd(_key("worker", ""), name)


def workers(redis: Redis) -> dict[str, dict[str, int]]:
    """The slots that each living worker offers to each queue."""
    names: Any = redis.smembers(_key("worker", ""))
    offers: dict[str, Any] = {name: redis.get(_key("worker", name)) for name in map(bytes.decode, names)}
    if gone := [name for name, offer in offers.items() if not offer]:
        redis.srem(_key("worker", ""), *gone)
    return {name: json.loads(offer) for name, offer in offers.items() if offer}


def slots_by_queue(redis: Redis) -> dict[str, int]:
    return dict(sum(map(Counter, workers(redis).values()), Counter[str]()))


def _key(kind: str, name: str) -> str:
    return f"vidann:{kind}:{name}"
