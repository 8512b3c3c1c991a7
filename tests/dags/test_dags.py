"""Airflow configures logging and more as it is imported, so it gets a process of its own."""

import json
import subprocess
import sys

import pytest

from stack.airflow import DAGS
from stack.host import ROOT
from stack.services import inherited

DESCRIBE = """
import json, runpy, sys
from pathlib import Path
from airflow.serialization.serialized_objects import DagSerialization

dags = {}
for path in Path().glob("*.py"):
    if dag := runpy.run_path(str(path)).get("dag"):
        dag.validate()
        DagSerialization.to_dict(dag)
        dags[dag.dag_id] = {
            "doc": dag.doc_md,
            "runs": dag.max_active_runs,
            "catchup": dag.catchup,
            "timed": bool(dag.dagrun_timeout or any(task.execution_timeout for task in dag.tasks)),
        }
heavy = sorted({"vidann", "av", "cv2", "numba"} & set(sys.modules))
Path(sys.argv[1]).write_text(json.dumps({"dags": dags, "heavy": heavy}))
"""


def run_with_airflow(code, home, *arguments):
    environment = inherited() | {"AIRFLOW_HOME": str(home)}
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env=environment, cwd=ROOT / "dags", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    run_with_airflow(DESCRIBE, home, home / "parsed.json")
    return json.loads((home / "parsed.json").read_text())


def test_each_dag_has_a_runbook_and_a_bound_on_its_runs(parsed):
    assert set(parsed["dags"]) == set(DAGS)
    for name, dag in parsed["dags"].items():
        assert "What to do" in dag["doc"]
        assert (dag["runs"], dag["catchup"]) == (2 if name == "vidann_ingest" else 1, False)


def test_a_backfill_s_extraction_has_no_time_limit(parsed):
    assert not parsed["dags"]["vidann_extract"]["timed"]


def test_parsing_the_dags_does_not_import_vidann(parsed):
    assert parsed["heavy"] == []


def test_airflow_s_executor_works_with_the_installed_celery(tmp_path):
    run_with_airflow("from airflow.providers.celery.executors.celery_executor import CeleryExecutor", tmp_path)
