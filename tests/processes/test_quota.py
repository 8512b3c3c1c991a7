import builtins
import os
import threading
from types import SimpleNamespace

import psutil
import pytest

from vidann.processes import quota, runner
from vidann.settings import Settings

CPU_LIMIT = "/sys/fs/cgroup/cpu.max"


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Sets the control group's limits, on a machine that seems to have 64 cores and 256 GiB."""
    real_open, real_exists = open, os.path.exists
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=256 << 30))
    monkeypatch.setattr(os.path, "exists", lambda path: path == CPU_LIMIT or real_exists(path))
    monkeypatch.setattr(
        builtins, "open", lambda p, *a, **k: real_open(tmp_path / "cpu" if p == CPU_LIMIT else p, *a, **k)
    )
    monkeypatch.setattr(quota, "_CGROUP_LIMITS", [tmp_path / "memory"])
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)

    def limit(cpu, memory):
        (tmp_path / "cpu").write_text(f"{cpu} 100000\n")
        (tmp_path / "memory").write_text(f"{memory}\n")
        quota._room.cache_clear()

    yield limit
    quota._room.cache_clear()


@pytest.mark.parametrize(
    ("cpu", "memory", "processes"),
    [("max", "max", 64), (300_000, "max", 3), (50_000, "max", 1), (800_000, 5 << 30, 5), ("max", 512 << 20, 1)],
)
def test_the_number_of_processes_follows_the_quota(container, cpu, memory, processes):
    container(cpu, memory)
    assert quota.usable_processes(Settings()) == processes
    assert quota.usable_processes(Settings(processes=7)) == 7


def test_the_runner_starts_as_many_workers_as_that_and_no_more(container, monkeypatch):
    container(300_000, "max")
    workers, three_at_once = [], threading.Barrier(3, timeout=60)

    def start(_):
        workers.append(SimpleNamespace(run=lambda *_: three_at_once.wait(), close=lambda: None))
        return workers[-1]

    monkeypatch.setattr(runner, "_Worker", start)
    local = runner.LocalRunner(Settings())
    for task in [local.submit("extract") for _ in range(12)]:
        task.result()
    local.stop()
    assert len(workers) == 3
