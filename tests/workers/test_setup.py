"""The commands that containers run before and beside a service."""

import pytest

from stack.servers import wait_until


def test_setup_waits_for_a_server_that_is_late_and_creates_the_uploads_bucket(start_service, minio, bucket, tmp_path):
    minio.stop()
    setup = start_service("setup", "--create-source-buckets", sources=f"s3://{bucket.name}-uploads/new")
    wait_until(lambda: "Waiting." in (tmp_path / "setup-1.log").read_text(), "It never said why it waits.")
    minio.start()
    assert setup.wait() == 0
    assert f"{bucket.name}-uploads" in [found["Name"] for found in bucket.client.list_buckets()["Buckets"]]


def test_wait_gives_up_with_the_cause_until_setup_has_run(start_service, bucket, tmp_path):
    store = {"object_store": f"s3://{bucket.name}-new/library", "patience_seconds": 0.1}
    assert start_service("wait", **store).wait() == 1
    assert f"{bucket.name}-new" in (tmp_path / "wait-1.log").read_text()
    assert [start_service(command, **store).wait() for command in ["setup", "wait"]] == [0, 0]


def test_alive_means_that_a_worker_on_this_host_takes_tasks(start_service):
    assert start_service("alive").wait() == 1
    start_service("work", processes=1)
    wait_until(lambda: start_service("alive").wait() == 0, "The worker never counted as alive.")


@pytest.mark.parametrize("command", ["airflow-setup", "airflow-wait"])
def test_a_missing_airflow_variable_is_named(start_service, tmp_path, command):
    assert start_service(command).wait() == 2
    assert "AIRFLOW_" in (tmp_path / f"{command}-1.log").read_text()


def test_a_node_that_starts_during_an_outage_waits_for_the_catalog(start_service, postgres, tmp_path):
    postgres.stop()
    try:
        start_service("node", "a")
        wait_until(lambda: "Waiting." in (tmp_path / "node-1.log").read_text(), "It never said why it waits.", 60)
    finally:
        postgres.start()
    wait_until(lambda: "has started" in (tmp_path / "node-1.log").read_text(), "The node did not start.", 60)
