"""Keeps Airflow's database and task logs to a week: `python -m stack.history`, with Airflow's variables."""

import os
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import typer

from stack.airflow import AIRFLOW

PAUSE = timedelta(hours=6)


def forget(before: datetime, logs: Path) -> None:
    clean = [AIRFLOW, "db", "clean", "--yes", "--skip-archive", "--clean-before-timestamp", before.isoformat()]
    subprocess.run(clean, check=True)
    for run in logs.glob("dag_id=*/run_id=*"):
        if all(path.stat().st_mtime < before.timestamp() for path in run.rglob("*")):
            shutil.rmtree(run)


def main(days: int = 7, once: bool = False) -> None:
    while True:
        if not once:
            time.sleep(PAUSE.total_seconds())
        forget(datetime.now(UTC) - timedelta(days=days), Path(os.environ["AIRFLOW_HOME"], "logs"))
        if once:
            return


if __name__ == "__main__":
    typer.run(main)
