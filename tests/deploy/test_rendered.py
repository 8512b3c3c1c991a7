"""What Compose and the chart render really works, as far as that can be shown without containers."""

import configparser
import subprocess
import sys

import boto3
import httpx
import pytest
from sqlalchemy import NullPool, create_engine, text

from stack.host import HOST, ROOT
from stack.install import NotInstalled, program
from stack.servers import wait_until
from stack.services import inherited, scratch_folder
from tests.deploy import helm
from tests.deploy.containers import checkout, compose_config, from_chart, from_compose, image_variables
from tests.deploy.rehearsal import PATIENCE_SECONDS, Rehearsal
from tests.servers import missing
from vidann.settings import Settings

OTHERS = {"AIRFLOW_HOME", "AIRFLOW_CONFIG", "AIRFLOW_ADMIN_USER", "AIRFLOW_ADMIN_PASSWORD", "REVIEW_PAGE_URL"}
OTHERS |= {"POSTGRES_PASSWORD", "REDIS_PASSWORD"}  # The chart puts these into addresses.


@pytest.fixture(params=["compose", "chart"])
def deployment(request, tmp_path):
    """As it comes, but for an encoder that needs no download."""
    try:
        program("helm")
    except NotInstalled as error:
        missing(str(error))
    if request.param == "chart":
        return from_chart(helm.render({"settings": {"encoder": "jec"}}))
    (checkout(tmp_path) / "settings.env").write_text("VIDANN_ENCODER=jec\n")
    return from_compose(compose_config(tmp_path))


@pytest.fixture(scope="module")
def known_variables(tmp_path_factory):
    listing = [sys.executable, "-m", "airflow", "config", "list", "--defaults"]
    environment = inherited() | {"AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow"))}
    lines = subprocess.run(listing, env=environment, check=True, capture_output=True, text=True).stdout.splitlines()
    airflow = {line.removeprefix("# Variable: ") for line in lines if line.startswith("# Variable: ")}
    return {f"VIDANN_{name.upper()}" for name in Settings.model_fields} | airflow | OTHERS


def misspelt(deployment, known):
    """Neither program minds a variable that it does not know, so running them would not show one."""
    ours = [container for container in deployment.containers + deployment.tests if container.image.startswith("vidann")]
    names = {name for container in ours for name in container.environment}
    return (names | {name for name in image_variables() if name.startswith(("VIDANN", "AIRFLOW"))}) - known


def test_a_misspelt_variable_is_found(deployment, known_variables):
    container = next(container for container in deployment.containers if container.image.startswith("vidann"))
    wrong = {"VIDANN_REPLICA": "2", "AIRFLOW__API__PROT": "8080", "VIDAN_TOP": "3"}
    container.environment |= wrong
    assert misspelt(deployment, known_variables) == set(wrong)


def test_airflow_knows_every_shared_option(known_variables):
    options = configparser.ConfigParser()
    options.read(ROOT / "workers" / "airflow.cfg")
    names = {f"AIRFLOW__{section}__{name}".upper() for section in options.sections() for name in options[section]}
    assert names
    assert names <= known_variables


def test_on_a_small_disk_the_bundled_s3_has_room_for_both_buckets(deployment):
    (server,) = (container for container in deployment.containers if container.command[0] == "weed")
    server.command, server.after = [*server.command, "-volume.max=4"], []  # What it works out from 4 GB of free space.
    with scratch_folder() as folder, Rehearsal(deployment, folder) as running:
        running.run([server])
        client = s3_client(running)
        for bucket in ["vidann", "uploads"]:
            client.create_bucket(Bucket=bucket)
            client.put_object(Bucket=bucket, Key="first", Body=b"written")
            assert client.get_object(Bucket=bucket, Key="first")["Body"].read() == b"written"


@pytest.mark.timeout(1200)
def test_an_upload_gets_suggestions(deployment, known_variables, clips):
    assert not misspelt(deployment, known_variables)
    new = min(clips.new.iterdir())
    with scratch_folder() as folder, Rehearsal(deployment, folder) as running:
        try:
            running.run(deployment.containers)
            upload(running, [*sorted(clips.tagged.iterdir()), new])

            def tagged():
                running.check()
                return clips.subjects[new.name][0] in suggested(running, new.name)

            wait_until(tagged, "The upload got no suggestions.", PATIENCE_SECONDS, pause=1)
            running.run(deployment.tests)
            page, token = running.variable("REVIEW_PAGE_URL"), running.variable("VIDANN_API_TOKEN")
            with httpx.Client(base_url=page.replace("localhost", HOST), trust_env=False, timeout=60) as api:
                assert api.get("/api/v1/status").status_code == 401
                video = api.get("/api/v1/video", params={"id": new.name}, headers={"Authorization": f"Bearer {token}"})
            assert clips.subjects[new.name][0] in [tag["tag"] for tag in video.json()["tags"]]
            assert [log_in(running, password) for password in ["admin", None]] == [401, 201]
        finally:
            print(*running.logs(), sep="\n")  # Shown if the test failed.


def s3_client(running):
    return boto3.client(
        "s3",
        endpoint_url=running.variable("VIDANN_S3_ENDPOINT"),
        region_name="us-east-1",
        aws_access_key_id=running.variable("VIDANN_S3_ACCESS_KEY"),
        aws_secret_access_key=running.variable("VIDANN_S3_SECRET_KEY"),
    )


def upload(running, paths):
    client = s3_client(running)
    for path in paths:
        client.upload_file(str(path), running.variable("VIDANN_SOURCES").strip().removeprefix("s3://"), path.name)


def suggested(running, video_id):
    with create_engine(running.variable("VIDANN_DATABASE_URL"), poolclass=NullPool).connect() as db:
        return db.scalars(text("SELECT tag FROM suggested_tags WHERE video_id = :id"), {"id": video_id}).all()


def log_in(running, password):
    login = {"username": "admin", "password": password or running.variable("AIRFLOW_ADMIN_PASSWORD")}
    address = running.variable("AIRFLOW__CORE__EXECUTION_API_SERVER_URL").replace("/execution/", "/auth/token")
    return httpx.post(address, json=login, trust_env=False, timeout=60).status_code
