"""Runs a deployment's containers as local processes. Only addresses and paths are replaced."""

import os
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from stack.host import HOST, ROOT, free_port, listening
from stack.install import PREFIX
from stack.servers import Postgres, kill_tree, wait_until
from stack.services import inherited
from tests.deploy.containers import image_variables, ports_in

PATIENCE_SECONDS = 300
LOG_PORT = 8793
"""Airflow's worker cannot bind its log server to one address, so it is not started here."""


class Rehearsal(ExitStack):
    def __init__(self, deployment, folder):
        super().__init__()
        self.deployment, self.folder = deployment, folder
        self._processes, self._healthy = {}, set()
        self._ports = defaultdict(free_port)
        named = [port for container in deployment.containers for port in ports_in(container.command)]
        self._numbers = "|".join(map(str, {*deployment.addresses.values(), *named}))

    def run(self, containers):
        """Start each when those before it are healthy, and return once all are."""

        def settled():
            self.check()
            for container in containers:
                if container.name not in self._processes:
                    if self._healthy.issuperset(container.after):
                        self._processes[container.name] = self._start(container)
                elif container.name not in self._healthy and self._may_check(container) and self._passes(container):
                    self._healthy.add(container.name)
            return self._healthy.issuperset(container.name for container in containers)

        wait_until(settled, "Not every container became healthy.", PATIENCE_SECONDS, pause=0.5)

    def check(self):
        for container in [*self.deployment.containers, *self.deployment.tests]:
            ended = self._processes[container.name].poll() if container.name in self._processes else None
            assert ended is None or (container.once and ended == 0), f"{container.name} ended with {ended}."

    def logs(self):
        yield f"Healthy: {sorted(self._healthy)}"
        for log in sorted(self.folder.glob("*.log")):
            yield f"--- {log.name}\n{log.read_text(errors='replace')[-1200:]}"

    def variable(self, name):
        return self._addresses(self.deployment.variable(name))

    def _may_check(self, container):
        """A check that starts Python would slow down the set-up that everything waits for."""
        setting_up = [other for other in self.deployment.containers if other.once and other.name not in self._healthy]
        return container.once or not setting_up or not container.image.startswith("vidann")

    def _passes(self, container):
        if container.once:
            return self._processes[container.name].poll() == 0
        return all(self._answers(check, container) for check in container.checks if check != LOG_PORT)

    def _answers(self, check, container):
        if isinstance(check, int):
            return listening(self._ports[check])
        if isinstance(check, str):
            with suppress(httpx.TransportError):
                return httpx.get(self._addresses(check), trust_env=False).is_success
            return False
        with (self.folder / f"{container.name}.check.log").open("wb") as log:
            return self._launch(container, check, log).wait() == 0

    def _start(self, container):
        if container.image.startswith("postgres:"):
            return self._start_postgres(container)
        command = container.command
        if command[0] == "weed":  # These would be 10,000 above the others, where they may be taken.
            command = [*command, *(f"-{part}.port.grpc={free_port()}" for part in ["master", "volume", "filer", "s3"])]
        if command[:3] == ["airflow", "celery", "worker"]:
            command = [*command, "--skip-serve-logs"]
        with (self.folder / f"{container.name}.log").open("wb") as log:
            return self._launch(container, command, log)

    def _start_postgres(self, container):
        """Stands in for the image's entry point, which makes the login and the database, then runs the command."""
        given = container.environment
        assert given["POSTGRES_USER"] == "vidann"
        server = Postgres(self.folder / "postgres", self._ports[5432], given["POSTGRES_PASSWORD"])
        with server:
            server.database(given["POSTGRES_DB"])
        local = server.program()
        command = [*local.command, *(self._addresses(word) for word in container.command[1:])]
        with (self.folder / f"{container.name}.log").open("wb") as log:
            return self._own(command, local.environment, server.folder, log, user=local.user)

    def _launch(self, container, command, log):
        ours = container.image.startswith("vidann")
        given = (image_variables() if ours else {}) | container.environment
        environment = inherited() | {name: self._local(container, value) for name, value in given.items()}
        environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), str(PREFIX / "bin"), os.defpath])
        environment["AIRFLOW__CORE__HOSTNAME_CALLABLE"] = "stack.host.host_name"
        environment |= {"no_proxy": HOST, "NO_PROXY": HOST}
        return self._own([self._local(container, word) for word in command], environment, ROOT, log)

    def _own(self, command, environment, folder, log, user=None):
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, env=environment, cwd=folder, user=user, start_new_session=True, **streams)
        self.callback(kill_tree, process)
        return process

    def _local(self, container, text):
        places = {"/opt/vidann": ROOT}
        for path, volume in container.volumes.items():
            places[path] = self.folder / "volumes" / volume
            places[path].mkdir(parents=True, exist_ok=True)

        def place(found):
            assert found[0] in places, f"{container.name} uses {found[0]}, and has no volume there."
            return str(places[found[0]])

        known = "|".join(sorted({*places, "/data", "/tmp"}, key=len, reverse=True))
        return re.sub(rf"(?<![\w/])({known})\b", place, self._addresses(text))

    def _addresses(self, text):
        for url in re.findall(r"[\w+]+://[^\s'\"]+", text):
            address = urlsplit(url).netloc.rpartition("@")[2]
            if not url.startswith("s3://") and urlsplit(url).hostname not in {HOST, "localhost"}:
                assert address in self.deployment.addresses, f"Nothing is at {address}."
                text = text.replace(address, f"{HOST}:{self.deployment.addresses[address]}")
        text = re.sub(rf"(?<![\w-])({self._numbers})(?![\w-])", lambda found: str(self._ports[int(found[0])]), text)
        return text.replace("0.0.0.0", HOST)
