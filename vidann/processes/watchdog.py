"""Notices a decoder that has stalled or swollen, and a disk that no longer answers."""

import subprocess
import sys
from contextlib import suppress

import psutil

from vidann.processes.child import TICK_SECONDS, Child, end

_PROBE_SECONDS = 2
"""For the first byte of a file. A disk that is only asleep misses it, and its file waits for the next run."""


class ReadStalled(Exception):
    pass


class Hung(Exception):
    pass


class Swollen(Exception):
    pass


class Watchdog:
    """For one call to a decoder, with a `check` at every tick."""

    def __init__(self, child: Child, stall_seconds: float, memory_mb: int) -> None:
        self._child, self._stall_seconds, self._memory_mb = child, stall_seconds, memory_mb
        self._steps: int | None = None
        self._idle = 0.0

    def check(self) -> None:
        pulse = self._child.pulse
        # Ticks are counted rather than the clock read, so that a laptop's sleep is no stall.
        self._idle = self._idle + TICK_SECONDS if pulse.get("steps") == self._steps else 0.0
        self._steps = pulse.get("steps")
        if self._idle > self._stall_seconds:
            raise ReadStalled if pulse.get("reading") else Hung
        with suppress(psutil.Error):
            if psutil.Process(self._child.pid).memory_info().rss > self._memory_mb << 20:
                raise Swollen


def answers(path: str) -> bool:
    """Whether reading a file ends soon, well or badly. A stuck thread could not be ended, so a process tries it."""
    command = [sys.executable, "-ISc", "import sys; open(sys.argv[1], 'rb').read(1)", path]
    probe = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        probe.wait(_PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        end(probe)
        return False
    return True
