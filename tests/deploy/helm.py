"""Runs the real Helm on the chart."""

import json
import subprocess
from tempfile import TemporaryDirectory

import yaml

from stack.host import ROOT
from stack.install import NotInstalled, program
from tests.servers import missing

CHART = ROOT / "helm" / "vidann"
RELEASE = "vidann"


class HelmError(Exception):
    pass


def helm(*arguments, values=None, files=(), kubeconfig=None):
    """What it prints. It has a home of its own, so it never finds the developer's cluster."""
    try:
        command = [program("helm"), *arguments, *(f"--values={CHART / file}" for file in files)]
    except NotInstalled as error:
        missing(str(error))
    with TemporaryDirectory() as home:
        done = subprocess.run(
            [*command, "--values=-"] if values else command,
            input=json.dumps(values),
            env={"HOME": home, "KUBECONFIG": str(kubeconfig or f"{home}/none")},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise HelmError(done.stderr + done.stdout)
    return done.stdout


def render(values: dict | None = None, files=()) -> list[dict]:
    """The objects of a release called `vidann`, with the pod of `helm test`. Files are relative to the chart."""
    text = helm("template", RELEASE, CHART, values=values, files=files)
    return [found for found in yaml.load_all(text, yaml.CSafeLoader) if found]


def pod_templates(objects):
    """Each component's pod, by the component's name."""
    pods = [found if found["kind"] == "Pod" else found.get("spec", {}).get("template") for found in objects]
    return {pod["metadata"]["labels"]["app.kubernetes.io/component"]: pod for pod in pods if pod}


def containers(pod):
    return [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]
