"""The stack of `make cluster`, on its default schedules: Airflow with CeleryExecutor, Redis, PostgreSQL and MinIO."""

import json
import socket
import subprocess

import httpx
import psutil
import pytest

from stack.cluster import Cluster
from stack.host import HOST, StackError
from stack.install import NotInstalled, program
from stack.servers import alive, wait_until
from stack.services import chosen_settings, inherited, scratch_folder
from tests.servers import missing
from vidann.concepts.definitions import Concept
from vidann.demo.clips import TAGGED
from vidann.storage import concepts


@pytest.fixture
def cluster():
    try:
        program("postgres")
    except NotInstalled as error:
        missing(str(error))
    with scratch_folder() as folder:
        cluster = Cluster(folder, processes=1)
        yield cluster
        for log in cluster.logs.glob("*.log"):
            print(f"--- {log}\n{log.read_text(errors='replace')[-600:]}")  # Shown if the test failed.
        print(*task_messages(cluster), sep="\n")


def task_messages(cluster):
    logs = sorted(cluster.airflow.folder.glob("logs/dag_id=*/**/*.log"))
    lines = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
    told = [line for line in lines if line["level"] == "error" or line.get("logger", "").startswith("vidann")]
    return [f"{line['event']} {line.get('error_detail', '')}" for line in told]


@pytest.mark.timeout(900)
def test_uploads_get_suggestions_through_airflow_with_nobody_touching_anything(cluster, clips):
    late, *new = sorted(clips.new.iterdir())
    with cluster.running() as supervisor:
        cluster.upload(*sorted(clips.tagged.iterdir()), *new)
        cluster.settle(videos=len(new) + len(list(clips.tagged.glob("*.mp4"))))
        assert cluster.airflow.runs("vidann_rebuild", "success")[0]["run_type"] == "asset_triggered"

        rebuild_by_hand(cluster)
        for path in new:
            tags = {tag for shown in clips.subjects[path.name] for _, text in TAGGED[shown] for tag in text.split(", ")}
            assert cluster.suggested(path.name)[0] in tags

        one_more_upload_is_all_that_is_processed(cluster, late)
        assert clips.subjects[late.name][0] in cluster.suggested(late.name)
        hits = cluster.postgres.query("vidann", "SELECT concept FROM concept_hits WHERE video_id = :id", id=late.name)
        assert (clips.subjects[late.name][0],) in hits
        (plugin,) = [one for one in cluster.airflow.api("GET", "plugins")["plugins"] if one["name"] == "vidann"]
        assert httpx.get(plugin["external_views"][0]["href"], trust_env=False).text.startswith("<!doctype html>")
        assert late.name in shell(cluster, f"vidann show {late.name}")
        assert not cluster.airflow.runs("~", "failed")

        an_outage_turns_ingest_red_and_names_the_cause(cluster)
        with pytest.raises(StackError, match="already running"), Cluster(cluster.folder).running():
            pass

        started = psutil.Process(supervisor.pid).children(recursive=True)
        assert Cluster(cluster.folder).stop()
        supervisor.wait()
    wait_until(lambda: not any(map(alive, started)), "A process outlived the cluster.", 30)

    with Cluster(cluster.folder).postgres as postgres:
        assert cluster.suggested(late.name)
        old_history_is_forgotten(cluster, postgres)


def rebuild_by_hand(cluster):
    """The first snapshot may have been built before the last tagged clip was in."""
    with cluster.library() as library:
        first = library.status()
        with library.services.catalog.write() as db:  # Defined only, so that it is the DAG that trains them.
            concepts.define(db, [concepts.Defined(Concept(subject, subject), "learned") for subject in TAGGED])
        run = cluster.airflow.trigger("vidann_rebuild")
        cluster.airflow.trigger("vidann_maintenance")
        cluster.settle(first.videos)
        assert run in [run["dag_run_id"] for run in cluster.airflow.runs("vidann_rebuild", "success")]
        assert cluster.airflow.runs("vidann_maintenance", "success")
        snapshots = cluster.postgres.query("vidann", "SELECT DISTINCT snapshot FROM suggested_tags")
        assert snapshots == [(library.status().snapshot,)] != [(first.snapshot,)]


def one_more_upload_is_all_that_is_processed(cluster, late):
    def stored():
        others = "SELECT * FROM suggested_tags WHERE video_id <> :id ORDER BY video_id, rank"
        return cluster.postgres.query("vidann", others, id=late.name)

    def totals():
        done = "SELECT sum(value) FROM counters WHERE name LIKE :step"
        return [cluster.postgres.query("vidann", done, step=f"{step}:%")[0][0] for step in ["extracted", "annotated"]]

    before, (extracted, annotated) = stored(), totals()
    cluster.upload(late)
    cluster.wait(lambda: cluster.suggested(late.name), "the late upload")
    assert stored() == before
    assert totals() == [extracted + 1, annotated + 1]


def an_outage_turns_ingest_red_and_names_the_cause(cluster):
    cluster.supervisor.stop("listener")
    cluster.supervisor.stop("minio")
    cluster.wait(lambda: cluster.airflow.runs("vidann_ingest", "failed"), "a failed ingest")
    assert any(message.startswith("FAILED: s3://uploads") for message in task_messages(cluster))


def old_history_is_forgotten(cluster, postgres):
    def runs():
        return postgres.query("airflow", "SELECT count(*) FROM dag_run WHERE dag_id = 'vidann_ingest'")[0][0]

    assert runs() > 1
    shell(cluster, "python -m workers airflow-history --days 0 --once")
    assert runs() == 1
    assert not list(cluster.airflow.folder.glob("logs/dag_id=*/run_id=*"))


def shell(cluster, command):
    script = f". {cluster.folder / 'env'} && {command}"
    return subprocess.run(["sh", "-c", script], env=inherited(), check=True, capture_output=True, text=True).stdout


def test_make_cluster_takes_the_shells_settings_but_none_of_its_places(tmp_path, monkeypatch):
    places = ["home", "s3_endpoint", "s3_secret_key", "sources", "sources_s3_endpoint"]
    given = dict.fromkeys(places, "elsewhere") | {"object_store": "s3://elsewhere", "encoder": "jec", "replicas": "1"}
    for name, value in given.items():
        monkeypatch.setenv(f"VIDANN_{name.upper()}", value)
    settings = Cluster(tmp_path, **chosen_settings()).settings
    assert (settings["encoder"], settings["replicas"], settings["shards"]) == ("jec", 1, 2)
    assert "elsewhere" not in str(settings)


def test_a_port_that_another_program_took_is_named(cluster):
    with socket.create_server((HOST, cluster.airflow.port)):
        with pytest.raises(StackError, match=f"port {cluster.airflow.port}"), cluster.running():
            pass
        assert not cluster.stop()
