"""A node's side of its mailbox: it keeps the pulse, and answers requests on every core."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import inf
from typing import Any

import loky
import numpy as np
from redis import RedisError

from vidann.cluster import mailboxes
from vidann.cluster.broker import broker_errors, connect
from vidann.cluster.holding import HeldShards
from vidann.core.arrays import Arrays
from vidann.core.errors import Unavailable, error_to_json
from vidann.core.neighbours import LeaveOut
from vidann.index import Points, build_searcher
from vidann.settings import Settings

log = logging.getLogger("vidann")


def compile_kernels() -> None:
    """Search a tiny index, so that no real request waits for the compiler."""
    numbers = np.arange(4, dtype=np.int32)
    vectors, groups = np.eye(len(numbers), dtype=np.float32), numbers.astype(np.int64)
    searcher = build_searcher(Points(vectors, numbers, groups, np.zeros((len(numbers), 2), np.float32)))
    searcher.search(vectors, 1, LeaveOut(numbers, groups, numbers[:1]))


class Answerer:
    def __init__(self, name: str, settings: Settings, shards: HeldShards) -> None:
        self._name = name
        self._settings = settings
        self._shards = shards
        self._redis = connect(settings)
        self._pool = ThreadPoolExecutor(settings.processes or loky.cpu_count())
        self._mailbox = ""
        self._pulsed_at = -inf
        self._lost_one = threading.Event()
        self._stopping = threading.Event()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def reachable(self) -> bool:
        return time.monotonic() - self._pulsed_at < mailboxes.PULSE_SECONDS

    def stop(self) -> None:
        """Finish the requests that have begun. Ending the pulse has the others sent elsewhere."""
        self._stopping.set()
        self._listener.join()
        self._pool.shutdown(cancel_futures=True)
        with suppress(RedisError):
            mailboxes.end_pulse(self._redis, self._name)

    def _listen(self) -> None:
        while not self._stopping.is_set():
            try:
                with broker_errors(self._settings):
                    self._pulse()
                    if message := mailboxes.receive(self._redis, self._mailbox):
                        self._pool.submit(self._answer, *message)
            except Exception as error:
                log.warning("Cannot take requests: %s", error, exc_info=not isinstance(error, Unavailable))
                self._lost_one.set()
                self._stopping.wait(1)

    def _pulse(self) -> None:
        if time.monotonic() - self._pulsed_at < mailboxes.POLL_SECONDS:
            return
        if self._mailbox and not self._lost_one.is_set():
            before = mailboxes.pulse(self._redis, self._name, self._mailbox)
            if before not in (self._mailbox, None):
                log.warning("Another shard node is also named %s. Give each a name of its own.", self._name)
            if before != self._mailbox:  # Redis was emptied, or this process was frozen.
                self._lost_one.set()
        if not self._mailbox or self._lost_one.is_set():
            self._lost_one.clear()
            self._mailbox = mailboxes.new_mailbox()
            mailboxes.pulse(self._redis, self._name, self._mailbox)
        self._pulsed_at = time.monotonic()

    def _answer(self, header: dict[str, Any], request: Arrays) -> None:
        reply, answer = {"shard": header["shard"]}, {}
        try:
            if (shard := self._shards.get(header["snapshot"], header["shard"])) is not None:
                answer = dict(shard.answer(request))
        except Exception as error:
            log.exception("Cannot search shard %d of snapshot %s.", header["shard"], header["snapshot"])
            reply["error"] = error_to_json(error)
        try:
            mailboxes.send(self._redis, header["reply_to"], reply, answer, header["seconds"])
        except RedisError as error:
            log.warning("Cannot send an answer: %s", error)
            self._lost_one.set()
