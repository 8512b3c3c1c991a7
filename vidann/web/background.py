"""What the server does between requests. Each job has a thread, so that an undo waits for no upload or rebuild."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from math import inf
from typing import Any

from vidann.core.errors import VidannError
from vidann.library import Library
from vidann.pipeline.live_work import hurry_annotation, hurry_extraction
from vidann.pipeline.services import Services
from vidann.storage import snapshots

log = logging.getLogger(__name__)

LOOK_SECONDS = 5
"""How soon the work of another process, or a new snapshot, is noticed."""
AFTER_FAILURE_SECONDS = 30
INGEST_SECONDS, COLLECT_SECONDS = 30, 3600
"""As the DAGs have them."""
COPIES_SECONDS = 60
"""Unless something was just extracted. Seeing that no video is new takes a pass over the library."""
COPIES_AT_ONCE = 2_000
"""Then the other steps have their turn. An archive's first comparison takes hours."""
REBUILD_REST = 10
"""Every few decisions make a small library's rebuild due. It rests this many times as long as the last one took."""
IDLE_SECONDS = 120
"""Then the upkeep's workers end, and give back their memory."""
STOP_SECONDS = 10
_GLANCE_SECONDS = 0.1


class _Stopping(BaseException):
    """Ends a step as Ctrl-C would."""


class Background:
    def __init__(self, library: Library, *, work: bool) -> None:
        """Without `work`, it only keeps the models warm, and evaluates when asked to."""
        self._library = library
        self._stopping = threading.Event()
        # A step that fails stops its runner's other tasks, so the upkeep and the evaluation share theirs with nobody.
        self._own = [Library(progress=self._check, **library.settings.export()) for _ in range(3)]
        self._live, self._bulk, self._evaluated = self._own
        self.evaluating = False
        self.evaluation_problem: str | None = None
        self._warmed: set[str | None] = set()
        self._not_before: dict[str, float] = {}
        self._worked_at = -inf
        self._uncompared = threading.Event()
        jobs = [self._warm, self._evaluate]
        if work:
            jobs += [self._extract_live, self._annotate_live, *([] if library.settings.broker_url else [self._upkeep])]
        self._alarms = {job: threading.Event() for job in jobs}

    @contextmanager
    def running(self) -> Iterator[None]:
        threads = [threading.Thread(target=self._repeat, args=(job,), daemon=True) for job in self._alarms]
        with self._live, self._bulk, self._evaluated:
            runners = [library.services.runner for library in self._own]
            for thread in threads:
                thread.start()
            try:
                yield
            finally:
                self._stopping.set()
                self._wake(*self._alarms)
                deadline = time.monotonic() + STOP_SECONDS
                while (alive := [thread for thread in threads if thread.is_alive()]) and time.monotonic() < deadline:
                    for runner in runners:
                        runner.stop()
                    alive[0].join(_GLANCE_SECONDS)

    def wake(self) -> None:
        """A request has queued work."""
        self._wake(self._extract_live, self._annotate_live)

    def evaluate(self) -> None:
        """Unless one is running."""
        self.evaluating, self.evaluation_problem = True, None
        self._wake(self._evaluate)

    def _wake(self, *jobs: Callable[[], None]) -> None:
        for job in self._alarms.keys() & jobs:
            self._alarms[job].set()

    def _check(self, *_: object) -> None:
        if self._stopping.is_set():
            raise _Stopping

    def _repeat(self, job: Callable[[], None]) -> None:
        with suppress(_Stopping):
            while True:
                self._alarms[job].clear()
                self._attempt(job.__name__.strip("_"), job)
                self._check()
                self._alarms[job].wait(LOOK_SECONDS)

    def _attempt(self, name: str, step: Callable[[], object], every: float = 0) -> None:
        """A step that fails is logged and rests, and holds up no other."""
        self._check()
        if time.monotonic() < self._not_before.get(name, -inf):
            return
        try:
            step()
        except Exception as error:
            self._check()
            every, explained = AFTER_FAILURE_SECONDS, isinstance(error, VidannError)
            log.error("`%s` failed, and is tried again in %g s: %s", name, every, error, exc_info=not explained)
        self._not_before[name] = time.monotonic() + every

    def _warm(self) -> None:
        from vidann import search

        with self._library.services.catalog.read() as db:
            live = snapshots.live(db)
        if self._warmed != (wanted := {live.id if live else None}):
            if live:
                self._attempt("warm the tagger", lambda: self._library.suggest_now(title="a first request"))
            search.warm(self._library.services)
            self._warmed = wanted

    def _evaluate(self) -> None:
        if not self.evaluating:
            return
        try:
            self._evaluated.evaluate()
        except VidannError as error:
            self.evaluation_problem = str(error)
        except Exception:
            self._check()
            log.exception("The evaluation failed.")
            self.evaluation_problem = "The evaluation failed. The server's log has the cause."
        finally:
            self.evaluating = False
            self._evaluated.services.runner.stop()

    def _extract_live(self) -> None:
        while self._finish(hurry_extraction):
            self._uncompared.set()
            self._wake(self._annotate_live, self._upkeep)

    def _annotate_live(self) -> None:
        while self._finish(hurry_annotation):
            pass

    def _finish(self, start: Callable[[Services], Future[Any] | None]) -> bool:
        """Whether there was a task, and it got anything done."""
        self._check()
        task = start(self._live.services)
        while task and not wait([task], _GLANCE_SECONDS).done:
            self._check()
        return bool(task and task.result()["handled"])

    def _upkeep(self) -> None:
        """What the DAGs do on a cluster."""
        library = self._bulk
        self._attempt("ingest", library.ingest_scheduled, INGEST_SECONDS)
        if library.pending().extract:
            self._attempt("extract", lambda: library.extract(keyframes=False))
            self._uncompared.set()
            self._worked_at = time.monotonic()
        self._attempt("rebuild", self._rebuild)
        if library.pending().annotate:
            self._attempt("annotate", lambda: library.annotate(refresh=library.settings.refresh_budget))
            self._worked_at = time.monotonic()
        self._attempt("extract keyframes", library.finish_keyframes)
        if self._uncompared.is_set():
            self._uncompared.clear()
            self._not_before.pop("find copies", None)
        self._attempt("find copies", self._find_copies, COPIES_SECONDS)
        self._attempt("collect", library.collect, COLLECT_SECONDS)
        if time.monotonic() - self._worked_at > IDLE_SECONDS:
            library.services.runner.stop()

    def _find_copies(self) -> None:
        if self._bulk.find_copies(COPIES_AT_ONCE) >= COPIES_AT_ONCE:
            self._worked_at = time.monotonic()
            self._uncompared.set()
            self._wake(self._upkeep)

    def _rebuild(self) -> None:
        began = time.monotonic()
        if began < self._not_before.get("rest", -inf) and not self._bulk.pending().first_rebuild:
            return
        if (rebuilt := self._bulk.rebuild(only_if_due=True)).snapshot:
            log.info("%s", rebuilt.message)
            self._not_before["rest"] = time.monotonic() + REBUILD_REST * (time.monotonic() - began)
            self._wake(self._warm)
