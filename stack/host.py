"""What this machine gives the servers: ports, folders, and an account that is not root."""

import os
import random
import socket
import tempfile
from contextlib import suppress
from pathlib import Path
from stat import S_IXOTH

ROOT = Path(__file__).resolve().parents[1]
HOST = "127.0.0.1"
PORTS = range(20_000, 32_000)
"""Below the ports of outgoing connections, one of which could otherwise take a stopped server's place."""

_reserved: list[socket.socket] = []


class StackError(Exception):
    """A server or service cannot be installed, started or stopped."""


def free_port() -> int:
    """A port that no other caller gets while this process lives, because it holds the same number for UDP."""
    for port in random.SystemRandom().sample(PORTS, 100):
        with suppress(OSError), socket.socket() as probe, socket.socket(type=socket.SOCK_DGRAM) as claim:
            probe.bind((HOST, port))
            claim.bind((HOST, port))
            _reserved.append(claim.dup())
            return port
    raise StackError(f"No port from {PORTS.start} to {PORTS.stop} is free.")


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def unprivileged_user() -> str | None:
    """Who runs PostgreSQL, which refuses root. None means the current user."""
    return "nobody" if os.geteuid() == 0 else None


def reachable_folder(path: Path) -> Path:
    """Make a folder that PostgreSQL's user can enter. If its parents forbid that, it is a link to one in /var/tmp."""
    if not path.exists():
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if unprivileged_user() and not all(parent.stat().st_mode & S_IXOTH for parent in path.parents):
            path.symlink_to(tempfile.mkdtemp(prefix="vidann-", dir="/var/tmp"))
        else:
            path.mkdir()
        path.chmod(0o711)
    return path.resolve()


def write_secret(path: Path, text: str) -> Path:
    path.touch(mode=0o600)
    path.write_text(text, encoding="utf-8")
    return path


def host_name() -> str:
    """What Airflow calls this machine, whose own name may not resolve."""
    return HOST
