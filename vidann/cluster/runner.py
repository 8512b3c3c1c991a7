"""The cluster side of the runner seam: tasks go to warm Celery workers, and are sent again if they are lost."""

import logging
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import uuid4

from celery import Celery
from kombu.exceptions import OperationalError
from redis import AuthenticationError, RedisError

from vidann.cluster import tickets
from vidann.cluster.broker import broker_errors, broker_failure, broker_name, connect
from vidann.core.errors import Unavailable, error_from
from vidann.pipeline.tasks import QUEUES, TASKS
from vidann.settings import Settings

log = logging.getLogger(__name__)

POLL_SECONDS = 0.02
REVIEW_SECONDS = 1.0
RESEND_SECONDS = 2.0
"""A task that has not started this long after its queue ran empty was lost."""
BUSY_RESEND_SECONDS = 60.0
"""In a queue that never empties, a lost message cannot be told from a waiting one. A second one does no harm."""
MAX_DEATHS = 3
"""A task that loses its worker this often is probably what kills it."""
QUIET_SECONDS = 5.0
"""A shorter wait, as for a worker that restarts, is not worth a message."""


@dataclass
class _Sent:
    task: str
    arguments: dict[str, Any]
    future: Future[Any] = field(default_factory=Future)
    sent_at: float | None = None
    running: bool = False
    deaths: int = 0

    @property
    def queue(self) -> str:
        return TASKS[self.task].queue

    def await_word(self) -> None:
        """A broker that comes back may have forgotten that the task runs. Its worker will say so again, if it lives."""
        if self.running:
            self.running, self.sent_at = False, time.monotonic()


class CeleryRunner:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._redis = connect(settings)
        self._waiting: dict[str, _Sent] = {}
        self._lock = threading.Lock()
        self._watching = False
        self._slots: dict[str, int] = {}
        self._slots_at = -REVIEW_SECONDS

    def slots(self, task: str) -> int:
        with suppress(RedisError):
            self._count_slots()
        # With no worker yet, one task is sent all the same, and waits for one.
        return max(self._slots.get(TASKS[task].queue, 0), 0 if task == "extract_live" else 1)

    def submit(self, task: str, **arguments: Any) -> Future[Any]:
        sent = _Sent(task, arguments)
        with self._lock:
            self._waiting[uuid4().hex] = sent
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._watch, daemon=True).start()
        return sent.future

    def check(self) -> str:
        with broker_errors(self._settings):
            slots = tickets.slots_by_queue(self._redis)
        if unserved := [queue for queue in QUEUES if queue not in slots and queue != "live"]:
            raise Unavailable(_no_worker(unserved))
        return f"Slots at {broker_name(self._settings)}: {', '.join(f'{q} {slots.get(q, 0)}' for q in QUEUES)}."

    def stop(self) -> None:
        with self._lock:
            abandoned, self._waiting = self._waiting, {}
        with suppress(RedisError):
            tickets.withdraw(self._redis, abandoned)

    @cached_property
    def _app(self) -> Celery:
        return tickets.celery_app(self._settings)

    def _count_slots(self) -> None:
        if time.monotonic() - self._slots_at >= REVIEW_SECONDS:
            self._slots, self._slots_at = tickets.slots_by_queue(self._redis), time.monotonic()

    def _watch(self) -> None:
        reviewed = well = time.monotonic()
        trouble, told = "", False
        while True:
            with self._lock:
                waiting = dict(self._waiting)
                if not waiting:
                    self._watching = False
                    return
            now = time.monotonic()
            try:
                self._poll(waiting)
                if now - reviewed >= REVIEW_SECONDS:
                    reviewed, trouble = now, self._review(waiting)
            except AuthenticationError as error:
                self._fail(waiting, broker_failure(self._settings, error))
            except (RedisError, OperationalError) as error:
                trouble = f"The broker {broker_name(self._settings)} does not answer ({error}). Check that Redis runs."
                time.sleep(REVIEW_SECONDS)
                for sent in waiting.values():
                    sent.await_word()
            except Exception as error:
                self._fail(waiting, error)
            if not trouble:
                well, told = now, False
            elif now - well > self._settings.patience_seconds:
                self._fail(waiting, Unavailable(f"{trouble} No work was lost."))
            elif now - well > QUIET_SECONDS and not told:
                log.warning("Waiting. %s", trouble)
                told = True
            time.sleep(POLL_SECONDS)

    def _poll(self, waiting: dict[str, _Sent]) -> None:
        for (ticket, sent), state in zip(waiting.items(), tickets.states(self._redis, waiting), strict=True):
            if state.outcome:
                tickets.withdraw(self._redis, [ticket])
                if "error" in state.outcome:
                    self._fail({ticket: sent}, error_from(state.outcome["error"]))
                elif self._settle(ticket):
                    sent.future.set_result(state.outcome["result"])
            elif sent.sent_at is None:
                self._send(ticket, sent)
            else:
                sent.deaths += sent.running and not state.running
                sent.running = state.running

    def _review(self, waiting: dict[str, _Sent]) -> str:
        """Send again what was lost. Returns what the tasks are waiting for in vain, if anything."""
        self._count_slots()
        unstarted = {ticket: sent for ticket, sent in waiting.items() if not (sent.running or sent.future.done())}
        tickets.want(self._redis, [ticket for ticket, sent in waiting.items() if not sent.future.done()])
        queued = {queue: self._redis.llen(tickets.queue_name(queue)) for queue in {s.queue for s in unstarted.values()}}
        for ticket, sent in unstarted.items():
            patience = BUSY_RESEND_SECONDS if queued[sent.queue] else RESEND_SECONDS
            if sent.deaths >= MAX_DEATHS:
                cause = f"`{sent.task}` lost its worker {sent.deaths} times. Check the workers' logs and their memory."
                self._fail({ticket: sent}, Unavailable(cause))
            elif time.monotonic() - (sent.sent_at or 0) > patience:
                self._send(ticket, sent)
        unserved = sorted(queued.keys() - self._slots.keys())
        return _no_worker(unserved) if unserved else ""

    def _send(self, ticket: str, sent: _Sent) -> None:
        tickets.want(self._redis, [ticket])
        self._app.send_task(
            f"vidann.{sent.task}", (ticket, sent.arguments), queue=tickets.queue_name(sent.queue), ignore_result=True
        )
        sent.sent_at = time.monotonic()

    def _settle(self, ticket: str) -> bool:
        with self._lock:
            return self._waiting.pop(ticket, None) is not None

    def _fail(self, failed: dict[str, _Sent], error: Exception) -> None:
        for ticket, sent in failed.items():
            if self._settle(ticket):
                sent.future.set_exception(error)


def _no_worker(queues: list[str]) -> str:
    return f"No worker serves the queue {' or '.join(queues)}. Start one with `python -m workers work`."
