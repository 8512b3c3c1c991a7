"""Real installs, upgrades and uninstalls, against a real API server. No pod runs."""

from uuid import uuid4

import pytest
import yaml

from stack.install import NotInstalled
from stack.kubernetes import scratch_api_server
from stack.servers import wait_until
from tests.deploy.helm import CHART, RELEASE, HelmError, helm, pod_templates, render
from tests.servers import missing

OPERATORS = {
    "ScaledObject": "keda.sh/v1alpha1",
    "ServiceMonitor": "monitoring.coreos.com/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
}
GROUPS = {"deployments": "apis/apps/v1", "statefulsets": "apis/apps/v1", "jobs": "apis/batch/v1"}
GPU = {"gpuWorkers": {"enabled": True, "imageTag": "gpu"}}


class Namespace:
    """It enforces the restricted level of pod security."""

    def __init__(self, server, client):
        self.name, self._kubeconfig, self._client = f"test-{uuid4().hex[:8]}", server.kubeconfig, client
        metadata = {"name": self.name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
        client.post("/api/v1/namespaces", json={"metadata": metadata}).raise_for_status()
        # A controller would make it.
        client.post(self._path("serviceaccounts"), json={"metadata": {"name": "default"}}).raise_for_status()

    def helm(self, *arguments, **options):
        return helm(*arguments, "--namespace", self.name, kubeconfig=self._kubeconfig, **options)

    def deploy(self, *arguments, release=RELEASE, **options):
        return self.helm("upgrade", "--install", release, CHART, *arguments, **options)

    def all(self, *kinds):
        """Leaves out what is being deleted, which no controller is here to finish."""
        found = [item for kind in kinds for item in self._client.get(self._path(kind)).json()["items"]]
        return {item["metadata"]["name"]: item for item in found if "deletionTimestamp" not in item["metadata"]}

    def revisions(self):
        return {name: item["metadata"]["generation"] for name, item in self.all("deployments", "statefulsets").items()}

    def admit(self, pod):
        metadata = pod["metadata"] | {"name": "pod", "namespace": self.name}
        body = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod["spec"]}
        return self._client.post(self._path("pods"), params={"dryRun": "All", "fieldValidation": "Strict"}, json=body)

    def _path(self, kind):
        return f"/{GROUPS.get(kind, 'api/v1')}/namespaces/{self.name}/{kind}"


@pytest.fixture(scope="module")
def api():
    try:
        with scratch_api_server() as server, server.client() as client:
            for kind, version in OPERATORS.items():
                _define(client, kind, version)
            yield server, client
    except NotInstalled as error:
        missing(str(error))


def _define(client, kind, api_version):
    """A stand-in for an operator's definition. It accepts any fields."""
    (group, version), plural = api_version.split("/"), f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions}
    definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
    client.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json=definition).raise_for_status()
    wait_until(lambda: client.get(f"/apis/{api_version}/{plural}").is_success, f"{kind} is not served.")


@pytest.fixture
def namespace(api):
    return Namespace(*api)


@pytest.mark.parametrize("file", ["values.yaml", "values-production.yaml", "values-external.yaml"])
def test_it_installs_and_upgrades_with_restricted_pods(namespace, file):
    def check_pods():
        pods = pod_templates(item | {"kind": "Workload"} for item in namespace.all(*GROUPS).values())
        pods |= pod_templates(filter(None, yaml.safe_load_all(namespace.helm("get", "hooks", RELEASE))))
        answers = {name: namespace.admit(pod) for name, pod in pods.items()}
        assert {name: answer.text for name, answer in answers.items() if not answer.is_success} == {}
        return set(pods)

    assert "helm test" in namespace.deploy(files=[file])
    assert check_pods() >= {"worker", "live-worker", "shard-node", "metrics", "setup", "doctor"}
    before, jobs = namespace.revisions(), namespace.all("jobs")

    namespace.deploy(files=[file], values={"image": {"tag": "next"}, "pods": {"labels": {"team": "video"}}, **GPU})
    assert "gpu-worker" in check_pods()
    assert all(namespace.revisions()[name] > revision for name, revision in before.items())
    assert len(namespace.all("jobs")) == len(jobs)
    assert not namespace.all("jobs").keys() & jobs.keys(), "An upgrade must migrate again."


def test_a_privileged_pod_is_refused(namespace):
    pod = pod_templates(render())["metrics"]
    assert namespace.admit(pod).is_success
    pod["spec"]["containers"][0]["securityContext"] = {"privileged": True}
    assert "violates PodSecurity" in namespace.admit(pod).json()["message"]


def test_migrations_are_not_held_back_by_wait(namespace):
    """Nothing becomes ready here. A hook would by now have kept out either the Jobs or the servers that they need."""
    with pytest.raises(HelmError, match=r"not ready|deadline exceeded"):
        namespace.deploy("--wait", "--timeout=2s")
    assert len(namespace.all("jobs")) == 2
    assert namespace.all("statefulsets").keys() >= {"vidann-postgresql", "vidann-redis", "vidann-s3"}


def test_pods_are_replaced_only_when_what_they_read_changes(namespace):
    def replaced(values):
        before = namespace.revisions()
        namespace.deploy(values=values)
        return {name.removeprefix("vidann-") for name, now in namespace.revisions().items() if now != before[name]}

    namespace.deploy()
    assert replaced(None) == set()
    settings = {"settings": {"top": 5}}
    assert replaced(settings) == {"api", "worker", "live-worker", "shard-node", "metrics", "airflow-worker"}
    airflow = replaced(settings | {"airflow": {"options": {"AIRFLOW__CORE__PARALLELISM": 8}}})
    assert airflow == {f"airflow-{name}" for name in ["api-server", "scheduler", "dag-processor", "worker"]}


def test_secrets_and_data_outlive_upgrades_and_an_uninstall(namespace):
    def kept():
        claims = {name: claim["metadata"]["uid"] for name, claim in namespace.all("persistentvolumeclaims").items()}
        return namespace.all("secrets")["vidann-generated"]["data"], claims

    namespace.deploy()
    first = kept()
    assert len(first[1]) == 2
    namespace.deploy(values={"postgresql": {"bundled": False, "existingSecret": "own"}})
    assert kept() == first
    namespace.helm("rollback", RELEASE, "1")
    assert kept() == first
    namespace.helm("uninstall", RELEASE)
    assert not namespace.all(*GROUPS)
    assert kept() == first
    namespace.deploy()
    assert kept() == first


def test_two_releases_share_a_namespace_whatever_their_names(namespace):
    namespace.deploy(release="a" * 53)
    namespace.deploy(release="other")
    generated = [secret["data"] for name, secret in namespace.all("secrets").items() if name.endswith("-generated")]
    assert len({value for data in generated for value in data.values()}) == 2 * len(generated[0])
