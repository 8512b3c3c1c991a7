"""`python -m stack.chaos cluster` and `python -m stack.chaos embedded`, which `make chaos` runs."""

import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Annotated, Literal

from typer import Exit, Option, run

from stack.chaos import cluster, embedded
from stack.chaos.workload import make_workload
from stack.host import StackError
from stack.services import inherited

FAULTS_SHOWN = 30


def main(mode: Literal["cluster", "embedded"], seed: int = 1, kills: Annotated[int, Option(min=1)] = 100) -> None:
    """Kill processes at random while vidann works, and exit with 1 if anything was lost or came out differently."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    environment = inherited()  # This process opens the library too, and must not find the developer's.
    os.environ.clear()
    os.environ.update(environment)
    folder = Path(tempfile.mkdtemp(prefix="vidann-chaos-", dir="/tmp"))
    folder.chmod(0o711)
    print(f"Working in {folder}, which is kept unless the run passes.", flush=True)
    started, random = time.monotonic(), Random(seed)
    workload = make_workload(folder / "clips", random, kills)
    tallies, faults = (cluster.run if mode == "cluster" else embedded.run)(folder, workload, random)

    broken = sum(upload.broken for upload in workload.uploads)
    print(f"\nSeed {seed}: {kills} kills in {(time.monotonic() - started) / 60:.1f} minutes.")
    print(f"{len(workload.uploads)} uploads, {broken} of them broken, and {len(workload.decisions)} decisions.")
    for title, tally in tallies.items():
        print(f"{title}: {'; '.join(f'{name} {number}' for name, number in tally.most_common())}.")
    if faults := list(dict.fromkeys(faults)):
        print(f"\nFAILED, with {len(faults)} faults:", *faults[:FAULTS_SHOWN], sep="\n")
        raise Exit(1)
    print("Passed.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    try:
        run(main)
    except StackError as error:
        sys.exit(f"FAILED: {error}")
