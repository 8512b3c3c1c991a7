"""How many processes this machine, or this container, has room for."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from vidann.settings import Settings

MEMORY_PER_PROCESS = 1 << 30
"""A worker with its decoder and its encoder, on ordinary footage."""

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_processes(settings: Settings) -> int:
    return settings.processes or _room()


@cache
def _room() -> int:
    import loky
    import psutil

    memory = psutil.virtual_memory().total
    for limit in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # No such control group, or "max".
            memory = min(memory, int(Path(limit).read_text()))
    return max(1, min(int(loky.cpu_count()), memory // MEMORY_PER_PROCESS))
