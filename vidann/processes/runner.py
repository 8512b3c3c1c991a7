"""The embedded side of the runner seam: tasks run in warm worker processes on this machine."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from vidann.core.errors import Unavailable
from vidann.processes.child import Child, ChildDied, Pool
from vidann.processes.quota import usable_processes
from vidann.settings import Settings


class LocalRunner:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._started: tuple[ThreadPoolExecutor, Pool[_Worker]] | None = None

    def slots(self, task: str) -> int:
        return 0 if task == "extract_live" else usable_processes(self._settings)

    def submit(self, task: str, **arguments: Any) -> Future[Any]:
        if not self._started:
            self._started = ThreadPoolExecutor(self.slots(task)), Pool(lambda: _Worker(self._settings))
        threads, workers = self._started

        def run() -> Any:
            with workers.borrow() as worker:
                return worker.run(task, arguments)

        return threads.submit(run)

    def check(self) -> str:
        return f"Up to {self.slots('')} processes on this machine."

    def stop(self) -> None:
        started, self._started = self._started, None  # A stopping server calls this beside the step's own thread.
        if started:
            threads, workers = started
            threads.shutdown(wait=False, cancel_futures=True)
            workers.close()


class _Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._child = Child("vidann.worker")

    def run(self, task: str, arguments: dict[str, Any]) -> Any:
        if not self._child.alive:
            self._child = Child("vidann.worker")
        try:
            return self._child.call(task, {"settings": self._settings.export(), "arguments": arguments}).body["result"]
        except ChildDied as death:
            raise Unavailable(
                f"A worker ended during `{task}` ({death}). Finished work is kept: run the command again, "
                "with a lower VIDANN_PROCESSES if memory ran out."
            ) from death

    def close(self) -> None:
        self._child.close()
