"""The parent's side of a child process that answers named calls.

`multiprocessing` would not do: it cannot start from a Celery or Airflow task, it runs the user's script again, and its
children outlive a killed parent.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, LifoQueue, SimpleQueue
from typing import IO, Any, Generic, Protocol, TypeVar, cast

from vidann.core.errors import error_from
from vidann.processes.channel import Message, receive, send

TICK_SECONDS = 0.25
_DYING_SECONDS = 2

# The parent decides what Ctrl-C stops. Work is spread over processes, so each keeps to one thread.
_START = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from vidann.processes.garbage import collect_seldom; collect_seldom(); from {} import main; main()"
)
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class ChildDied(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"signal {-status}" if status < 0 else f"exit status {status}")
        self.status = status


def end(process: "subprocess.Popen[bytes]") -> None:
    """A process that waits on a dead mount may outlive even a kill, and is then left to the system."""
    process.kill()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_DYING_SECONDS)


class Child:
    def __init__(self, module: str, defaults: dict[str, str] | None = None) -> None:
        """`defaults` are for variables that the user has not set."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START.format(module)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**(defaults or {}), **os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self.pid = self._process.pid
        self._closed = False
        self.pulse: dict[str, Any] = {}
        """What the child last said of its progress."""
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers: SimpleQueue[Message | None] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._closed and self._process.poll() is None

    def call(self, name: str, arguments: dict[str, Any], on_tick: Callable[[], None] = lambda: None) -> Message:
        """Anything that interrupts the wait, `on_tick` included, ends the child."""
        try:
            with suppress(OSError, ValueError):  # A dead child shows itself below.
                send(self._requests, Message({"name": name, "arguments": arguments}))
            while True:
                try:
                    answer = self._answers.get(timeout=TICK_SECONDS)
                    break
                except Empty:
                    on_tick()
            if answer is None:
                raise ChildDied(self._process.wait())
        except BaseException:
            self.close()
            raise
        if "error" in answer.body:
            raise error_from(answer.body["error"])
        return answer

    def close(self) -> None:
        self._closed = True
        end(self._process)
        with suppress(OSError):
            self._requests.close()

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stdout) as pipe:
            while message := receive(pipe):
                if "pulse" in message.body:
                    self.pulse = message.body["pulse"]
                else:
                    self._answers.put(message)
        self._answers.put(None)


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=_Closable)


class Pool(Generic[T]):
    """Lends each thread its own process, preferring the one used last, which is warm."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._all: list[T] = []
        self._idle: LifoQueue[T] = LifoQueue()

    @contextmanager
    def borrow(self) -> Iterator[T]:
        try:
            member = self._idle.get_nowait()
        except Empty:
            member = self._make()
            self._all.append(member)
        try:
            yield member
        finally:
            self._idle.put(member)

    def close(self) -> None:
        for member in self._all:
            member.close()
