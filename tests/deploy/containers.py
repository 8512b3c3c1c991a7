"""The containers that Compose and the chart describe, in one form."""

import base64
import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache

from stack.host import ROOT
from stack.install import program
from stack.services import inherited


@dataclass
class Container:
    name: str
    image: str
    command: list[str]
    environment: dict[str, str]
    volumes: dict[str, str]
    """Each volume's name, by its path."""
    checks: list[list[str] | str | int] = field(default_factory=list)
    """Commands that exit with 0, addresses that answer, and ports that are open while it is healthy."""
    after: list[str] = field(default_factory=list)
    once: bool = False
    """It is to run to its end."""
    host: str = ""


@dataclass
class Deployment:
    containers: list[Container]
    addresses: dict[str, int]
    """The container's port behind each `host:port`."""
    tests: list[Container] = field(default_factory=list)

    def variable(self, name):
        return next(found for container in self.containers if (found := container.environment.get(name)))


@cache
def image_variables():
    last_stage = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").rpartition("\nFROM ")[2]
    pairs = [pair for line in re.findall(r"^ENV (.*)", last_stage, re.MULTILINE) for pair in shlex.split(line)]
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs) if name != "PATH"}


def checkout(folder):
    """What Compose reads of a clone, with the secrets that `make up` writes."""
    shutil.copytree(ROOT / "compose", folder / "compose")
    for name in ["docker-compose.yml", "Makefile"]:
        shutil.copy(ROOT / name, folder)
    subprocess.run(["make", ".env", f"PYTHON={sys.executable}"], cwd=folder, check=True, capture_output=True)
    return folder


def compose_config(folder):
    command = [program("docker-compose"), "config", "--format", "json"]
    done = subprocess.run(command, cwd=folder, env=inherited(), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return json.loads(done.stdout)


def from_compose(config):
    containers, addresses = [], {}
    for name, service in config["services"].items():
        command = (service["entrypoint"] or []) + service["command"]
        check = service.get("healthcheck", {}).get("test")
        assert not check or check[0] == "CMD"
        volumes = {volume["target"]: volume["source"] for volume in service.get("volumes", [])}
        volumes |= {path: f"{name}{path.replace('/', '-')}" for path in service.get("tmpfs", [])}
        container = Container(name, service["image"], command, service.get("environment", {}), volumes, host=name)
        container.checks, container.after = [check[1:]] if check else [], list(service.get("depends_on", {}))
        container.once = service["restart"] == "no"
        containers.append(container)
        published = [port["target"] for port in service.get("ports", [])]
        addresses |= {f"{name}:{port}": port for port in [*published, *ports_in(command)]}
    return Deployment(containers, addresses)


def ports_in(command):
    return [int(port) for port in re.findall(r"port[= ](\d{4,5})\b", " ".join(command))]


def from_chart(documents):
    stored = {(document["kind"], document["metadata"]["name"]): _values(document) for document in documents}
    services = [document for document in documents if document["kind"] == "Service"]
    deployment = Deployment([], {})
    for document in documents:
        if document["kind"] in {"Deployment", "StatefulSet", "Job", "Pod"}:
            pod = document["spec"].get("template", document)
            hook = document["metadata"].get("annotations", {}).get("helm.sh/hook")
            containers = _pod(document["metadata"]["name"], pod["spec"], stored, document["kind"] in {"Job", "Pod"})
            (deployment.tests if hook == "test" else deployment.containers).extend(containers)
            for service in services:
                if service["spec"]["selector"].items() <= pod["metadata"].get("labels", {}).items():
                    for port in service["spec"].get("ports", []):
                        target = _port(port.get("targetPort", port["port"]), pod["spec"]["containers"])
                        deployment.addresses[f"{service['metadata']['name']}:{port['port']}"] = target
    return deployment


def _pod(name, spec, stored, once):
    after = []
    for described in [*spec.get("initContainers", []), *spec["containers"]]:
        environment = _environment(described, stored, name)
        command = [_expand(word, environment) for word in described.get("command", []) + described.get("args", [])]
        volumes = {mount["mountPath"]: f"{name}-{mount['name']}" for mount in described.get("volumeMounts", [])}
        probes = [described[kind] for kind in ["startupProbe", "readinessProbe", "livenessProbe"] if kind in described]
        checks = [_check(probe, described) for probe in probes]
        first = described not in spec["containers"]
        label = f"{name}.{described['name']}"
        yield Container(label, described["image"], command, environment, volumes, checks, after, once or first, name)
        after = [label] if first else after


def _environment(described, stored, pod):
    environment = {}
    for source in described.get("envFrom", []):
        kind, reference = next(iter(source.items()))
        environment |= stored["Secret" if kind == "secretRef" else "ConfigMap", reference["name"]]
    for variable in described.get("env", []):
        kind, reference = next(iter(variable.get("valueFrom", {"": None}).items()))
        if kind == "fieldRef":
            value = {"metadata.name": pod, "status.podIP": "127.0.0.1"}[reference["fieldPath"]]
        elif kind:
            values = stored["Secret" if kind == "secretKeyRef" else "ConfigMap", reference["name"]]
            value = values.get(reference["key"], "") if reference.get("optional") else values[reference["key"]]
        else:
            value = _expand(variable.get("value", ""), environment)
        environment[variable["name"]] = value
    return environment


def _expand(text, environment):
    return re.sub(r"\$\(([A-Z_]+)\)", lambda found: environment[found[1]], text)


def _values(document):
    if document["kind"] != "Secret":
        return document.get("data", {})
    decoded = {key: base64.b64decode(value).decode() for key, value in document.get("data", {}).items()}
    return decoded | document.get("stringData", {})


def _check(probe, described):
    if "exec" in probe:
        return probe["exec"]["command"]
    if "tcpSocket" in probe:
        return _port(probe["tcpSocket"]["port"], [described])
    return f"http://127.0.0.1:{_port(probe['httpGet']['port'], [described])}{probe['httpGet']['path']}"


def _port(wanted, containers):
    ports = [port for container in containers for port in container.get("ports", [])]
    (found,) = (port["containerPort"] for port in ports if wanted in (port.get("name"), port["containerPort"]))
    return found
