import re
import stat
import subprocess

import pytest

from stack.install import NotInstalled, program
from stack.services import inherited
from tests.deploy.containers import checkout, compose_config
from tests.servers import missing
from vidann import __version__


@pytest.fixture
def clone(tmp_path):
    try:
        program("docker-compose")
    except NotInstalled as error:
        missing(str(error))
    return checkout(tmp_path)


def test_ports_are_local_images_are_pinned_and_services_are_watched(clone):
    services = compose_config(clone)["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert all(re.search(r":\d+\.\d+", service["image"]) for service in services.values())
    assert services["worker"]["image"] == f"vidann:{__version__}"
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"setup", "airflow-history"}


def test_without_secrets_it_says_how_to_make_them(clone):
    (clone / ".env").unlink()
    with pytest.raises(AssertionError, match="make up"):
        compose_config(clone)


def test_secrets_are_private_differ_between_clones_and_are_never_rewritten(clone, tmp_path_factory):
    written = (clone / ".env").read_text()
    assert stat.S_IMODE((clone / ".env").stat().st_mode) == 0o600
    other = (checkout(tmp_path_factory.mktemp("other")) / ".env").read_text()
    assert set(written.split()) & set(other.split()) == {"VIDANN_S3_ACCESS_KEY=vidann", "AIRFLOW_ADMIN_USER=admin"}
    subprocess.run(["make", "--always-make", ".env"], cwd=clone, capture_output=True)
    assert (clone / ".env").read_text() == written


def test_make_up_builds_over_no_image_of_your_own(clone):
    def builds():
        return "--build" in subprocess.check_output(
            ["make", "up", "COMPOSE=echo"], cwd=clone, env=inherited(), text=True
        )

    assert builds()
    with (clone / ".env").open("a") as file:
        file.write("VIDANN_IMAGE=vidann:gpu\n")
    assert not builds()


def test_the_decoding_workers_hold_none_of_airflows_secrets(clone):
    assert not [name for name in compose_config(clone)["services"]["worker"]["environment"] if "AIRFLOW" in name]


@pytest.mark.parametrize(("endpoint", "profiles"), [("https://minio.example.com", "minio"), ("", "")])
def test_another_s3_server_replaces_the_bundled_one(clone, endpoint, profiles):
    with (clone / ".env").open("a") as file:
        file.write("COMPOSE_FILE=docker-compose.yml:compose/own-s3.yml\n")
        file.write(f"VIDANN_S3_ENDPOINT={endpoint}\nCOMPOSE_PROFILES={profiles}\nVIDANN_S3_ACCESS_KEY=\n")
    services = compose_config(clone)["services"]
    assert ("s3" in services, "listener" in services) == (False, bool(profiles))
    assert "--create-source-buckets" not in services["setup"]["command"][-1]
    given = services["worker"]["environment"]
    assert (given["VIDANN_S3_ENDPOINT"], given["VIDANN_S3_ACCESS_KEY"]) == (endpoint, "")
