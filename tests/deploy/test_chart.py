"""What the chart renders, with no cluster."""

import base64
import json
import re
from functools import cache

import pytest
import yaml
from cryptography.fernet import Fernet

from tests.deploy.helm import CHART, HelmError, containers, helm, pod_templates, render
from vidann.pipeline.tasks import QUEUES
from vidann.settings import Settings

FILES = DEFAULT, PRODUCTION, EXTERNAL = ["values.yaml", "values-production.yaml", "values-external.yaml"]
SCHEMA = json.loads((CHART / "values.schema.json").read_text())
SET_BY_THE_CHART = re.compile(r"api_token|allowed_hosts|home|model_cache|processes|object_store|.*_url|s3_.*|sources.*")
SCALED = {"enabled": True, "prometheus": "http://prometheus:9090"}
MONITORED = {"metrics": {"serviceMonitor": {"enabled": True}}}


@cache
def rendered(file):
    return render(files=[file])


def of_kind(objects, kind):
    return {found["metadata"]["name"]: found for found in objects if found["kind"] == kind}


def secrets_of(container):
    references = [variable.get("valueFrom", {}).get("secretKeyRef") for variable in container["env"]]
    return {(reference["name"], reference["key"]) for reference in references if reference}


def selected(pods, selector):
    return {name for name, pod in pods.items() if selector.items() <= pod["metadata"]["labels"].items()}


def ports_of(pod):
    return {port["name"]: port["containerPort"] for found in containers(pod) for port in found.get("ports", [])}


def admitted(objects):
    """For each component with an open port, who may reach it."""
    pods, peers = pod_templates(objects), {}
    for policy in of_kind(objects, "NetworkPolicy").values():
        for rule in policy["spec"].get("ingress", []):
            (name,) = selected(pods, policy["spec"]["podSelector"]["matchLabels"])
            assert [port["port"] for port in rule["ports"]] == list(ports_of(pods[name]).values())
            for peer in rule.get("from", [{}]):
                inside = "podSelector" in peer and selected(pods, peer["podSelector"]["matchLabels"])
                peers.setdefault(name, set()).update(inside or {"others" if peer else "anyone"})
    return peers


@pytest.mark.parametrize("file", FILES)
def test_lint(file):
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, files=[file])


@pytest.mark.parametrize("file", FILES)
def test_what_a_pod_refers_to_exists(file):
    objects = rendered(file)
    own = set(re.findall(r"existingSecret: ([\w-]+)", (CHART / file).read_text()))
    generated = {(name, key) for name, secret in of_kind(objects, "Secret").items() for key in secret["data"]}
    used = set()
    for pod in pod_templates(objects).values():
        assert pod["spec"].get("serviceAccountName") in {None, *of_kind(objects, "ServiceAccount")}
        for container in containers(pod):
            used |= secrets_of(container)
            maps = {source["configMapRef"]["name"] for source in container.get("envFrom", [])}
            assert maps <= of_kind(objects, "ConfigMap").keys()
            names = [variable["name"] for variable in container["env"]]
            for place, variable in enumerate(container["env"]):
                assert set(re.findall(r"\$\((\w+)\)", variable.get("value", ""))) <= set(names[:place])
            probes = [probe for name, probe in container.items() if name.endswith("Probe")]
            probed = {probe[how]["port"] for probe in probes for how in probe.keys() & {"httpGet", "tcpSocket"}}
            assert probed <= ports_of(pod).keys()
            assert container["resources"]["requests"].keys() >= {"cpu", "memory"}
    assert {(name, key) for name, key in used if name not in own} == generated


@pytest.mark.parametrize("file", FILES)
def test_every_address_leads_to_a_port(file):
    objects = rendered(file)
    pods, services = pod_templates(objects), of_kind(objects, "Service")
    addresses = set()
    for name, service in services.items():
        (component,) = selected(pods, service["spec"]["selector"])
        for port in service["spec"].get("ports", []):
            assert ports_of(pods[component])[port["targetPort"]] == port["port"]
            addresses.add(f"{name}:{port['port']}")
    assert set(re.findall(r"[@/](vidann-[\w-]+:\d+)", json.dumps(objects))) <= addresses
    assert {found["spec"]["serviceName"] for found in of_kind(objects, "StatefulSet").values()} <= services.keys()
    (budget,) = of_kind(objects, "PodDisruptionBudget").values()
    assert selected(pods, budget["spec"]["selector"]["matchLabels"]) == {"shard-node"}


