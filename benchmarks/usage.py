"""What a stretch of work costs this process and all that it started."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

SAMPLE_SECONDS = 0.5


def cpu_seconds() -> float:
    """A process that has ended is counted among its parent's children."""
    total = 0.0
    for process in _family():
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def measured() -> Iterator[dict[str, float]]:
    """Yields the figures, which are filled in at the end. Mapped files are not memory: the system can drop them."""
    figures, ended = {"peak_mb": 0.0}, threading.Event()

    def watch() -> None:
        while True:
            figures["peak_mb"] = max(figures["peak_mb"], round(sum(map(_own_bytes, _family())) / 1e6))
            if ended.wait(SAMPLE_SECONDS):
                return

    watcher = threading.Thread(target=watch)
    began, cpu = time.perf_counter(), cpu_seconds()
    watcher.start()
    try:
        yield figures
    finally:
        ended.set()
        watcher.join()
        figures |= {"seconds": round(time.perf_counter() - began, 1), "cpu_seconds": round(cpu_seconds() - cpu, 1)}


def _family() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def _own_bytes(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        memory = process.memory_info()
        return int(memory.rss - memory.shared)
    return 0
