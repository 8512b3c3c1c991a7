"""Runs programs under supervisord, which restarts any that dies."""

import secrets
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from configparser import ConfigParser
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import Any
from xmlrpc.client import Error, ServerProxy

from stack.host import HOST, ROOT, free_port, write_secret
from stack.servers import STOP_SECONDS, USER, Program, wait_until


@dataclass
class Supervisor:
    folder: Path
    port: int = field(default_factory=free_port)
    password: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)

    @property
    def configuration(self) -> Path:
        return self.folder / "supervisord.conf"

    @property
    def control(self) -> Any:
        return ServerProxy(f"http://{USER}:{self.password}@{HOST}:{self.port}/RPC2").supervisor

    def pid(self) -> int | None:
        """None unless this very supervisor runs: an old file of process ids could name any process."""
        with suppress(OSError, Error):
            return int(self.control.getPID())
        return None

    def launch(
        self, programs: Sequence[Program], environment: Mapping[str, str], logs: Path
    ) -> "subprocess.Popen[bytes]":
        """The programs wait to be started, and are stopped in reverse order."""
        self._configure(programs, logs)
        command = [sys.executable, "-m", "supervisor.supervisord", "--nodaemon", "--silent", "-c"]
        # In its own session, so that Ctrl-C does not reach everything at once.
        return subprocess.Popen(
            [*command, self.configuration], env=environment, stdin=subprocess.DEVNULL, start_new_session=True
        )

    def start(self, *names: str) -> None:
        wait_until(self.pid, "The supervisor did not start.")
        for name in names:
            self.control.startProcess(name, False)

    def stop(self, name: str) -> None:
        self.control.stopProcess(name)

    def running(self, name: str) -> int | None:
        """A program's process id, once it has outlasted its start."""
        process = self.control.getProcessInfo(name)
        return process["pid"] if process["statename"] == "RUNNING" else None

    def failed_starts(self) -> set[tuple[str, int]]:
        """The programs that ended as they started and are waiting for another try, each with the time of the last."""
        return {
            (one["name"], one["start"]) for one in self.control.getAllProcessInfo() if one["statename"] == "BACKOFF"
        }

    def _configure(self, programs: Sequence[Program], logs: Path) -> None:
        login = {"username": USER, "password": self.password}
        sections: dict[str, dict[str, object]] = {
            "supervisord": {"logfile": logs / "supervisor.log", "pidfile": self.folder / "supervisord.pid"},
            "inet_http_server": {"port": f"{HOST}:{self.port}", **login},
            "supervisorctl": {"serverurl": f"http://{HOST}:{self.port}", **login},
            "rpcinterface:supervisor": {
                "supervisor.rpcinterface_factory": "supervisor.rpcinterface:make_main_rpcinterface"
            },
        }
        for order, program in enumerate(programs):
            sections[f"program:{program.name}"] = _section(program, logs) | {"priority": order}
        parser, text = ConfigParser(interpolation=None), StringIO()
        parser.read_dict(sections)
        parser.write(text)
        write_secret(self.configuration, text.getvalue().replace("%", "%%"))


def _section(program: Program, logs: Path) -> dict[str, object]:
    section = {
        "command": shlex.join(program.command),
        "environment": ",".join(f'{name}="{value}"' for name, value in program.environment.items()),
        "autostart": False,
        "autorestart": True,
        "startsecs": 10,  # Longer than imports take, so that a program that cannot start is noticed.
        "startretries": sys.maxsize,  # Several cannot start while a server is down, for however long that is.
        "stopsignal": program.stop_signal.name.removeprefix("SIG"),
        "stopwaitsecs": STOP_SECONDS,
        "killasgroup": True,
        "redirect_stderr": True,
        "stdout_logfile": logs / f"{program.name}.log",
        "stdout_logfile_backups": 2,
    }
    return section | ({"user": program.user, "directory": "/"} if program.user else {"directory": ROOT})
