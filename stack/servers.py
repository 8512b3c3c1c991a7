"""How each server is started. All listen on the loopback address only, and ask for a password."""

import os
import secrets
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import psutil

from stack.host import HOST, StackError, free_port, listening, unprivileged_user, write_secret
from stack.install import program

USER = "vidann"
REGION = "us-east-1"
START_SECONDS = 120
"""Generous, because a busy machine starts everything at once."""
STOP_SECONDS = 20


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    user: str | None = None
    stop_signal: signal.Signals = signal.SIGTERM


def wait_until(ready: Callable[[], object], failure: str, seconds: float = START_SECONDS, pause: float = 0.1) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise StackError(failure)
        time.sleep(pause)


def alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_tree(process: "subprocess.Popen[bytes]") -> None:
    """Kill a process that leads its own group, with the group and any children that left it."""
    children = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    process.wait()


@dataclass
class Server:
    """A server whose data is in `folder`. Either `start` it, or give its `program` to a supervisor."""

    name: ClassVar[str]
    folder: Path
    port: int = field(default_factory=free_port)
    password: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    process: "subprocess.Popen[bytes] | None" = field(default=None, init=False)

    def program(self) -> Program:
        """What to run, with the folder made ready for it."""
        raise NotImplementedError

    def ready(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        if self.process:
            return
        run, log = self.program(), self.folder.with_suffix(".log")
        with log.open("ab") as output:
            self.process = process = subprocess.Popen(
                run.command, env=run.environment, user=run.user, cwd=self.folder, stdout=output, stderr=output
            )
        self._stop_signal = run.stop_signal
        wait_until(lambda: process.poll() is not None or self.ready(), f"{self.name} does not answer. See {log}.")
        if process.poll() is not None:
            raise StackError(f"{self.name} did not start:\n{log.read_text(errors='replace')[-2000:]}")

    def stop(self) -> None:
        if process := self.process:
            process.send_signal(self._stop_signal)
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            process.kill()
            process.wait()
            self.process = None

    def __enter__(self) -> Self:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Postgres(Server):
    name = "postgres"

    def program(self) -> Program:
        data = self.folder / "data"
        if not data.exists():
            self._initialise(data)
        options = [f"--listen_addresses={HOST}", f"--port={self.port}", "--unix_socket_directories="]
        command = [str(program("postgres")), "-D", str(data), *options, "--max_connections=200"]
        # On SIGTERM it would wait for its clients to leave.
        return Program(self.name, command, {"LC_ALL": "C"}, unprivileged_user(), signal.SIGINT)

    def _initialise(self, data: Path) -> None:
        password, user = write_secret(self.folder / "password", self.password), unprivileged_user()
        if user:
            shutil.chown(self.folder, user)
            shutil.chown(password, user)
        options = [f"--username={USER}", f"--pwfile={password}", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale"]
        command = [str(program("initdb")), *options, "--no-sync", str(data)]
        done = subprocess.run(command, env={"TZ": "UTC"}, user=user, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            raise StackError(f"initdb failed: {done.stderr}")

    def ready(self) -> bool:
        command = [str(program("pg_isready")), "-q", "-h", HOST, "-p", str(self.port), "-U", USER, "-d", "postgres"]
        return subprocess.run(command).returncode == 0

    def url(self, database: str) -> str:
        return f"postgresql://{USER}:{self.password}@{HOST}:{self.port}/{database}"

    def database(self, name: str) -> str:
        """The address of a database, which is created if need be."""
        if not self.query("postgres", "SELECT 1 FROM pg_database WHERE datname = :name", name=name):
            self.query("postgres", f'CREATE DATABASE "{name}"')
        return self.url(name)

    def query(self, database: str, statement: str, **parameters: Any) -> list[Any]:
        from sqlalchemy import NullPool, create_engine, make_url, text

        url = make_url(self.url(database)).set(drivername="postgresql+psycopg2")
        with create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as connection:
            result = connection.execute(text(statement), parameters)
            return list(result) if result.returns_rows else []


class Redis(Server):
    name = "redis"

    def program(self) -> Program:
        lines = [f"bind {HOST}", f"port {self.port}", f"requirepass {self.password}", f'dir "{self.folder}"']
        configuration = write_secret(self.folder / "redis.conf", "\n".join(lines))
        return Program(self.name, [str(program("redis-server")), str(configuration)], {"LC_ALL": "C"})

    def ready(self) -> bool:
        import redis

        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url(0)) as client:
            return listening(self.port) and bool(client.ping())
        return False

    def url(self, number: int) -> str:
        return f"redis://:{self.password}@{HOST}:{self.port}/{number}"


@dataclass(frozen=True)
class Bucket:
    name: str
    client: Any
    settings: dict[str, str]


class S3Server(Server):
    @property
    def settings(self) -> dict[str, str]:
        endpoint = f"http://{HOST}:{self.port}"
        return {"s3_endpoint": endpoint, "s3_region": REGION, "s3_access_key": USER, "s3_secret_key": self.password}

    def client(self) -> Any:
        import boto3
        from botocore.config import Config

        return boto3.client(
            "s3",
            endpoint_url=self.settings["s3_endpoint"],
            region_name=REGION,
            aws_access_key_id=USER,
            aws_secret_access_key=self.password,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    def bucket(self, name: str) -> Bucket:
        """A bucket, which is created if need be."""
        client = self.client()
        with suppress(client.exceptions.BucketAlreadyOwnedByYou, client.exceptions.BucketAlreadyExists):
            client.create_bucket(Bucket=name)
        return Bucket(name, client, self.settings)

    def ready(self) -> bool:
        from botocore.exceptions import BotoCoreError, ClientError

        with suppress(BotoCoreError, ClientError):
            return listening(self.port) and self._serves()
        return False

    def _serves(self) -> bool:
        return "Buckets" in self.client().list_buckets()


class Minio(S3Server):
    name = "minio"

    def program(self) -> Program:
        options = ["--address", f"{HOST}:{self.port}", "--certs-dir", str(self.folder / "certs"), "--quiet"]
        environment = dict.fromkeys(["MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"], "off")
        environment |= {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": self.password, "HOME": str(self.folder)}
        return Program(self.name, [str(program("minio")), "server", str(self.folder / "data"), *options], environment)


class Seaweed(S3Server):
    """It takes over half a minute to accept writes after a restart."""

    name = "seaweed"

    def program(self) -> Program:
        # Its parts remember each other's ports, so a restart must use the same ones.
        ports = self.folder / "ports"
        if not ports.exists():
            parts = [f"{part}.port{grpc}" for part in ["master", "volume", "filer"] for grpc in ["", ".grpc"]]
            ports.write_text(" ".join(f"-{part}={free_port()}" for part in [*parts, "s3.port.grpc"]))
        command = [str(program("weed")), "server", f"-dir={self.folder}", *ports.read_text().split()]
        command += [f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
        command += ["-s3", f"-s3.ip.bind={HOST}", f"-s3.port={self.port}", "-s3.port.iceberg=0", "-volume.max=1000"]
        environment = {"AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": self.password, "HOME": str(self.folder)}
        # A polite stop takes it a quarter of a minute.
        return Program(self.name, command, environment, stop_signal=signal.SIGKILL)

    def stop(self) -> None:
        """Killed, it cannot remove the sockets that it makes in /tmp."""
        running = self.process and self.process.poll() is None and psutil.Process(self.process.pid)
        sockets = {found.laddr for found in running.net_connections("unix")} if running else set()
        super().stop()
        for path in filter(None, sockets):
            Path(str(path)).unlink(missing_ok=True)

    def _serves(self) -> bool:
        """It answers before its volume server has joined, so only a write shows that it is ready."""
        return "ETag" in self.bucket("ready").client.put_object(Bucket="ready", Key="ready", Body=b"ready")
