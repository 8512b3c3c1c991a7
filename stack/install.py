"""Installs the servers from conda-forge: `python -m stack.install`."""

import asyncio
import os
from pathlib import Path

from stack.host import ROOT, StackError, reachable_folder

PREFIX = ROOT / ".tools" / "servers"
PACKAGES = ["postgresql=18.6", "redis-server=8.8.0", "minio-server=2025.01.20.14.49.07", "seaweedfs=4.18"]


class NotInstalled(StackError):
    pass


def program(name: str) -> Path:
    path = PREFIX.resolve() / "bin" / name
    if not path.exists():
        raise NotInstalled(f"{name} is not installed. Run `make servers`, which says if this platform has no build.")
    return path


def install() -> None:
    """A platform without these builds is no error, since everything embedded still runs there."""
    import rattler
    from rattler.exceptions import SolverError

    try:
        machine = rattler.VirtualPackage.detect()
        records = asyncio.run(rattler.solve(["conda-forge"], PACKAGES, virtual_packages=machine))
    except SolverError as error:
        print(f"The servers have no builds for this platform, so the tests that need them are skipped.\n{error}")
        return
    os.umask(0o022)  # PostgreSQL may run as another user.
    asyncio.run(rattler.install(records, reachable_folder(PREFIX), show_progress=False))
    (PREFIX / "installed").touch()


if __name__ == "__main__":
    install()
