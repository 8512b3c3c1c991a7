"""Installs the servers from conda-forge: `python -m stack.install`."""

import asyncio
import os
from pathlib import Path

from stack.host import ROOT, StackError, reachable_folder

PREFIX = ROOT / ".tools" / "servers"
SERVERS = ["postgresql=18.6", "redis-server=8.8.0", "minio-server=2025.01.20.14.49.07", "seaweedfs=4.18"]
DEPLOYMENT_TOOLS = ["kubernetes-helm=4.2.0", "kubernetes-server=1.34.3", "etcd=3.4.16", "docker-compose=5.5.1"]
"""For the tests of the chart and of Compose. Fewer platforms have them, and the servers must not depend on that."""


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

    machine = rattler.VirtualPackage.detect()
    for packages in (SERVERS + DEPLOYMENT_TOOLS, SERVERS):
        try:
            records = asyncio.run(rattler.solve(["conda-forge"], packages, virtual_packages=machine))
            break
        except SolverError as error:
            print(f"Some programs have no build for this platform, so the tests that need them are skipped.\n{error}")
    else:
        return
    os.umask(0o022)  # PostgreSQL may run as another user.
    asyncio.run(rattler.install(records, reachable_folder(PREFIX), show_progress=False))
    (PREFIX / "installed").touch()


if __name__ == "__main__":
    install()
