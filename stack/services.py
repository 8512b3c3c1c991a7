"""vidann's own services, and the settings that point them at the servers."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stack.host import ROOT
from stack.servers import Bucket, Minio, Postgres, Redis, kill_tree

WORKERS = [sys.executable, "-m", "workers"]
OFFLINE = {"AWS_EC2_METADATA_DISABLED": "true"}
FOREIGN = ("VIDANN_", "AIRFLOW_", "CELERY_", "AWS_")
"""Variables that could point a service at the developer's real cluster."""


def inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)} | OFFLINE


def chosen_settings() -> dict[str, Any]:
    """Those of the environment, but for its sources. `Cluster` replaces the ones that name a library's servers."""
    from vidann.settings import Settings

    settings = Settings.load()
    chosen = {name for name in settings.model_fields_set if not name.startswith("sources")}
    return {name: value for name, value in settings.export().items() if name in chosen}


def variables(settings: Mapping[str, Any]) -> dict[str, str]:
    return {f"VIDANN_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


def library_settings(home: Path, database_url: str, broker_url: str, bucket: str, s3: dict[str, str]) -> dict[str, Any]:
    store = f"s3://{bucket}/library"
    return {"home": home, "database_url": database_url, "broker_url": broker_url, "object_store": store, **s3}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that PostgreSQL's user can enter."""
    with TemporaryDirectory(prefix="vidann-", dir="/tmp") as name:
        Path(name).chmod(0o711)
        yield Path(name)


class Services(ExitStack):
    """Starts `python -m workers ...` with a library's settings, and kills what it started on leaving."""

    def __init__(self, settings: Mapping[str, Any], logs: Path) -> None:
        super().__init__()
        self._settings, self._logs, self._started = dict(settings), logs, 0

    def start(self, *arguments: object, **settings: Any) -> "subprocess.Popen[bytes]":
        self._started += 1
        with (self._logs / f"{arguments[0]}-{self._started}.log").open("ab") as log:
            process = subprocess.Popen(
                [*WORKERS, *map(str, arguments)],
                env=inherited() | variables(self._settings | settings),
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.callback(kill_tree, process)
        return process


@dataclass(frozen=True)
class Scratch:
    folder: Path
    settings: dict[str, Any]
    """For `Library(**settings)`."""
    bucket: Bucket
    services: Services


@contextmanager
def scratch_cluster() -> Iterator[Scratch]:
    """PostgreSQL, Redis and MinIO with an empty library, thrown away afterwards. Start workers with `services`."""
    with (
        scratch_folder() as folder,
        Postgres(folder / "postgres") as postgres,
        Redis(folder / "redis") as redis,
        Minio(folder / "minio") as minio,
    ):
        bucket = minio.bucket("vidann")
        settings = library_settings(
            folder / "home", postgres.database("vidann"), redis.url(0), bucket.name, bucket.settings
        )
        with Services(settings, folder) as services:
            yield Scratch(folder, settings, bucket, services)
