"""The whole stack under one supervisor. Its state is a folder, and it goes on from there after a stop."""

import json
import os
import secrets
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import httpx
from filelock import FileLock, Timeout

from stack.airflow import Airflow
from stack.host import HOST, ROOT, StackError, free_port, listening, reachable_folder, write_secret
from stack.install import program
from stack.servers import Minio, Postgres, Program, Redis, wait_until
from stack.services import OFFLINE, WORKERS, inherited, library_settings, variables
from stack.supervisor import Supervisor
from vidann.core.errors import Unavailable

if TYPE_CHECKING:
    from vidann import Library

LIBRARY_BUCKET = "vidann"
UPLOADS_BUCKET = "uploads"
PATIENCE_SECONDS = 300
FAILED_STARTS = 4


@dataclass
class Api:
    port: int = field(default_factory=free_port)
    password: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def program(self) -> Program:
        command = [sys.executable, "-m", "vidann", "serve", "--port", str(self.port)]
        return Program("api", command, variables({"api_token": self.password}))


class Cluster:
    """Keyword arguments are vidann's settings, beside those that name the servers."""

    def __init__(self, folder: Path, **settings: Any) -> None:
        self.folder = reachable_folder(folder)
        self.logs = self.folder / "logs"
        self._state = self.folder / "state.json"
        kept = json.loads(self._state.read_text()) if self._state.exists() else {}
        self.postgres = Postgres(self.folder / "postgres", **kept.get("postgres", {}))
        self.redis = Redis(self.folder / "redis", **kept.get("redis", {}))
        self.minio = Minio(self.folder / "minio", **kept.get("minio", {}))
        self.airflow = Airflow(self.folder / "airflow", **kept.get("airflow", {}))
        self.supervisor = Supervisor(self.folder, **kept.get("supervisor", {}))
        self.metrics_port: int = kept.get("metrics_port") or free_port()
        self.api = Api(**kept.get("api", {}))
        self.settings: dict[str, Any] = {"sources": f"s3://{UPLOADS_BUCKET}", "shards": 2, "replicas": 2} | settings
        self.settings |= library_settings(
            self.folder / "home", self.postgres.url("vidann"), self.redis.url(0), LIBRARY_BUCKET, self.minio.settings
        )

    @contextmanager
    def running(self, say: Callable[[str], None] = lambda _: None) -> Iterator["subprocess.Popen[bytes]"]:
        """Start everything, give the supervisor's process, and stop everything on leaving."""
        with self._alone():
            self._keep_addresses()
            environment = self._environment()
            servers = [self.postgres, self.redis, self.minio]
            for folder in [self.logs, *(server.folder for server in servers)]:
                folder.mkdir(mode=0o700, exist_ok=True)
            services = [*self._services(), *self.airflow.programs()]
            process = self.supervisor.launch(
                [server.program() for server in servers] + services, environment, self.logs
            )
            try:
                say("Starting PostgreSQL, Redis and MinIO.")
                self.supervisor.start(*(server.name for server in servers))
                self.wait(lambda: all(server.ready() for server in servers), "the servers")
                say("Preparing the databases and buckets.")
                self._prepare(environment)
                say("Starting vidann's services and Airflow.")
                self.supervisor.start(*(service.name for service in services))
                self.wait(self.airflow.ready, "Airflow")
                yield process
            finally:
                say("Stopping.")
                process.terminate()
                process.wait()

    def wait(self, ready: Callable[[], object], what: str, seconds: float = PATIENCE_SECONDS) -> None:
        """Wait for something that needs the whole stack, and fail early if a part of it cannot start."""
        failures: set[tuple[str, int]] = set()

        def done() -> object:
            failures.update(self.supervisor.failed_starts())
            for name, count in Counter(name for name, _ in failures).items():
                if count >= FAILED_STARTS:
                    raise StackError(f"{name} cannot start. See {self.logs / name}.log.")
            return ready()

        wait_until(done, f"Gave up waiting for {what}. See {self.logs}.", seconds, pause=0.5)

    def stop(self) -> bool:
        """Stop it from another process. False if it was not running."""
        if not self.supervisor.pid():
            return False
        self.supervisor.control.shutdown()
        wait_until(
            lambda: not listening(self.supervisor.port), f"It has not stopped. See {self.logs}.", PATIENCE_SECONDS
        )
        return True

    @contextmanager
    def _alone(self) -> Iterator[None]:
        running = StackError("The cluster is already running. `make cluster-stop` stops it.")
        try:
            with FileLock(self.folder / "lock", blocking=False):
                if self.supervisor.pid():
                    raise running
                yield
        except Timeout:
            raise running from None

    def _keep_addresses(self) -> None:
        parts = {name: getattr(self, name) for name in ["postgres", "redis", "minio", "airflow", "api", "supervisor"]}
        for port in [self.metrics_port, *(part.port for part in parts.values())]:
            if listening(port):
                raise StackError(f"Another program has port {port}. Stop it, or change the port in {self._state}.")
        state = {name: {"port": part.port, "password": part.password} for name, part in parts.items()}
        write_secret(self._state, json.dumps(state | {"metrics_port": self.metrics_port}, indent=2))

    def _environment(self) -> dict[str, str]:
        own = variables(self.settings) | OFFLINE | {"PYTHONPATH": str(ROOT), "REVIEW_PAGE_URL": self.api.url}
        own |= self.airflow.configure(self.postgres.url("airflow"), self.redis.url(1))
        programs = str(Path(sys.executable).parent)
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in own.items()]
        # The servers' folder comes last, since it has `openssl` and `clear` as well as `psql` and `pg_dump`.
        lines.append(f'export PATH={shlex.quote(programs)}:"$PATH":{shlex.quote(str(program("psql").parent))}\n')
        write_secret(self.folder / "env", "".join(lines))
        return inherited() | own | {"PATH": os.pathsep.join([programs, *os.get_exec_path()])}

    def _services(self) -> list[Program]:
        return [
            Program("node-a", [*WORKERS, "node", "a"]),
            Program("node-b", [*WORKERS, "node", "b"]),
            Program("worker", [*WORKERS, "work"]),
            # Long backfill videos can fill the other worker, and must not hold up an upload.
            Program("live-worker", [*WORKERS, "work", "--queues", "live,annotate"], variables({"processes": 1})),
            self.api.program(),
            Program("listener", [*WORKERS, "listen"]),
            Program("metrics", [*WORKERS, "metrics", "--port", str(self.metrics_port)]),
        ]

    def _prepare(self, environment: dict[str, str]) -> None:
        self.postgres.database("vidann")
        path = self.logs / "setup.log"
        with path.open("wb") as log:
            for command in [[*WORKERS, "setup", "--create-source-buckets"], [*WORKERS, "airflow-setup"]]:
                if subprocess.run(command, env=environment, cwd=ROOT, stdout=log, stderr=log).returncode:
                    raise StackError(f"`{shlex.join(command)}` failed:\n{path.read_text(errors='replace')[-2000:]}")

    def upload(self, *paths: Path) -> None:
        client = self.minio.client()
        for path in paths:
            client.upload_file(str(path), UPLOADS_BUCKET, path.name)

    def suggested(self, video_id: str) -> list[str]:
        """A video's tags, as another application would read them."""
        statement = "SELECT tag FROM suggested_tags WHERE video_id = :id ORDER BY rank"
        return [row.tag for row in self.postgres.query("vidann", statement, id=video_id)]

    def settle(self, videos: int, seconds: float = PATIENCE_SECONDS) -> None:
        """Wait until the library has annotated that many videos, and no DAG but ingest runs or has work."""

        def idle() -> bool:
            with suppress(Unavailable, httpx.HTTPError):  # A server may still be coming back.
                if library.status().annotated >= videos and not any(astuple(library.pending())):
                    return all(run["dag_id"] == "vidann_ingest" for run in self.airflow.runs("~", "queued", "running"))
            return False

        with self.library() as library:
            self.wait(idle, f"{videos} annotated videos", seconds)

    def library(self) -> "Library":
        from vidann import Library

        return Library(**self.settings)
