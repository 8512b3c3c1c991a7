"""`kill -9` of `vidann run`, again and again on one library, while its folder grows and reviewers decide."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, pairwise
from pathlib import Path
from random import Random
from threading import Thread
from typing import Any

import psutil

from stack.chaos import checks
from stack.chaos.workload import Decision, Workload
from stack.host import ROOT, StackError
from stack.servers import alive, wait_until
from stack.services import inherited, variables
from vidann import Library
from vidann.core.errors import InputError

SETTINGS: dict[str, Any] = {"encoder": "jec", "processes": 2, "shards": 2}
STAGES = {
    "start and ingest": ("Ingested",),
    "extract": ("Extracted",),
    "rebuild": ("Published", "Built", "No rebuild", "There is nothing"),
    "annotate": ("Annotated", "There is no snapshot"),
    "collect and find copies": (),
}
"""How the line starts with which `vidann run` ends each stage."""
ORPHAN_SECONDS = 10
GLANCE_SECONDS = 0.005


class Run:
    """One `vidann` command, in a process group of its own."""

    def __init__(self, folder: Path, *arguments: object, **settings: Any) -> None:
        own = variables(SETTINGS | settings | {"home": folder / "home"}) | {"TMPDIR": str(folder / "tmp")}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "vidann", *map(str, arguments)],
            env=inherited() | own,
            cwd=ROOT,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.said: list[str] = []
        self.began = [time.monotonic()]
        """When each stage did, so far."""
        self._listener = Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def stage(self) -> str:
        return list(STAGES)[len(self.began) - 1]

    def reach(self, stage: str, delay: float) -> bool:
        """Wait until that long after the stage began. False if the command ended first."""
        place = list(STAGES).index(stage)
        while self.process.poll() is None:
            if len(self.began) > place and time.monotonic() >= self.began[place] + delay:
                return True
            time.sleep(GLANCE_SECONDS)
        return False

    def faults(self) -> Iterator[str]:
        """Once it has ended."""
        self.process.wait()
        try:
            wait_until(lambda: not self._group(), "", ORPHAN_SECONDS)
        except StackError:
            yield f"Processes outlived a run that ended in `{self.stage}`: {self._group()}"
            os.killpg(self.process.pid, signal.SIGKILL)
        self._listener.join()
        # A broken clip is an error too. That only those are is checked at the end.
        if any(line.startswith(("error:", "Traceback")) and "clip-" not in line for line in self.said):
            yield f"A run failed: {''.join(self.said)}"

    def _group(self) -> list[int]:
        members = []
        for process in psutil.process_iter():
            with suppress(ProcessLookupError):
                if os.getpgid(process.pid) == self.process.pid and alive(process):
                    members.append(process.pid)
        return members

    def _listen(self) -> None:
        for line in self.process.stderr or []:
            self.said.append(line)
            if line.startswith(STAGES[self.stage]):
                self.began.append(time.monotonic())


def run(folder: Path, workload: Workload, random: Random) -> tuple[dict[str, Counter[str]], list[str]]:
    videos, home = folder / "videos", folder / "home"
    for made in (videos, folder / "tmp"):
        made.mkdir()
    stages, targets = Counter[str](), Counter[str]()
    faults: list[str] = []
    follower, undecided = checks.Follower(), deque[Decision]()
    durations = {stage: [0.5] for stage in STAGES}
    for aim, (uploads, decisions) in zip(cycle(STAGES), workload.rounds, strict=False):
        for upload in uploads:
            upload.copy_to(videos)
        undecided += decisions
        while True:
            command = Run(folder, "run", videos)
            if command.reach(aim, random.uniform(0, random.choice(durations[aim]))):
                whole = random.random() < 0.5
                (os.killpg if whole else os.kill)(command.process.pid, signal.SIGKILL)
            faults += command.faults()
            for stage, (start, end) in zip(STAGES, pairwise(command.began), strict=False):
                durations[stage].append(end - start)
            if command.process.returncode == -signal.SIGKILL:
                break
            if command.stage != list(STAGES)[-1]:
                raise StackError(f"A run stopped by itself: {''.join(command.said)}")
        stages[command.stage] += 1
        targets["its whole group" if whole else "the parent alone"] += 1
        print(f"{stages.total():3} {command.stage}", flush=True)
        # Not always, or it would never be `vidann run` that opens the library first after a kill.
        if len(command.began) > 1 and random.random() < 0.5:
            _review(home, undecided, follower)

    faults += Run(folder, "run", videos).faults()
    _review(home, undecided, follower)
    with Library(home, **SETTINGS) as library:
        faults += checks.losses(library, workload, follower)
        before = library.status().snapshot
        # Collection spares young files, so these two are told that the usual hours have passed.
        faults += Run(folder, "rebuild", grace_seconds=0).faults()
        faults += Run(folder, "run", videos, grace_seconds=0).faults()
        faults += checks.after_last_rebuild(library, workload, follower, before, SETTINGS)
    faults += (f"{path} was left behind." for path in strays(folder))
    return {"Kills by stage": stages, "Kills by target": targets}, faults


def _review(home: Path, undecided: deque[Decision], follower: checks.Follower) -> None:
    """Decide in order, as far as the videos have been ingested."""
    with Library(home, **SETTINGS) as library:
        with suppress(InputError):
            while undecided:
                library.decide([undecided[0]])
                undecided.popleft()
        follower.follow(library)


def strays(folder: Path) -> list[Path]:
    patterns = ["tmp/*", "home/**/*.part*", f"home/locks/{'?' * 32}", "home/objects/scratch/*"]
    return sorted(path for pattern in patterns for path in folder.glob(pattern))
