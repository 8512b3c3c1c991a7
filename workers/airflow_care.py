"""Looks after the Airflow that runs the DAGs, through its own command: its database, first login and history."""

import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import URL, NullPool, create_engine, make_url, text
from sqlalchemy.exc import DBAPIError

from vidann.core.errors import Unavailable, UsageError
from workers.waiting import patiently

HISTORY_PAUSE = timedelta(hours=6)
MIGRATION_SECONDS = 3600


def setup() -> None:
    user, password = os.environ.get("AIRFLOW_ADMIN_USER", "admin"), _variable("AIRFLOW_ADMIN_PASSWORD")
    patiently(_create_database)
    _airflow("db", "migrate")
    names = [f"--{name}={user}" for name in ("username", "firstname", "lastname")]
    # Typed at the prompt, since any process can read another's arguments.
    _airflow("users", "create", *names, f"--email={user}@localhost", "--role=Admin", typed=f"{password}\n" * 2)


def wait() -> None:
    patiently(lambda: _run(_database(), "SELECT 1"))
    _airflow("db", "check-migrations", f"--migration-wait-timeout={MIGRATION_SECONDS}")
    patiently(_require_login)


def keep_history(days: int, once: bool) -> None:
    while True:
        if not once:
            time.sleep(HISTORY_PAUSE.total_seconds())
        _forget(datetime.now(UTC) - timedelta(days=days))
        if once:
            return


def _forget(before: datetime) -> None:
    _airflow("db", "clean", "--yes", "--skip-archive", "--clean-before-timestamp", before.isoformat())
    for run in Path(_variable("AIRFLOW_HOME"), "logs").glob("dag_id=*/run_id=*"):
        if all(path.stat().st_mtime < before.timestamp() for path in run.rglob("*")):
            shutil.rmtree(run)


def _require_login() -> None:
    """Making the first login also makes the roles, which an API server starting meanwhile would make a second time."""
    if not _run(_database(), "SELECT 1 FROM ab_user LIMIT 1"):
        raise Unavailable("Airflow has no login yet. Run `python -m workers airflow-setup`.")


def _create_database() -> None:
    """Its own is tried first, so a login that may use no other database still works."""
    url = _database()
    try:
        _run(url, "SELECT 1")
    except Unavailable as error:
        try:
            name = (url.database or "").replace('"', '""')
            _run(url.set(database="postgres"), f'CREATE DATABASE "{name}"')
        except Unavailable:
            raise error from None


def _run(url: URL, statement: str) -> int:
    engine = create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool, connect_args={"connect_timeout": 10})
    try:
        with engine.connect() as db:
            return db.execute(text(statement)).rowcount
    except DBAPIError as error:
        cause = " ".join(str(error.orig).split()).rstrip(".?")
        raise Unavailable(
            f"Airflow's database {url.host}/{url.database} failed: {cause}. "
            "Check its server, and AIRFLOW__DATABASE__SQL_ALCHEMY_CONN."
        ) from None


def _database() -> URL:
    return make_url(_variable("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"))


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise UsageError(f"{name} is not set.")
    return os.environ[name]


def _airflow(*arguments: str, typed: str = "") -> None:
    # Without a terminal of its own, a prompt reads standard input.
    command = [sys.executable, "-m", "airflow", *arguments]
    if subprocess.run(command, input=typed, text=True, start_new_session=True).returncode:
        raise Unavailable(f"`airflow {' '.join(arguments[:2])}` failed. Its own output above gives the cause.")