def test_the_operators_find_their_targets():
    objects = rendered(PRODUCTION)
    services = of_kind(objects, "Service")
    (monitor,), (scaler,), (rules,), ingresses = (
        of_kind(objects, kind).values() for kind in ["ServiceMonitor", "ScaledObject", "PrometheusRule", "Ingress"]
    )
    (scraped,) = selected(services, monitor["spec"]["selector"]["matchLabels"])
    assert monitor["spec"]["endpoints"][0]["port"] == services[scraped]["spec"]["ports"][0]["name"]
    assert rules["spec"] == yaml.safe_load((CHART / "files" / "alerts.yaml").read_text())

    query = scaler["spec"]["triggers"][0]["metadata"]["query"]
    assert set(re.findall(r'job="(.*?)"', query)) == {scraped}
    assert "replicas" not in of_kind(objects, "Deployment")[scaler["spec"]["scaleTargetRef"]["name"]]["spec"]

    backends = [ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"] for ingress in ingresses]
    assert {backend["name"] for backend in backends} == {"vidann-api", "vidann-airflow-api-server"}
    assert all(backend["port"]["name"] == services[backend["name"]]["spec"]["ports"][0]["name"] for backend in backends)
    settings = of_kind(objects, "ConfigMap")["vidann-settings"]["data"]
    assert {"vidann.example.com", "vidann-api"} < set(settings["VIDANN_ALLOWED_HOSTS"].split(","))


def test_a_secret_goes_only_where_it_is_needed():
    pods = pod_templates(render({"sourcesS3": {"endpoint": "https://minio", "existingSecret": "uploads"}}))

    def holders(key):
        return {name for name, pod in pods.items() for c in containers(pod) if key in {k for _, k in secrets_of(c)}}

    readers = {"api", "worker", "live-worker", "airflow-worker", "doctor"}
    assert holders("api-token") == {"api"}
    assert holders("airflow-admin-password") == {"airflow-setup"}
    assert holders("airflow-jwt-secret") == {"airflow-api-server", "airflow-scheduler"}
    assert holders("sources-s3-secret-key") == readers
    assert holders("s3-secret-key") == readers | {"shard-node", "setup", "s3"}
    assert all(name.startswith("airflow-") for name in holders("airflow-fernet-key"))


def test_workload_identity_has_no_keys_and_reaches_only_the_pods_that_store():
    objects = rendered(PRODUCTION)
    assert "_ACCESS_KEY" not in json.dumps(objects)
    assert (
        "eks.amazonaws.com/role-arn" in of_kind(objects, "ServiceAccount")["vidann-storage"]["metadata"]["annotations"]
    )
    accounts = {name for name, pod in pod_templates(objects).items() if "serviceAccountName" in pod["spec"]}
    assert accounts == {"api", "worker", "live-worker", "airflow-worker", "doctor", "shard-node", "setup"}


def test_with_existing_secrets_every_rendering_is_the_same():
    """As Argo CD needs, which renders with no cluster to look in, and always as the first revision."""
    values = {section: {"existingSecret": "own"} for section in ["postgresql", "redis", "s3", "airflow", "api"]}
    first = render(values)
    assert render(values) == first
    assert not of_kind(first, "Secret")
    assert not of_kind(first, "Job").keys() & of_kind(render(values | {"image": {"tag": "next"}}), "Job").keys()


def test_airflow_accepts_the_generated_keys():
    data = of_kind(rendered(DEFAULT), "Secret")["vidann-generated"]["data"]
    key = base64.b64decode(data["airflow-fernet-key"])
    assert Fernet(key).decrypt(Fernet(key).encrypt(b"text")) == b"text"
    assert len(base64.b64decode(data["airflow-jwt-secret"])) >= 64


def test_an_existing_secret_may_have_its_own_keys_and_a_share_is_mounted():
    pods = pod_templates(rendered(EXTERNAL))
    assert ("vidann-postgresql", "uri") in secrets_of(pods["worker"]["spec"]["containers"][0])
    assert {name for name, pod in pods.items() if "/videos" in json.dumps(pod)} == {
        "api",
        "worker",
        "live-worker",
        "doctor",
    }
    assert all(pod["spec"]["imagePullSecrets"] for pod in pods.values())


def test_only_a_pod_with_a_volume_of_its_own_has_its_files_given_to_its_group():
    pods = pod_templates(rendered(EXTERNAL)) | pod_templates(rendered(DEFAULT))
    assert {name for name, pod in pods.items() if "fsGroup" in pod["spec"]["securityContext"]} == {"postgresql", "s3"}


def test_a_component_adds_to_what_all_pods_have():
    pods = pod_templates(render({"pods": {"nodeSelector": {"a": "1"}}, "workers": {"nodeSelector": {"b": "2"}}}))
    selectors = {name: pod["spec"]["nodeSelector"] for name, pod in pods.items()}
    assert selectors.pop("worker") == {"a": "1", "b": "2"}
    assert all(selector == {"a": "1"} for selector in selectors.values())


def test_a_port_is_open_to_exactly_the_pods_that_use_it():
    objects = rendered(DEFAULT)
    pods, peers = pod_templates(objects), admitted(objects)
    closed = of_kind(objects, "NetworkPolicy")["vidann-default"]["spec"]
    assert "ingress" not in closed
    assert selected(pods, closed["podSelector"]["matchLabels"]) == set(pods)
    for server, sign in {"postgresql": "@vidann-postgresql", "redis": "@vidann-redis", "s3": "VIDANN_S3_"}.items():
        assert peers.pop(server) == {name for name, pod in pods.items() if sign in json.dumps(pod)}
    assert peers == {
        "airflow-api-server": {"airflow-worker"},
        "airflow-worker": {"airflow-api-server", "airflow-worker"},
    }


def test_a_published_port_is_open_to_all_unless_peers_are_named():
    published = admitted(render(MONITORED | {"airflow": {"ingress": {"enabled": True, "host": "example.com"}}}))
    assert published["metrics"] == published["airflow-api-server"] == {"anyone"}
    named = admitted(rendered(PRODUCTION))
    assert (named["metrics"], named["airflow-api-server"]) == ({"others"}, {"others", "airflow-worker"})


def test_the_schema_has_the_settings_that_vidann_has():
    offered, real = SCHEMA["properties"]["settings"]["properties"], Settings.model_json_schema()["properties"]
    assert offered.keys() == {name for name in real if not SET_BY_THE_CHART.fullmatch(name)}
    for name, rule in offered.items():
        wanted = real[name].get("anyOf", [real[name]])[0]
        for key in ["type", "minimum", "exclusiveMinimum", "maximum"]:
            assert rule.get(key) == wanted.get(key), name
    assert SCHEMA["definitions"]["queues"]["items"]["enum"] == list(QUEUES)


def test_settings_reach_vidann_as_they_were_written(monkeypatch):
    settings = {"refresh_budget": 2_000_000, "starter_tags": False, "sidecar_seconds": 0, "threshold": 0.25}
    sources = ["s3://one", 's3://two/a: "b" #c']
    objects = render({"settings": settings, "sources": sources})
    for name, value in of_kind(objects, "ConfigMap")["vidann-settings"]["data"].items():
        monkeypatch.setenv(name, value)
    assert Settings.load().export().items() >= (settings | {"sources": "\n".join(sources)}).items()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"settings": {"tpo": 3}}, "'tpo' not allowed"),
        ({"settings": {"s3_secret_key": "in plain text"}}, "'s3_secret_key' not allowed"),
        ({"workers": {"replica": 3}}, "'replica' not allowed"),
        ({"postgresql": {"bundled": False}}, "set postgresql.existingSecret"),
        ({"redis": {"bundled": False}}, "set redis.existingSecret"),
        ({"s3": {"bundled": False}}, "set s3.library"),
        ({"s3": {"endpoint": "https://minio"}}, "Set s3.bundled to false"),
        ({"sourcesS3": {"existingSecret": "own"}}, "Set sourcesS3.endpoint"),
        ({"listener": {"enabled": True}}, "announces no uploads"),
        ({"sources": ["/videos2"], "extraVolumeMounts": [{"name": "v", "mountPath": "/videos"}]}, "read /videos2"),
        ({"settings": {"replicas": 2}}, "shardNodes.replicas must be"),
        ({"workers": {"replicas": 0}}, "No worker serves the queue extract"),
        ({"workers": {"autoscaling": SCALED}}, "turn metrics.serviceMonitor.enabled on"),
        ({"workers": {"autoscaling": SCALED | {"minReplicas": 11}}, **MONITORED}, "more than its maxReplicas"),
        ({"gpuWorkers": {"enabled": True}}, "Set gpuWorkers.imageTag"),
        ({"airflow": {"ingress": {"enabled": True}}}, "airflow.ingress.host"),
    ],
)
def test_wrong_values_are_refused(values, message):
    with pytest.raises(HelmError, match=message):
        render(values)
