"""The installed command, with its real worker processes."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.libraries import copy_clips, stored_state, until, write_manifest
from vidann import Library

VIDANN = Path(sys.executable).with_name("vidann")


def vidann(*arguments, status=0):
    done = subprocess.run([VIDANN, *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def records(*arguments, status=0):
    return [json.loads(line) for line in vidann(*arguments, "--json", status=status).stdout.splitlines()]


@pytest.fixture(scope="module")
def learnt(clips, tmp_path_factory):
    home = tmp_path_factory.mktemp("cli")
    return home, records("run", clips.tagged, "--home", home)


def test_the_demo_tags_clips_it_has_not_learnt_from(clips):
    done = vidann("demo", "--json", "--encoder", "siglip")
    found = {
        line["id"]: {tag["tag"].lower() for tag in line["tags"]} for line in map(json.loads, done.stdout.splitlines())
    }
    assert found.keys() == clips.subjects.keys()
    assert all(shown[0] in found[name] for name, shown in clips.subjects.items() if len(shown) == 1)
    assert "synthetic" in done.stderr
    assert done.stderr.rstrip().endswith("vidann run /path/to/your/videos")


def test_run_show_status_and_suggest_keep_their_json_shapes(learnt, clips):
    home, lines = learnt
    assert len(lines) == 32
    assert lines[0]["tags"][0].keys() == {"tag", "score", "evidence", "id"}
    assert records("--home", home, "show", lines[0]["id"]) == lines[:1]
    (status,) = records("status", "--home", home)
    assert [status[key] for key in ("videos", "extracted", "annotated", "failed")] == [32, 32, 32, 0]
    assert [line["id"] for line in records("snapshots", "list", "--home", home)] == [status["snapshot"]]
    options = ("--top", "7", "--threshold", "0", "--model", "nearest-shot", "--home", home)
    assert [len(line["tags"]) for line in records("suggest", clips.new, *options)] == [7] * 6


def test_evaluate_prints_each_protocol_and_writes_a_report(learnt, tmp_path):
    lines = records("evaluate", "--folds", "2", "--home", learnt[0], "--report", tmp_path / "report.html")
    assert {line["protocol"] for line in lines} == {"word-held-out", "one-tag-hidden", "tags-hidden", "pictures-only"}
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert len(records("snapshots", "--home", learnt[0])) == 1


def test_looking_imports_no_numeric_library(learnt):
    home, lines = learnt
    for arguments in (["--help"], ["status"], ["show", lines[0]["id"]]):
        command = [sys.executable, "-X", "importtime", "-m", "vidann", "--home", home, *arguments]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "typer" in imported
        assert not imported & {"numpy", "scipy", "numba", "av", "cv2"}


def test_shots_goes_on_past_a_bad_file(clips, tmp_path):
    (tmp_path / "bad.mp4").write_text("no")
    (line,) = records("shots", tmp_path / "bad.mp4", tmp_path / "absent.mp4", clips.new / "upload-5.mp4", status=1)
    assert [shot["start"] for shot in line["shots"]] == [0, 2]
    assert (line["id"], line["shots"][-1]["end"]) == ("upload-5.mp4", line["duration"])


def test_exit_statuses(tmp_path, clips):
    home = ("--home", tmp_path / "library")
    assert records("status", *home)[0]["videos"] == 0
    assert "Would ingest: 6 new" in vidann("run", clips.new, "--dry-run", *home).stderr
    assert not home[1].exists()
    assert "nothing to learn" in vidann("run", clips.new, *home).stderr
    assert "absent" in vidann("run", tmp_path / "absent", *home, status=1).stderr
    assert "no video 'x'" in vidann("show", "x", *home, status=1).stderr
    assert "VIDANN_ENCODER" in vidann("extract", "--encoder", "other", *home, status=2).stderr
    assert "FIELD=HEADER" in vidann("ingest", clips.new, "--column", "id", *home, status=2).stderr


def test_users_text_stays_text_on_a_terminal(tmp_path):
    home, title = ("--home", tmp_path / "library"), "[bold]x[/oops] \x1b[2J"
    vidann("ingest", write_manifest(tmp_path / "list.jsonl", [{"id": "[red]a", "title": title}]), *home)
    shown = vidann("show", "[red]a", *home).stdout
    assert "[bold]x[/oops]" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_rerun_takes_over_at_once_and_ends_as_an_undisturbed_run(learnt, clips, tmp_path, monkeypatch, how):
    monkeypatch.setenv("VIDANN_LEASE_SECONDS", "100000")
    home, command = tmp_path / "library", ("run", clips.tagged, "--home", tmp_path / "library")
    a_lease = "locks/" + "?" * 32
    for sign_of_work in (a_lease, "objects/snapshots/*/root*"):
        with subprocess.Popen([VIDANN, *command], stderr=subprocess.PIPE, text=True) as run:
            until(lambda pattern=sign_of_work: any(home.glob(pattern)))
            run.send_signal(how)
            assert "Traceback" not in run.stderr.read()
        assert run.returncode != 0
    vidann(*command)
    with Library(home) as interrupted, Library(learnt[0]) as undisturbed:
        assert (interrupted.status().failed, interrupted.status().waiting) == (0, 0)
        assert stored_state(interrupted) == stored_state(undisturbed)


def test_two_runs_at_once_end_as_one(clips, tmp_path):
    folder = copy_clips(clips, tmp_path / "videos")
    runs = [subprocess.Popen([VIDANN, "run", folder, "--home", tmp_path / "both"]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    vidann("run", folder, "--home", tmp_path / "one")
    with Library(tmp_path / "both") as both, Library(tmp_path / "one") as one:
        assert stored_state(both) == stored_state(one)


def test_review_and_tags(tmp_path):
    home = ("--home", tmp_path / "library")
    rows = [{"id": f"s{n}", "title": "Surfing big waves", "tags": ["surf", "ocean"]} for n in range(3)]
    vidann("run", write_manifest(tmp_path / "list.jsonl", [*rows, {"id": "new", "title": "Waves"}]), *home)
    vidann("review", "accept", "new", "surf", *home)
    decisions = write_manifest(tmp_path / "review.jsonl", [{"id": "new", "tag": "ocean", "decision": "reject"}])
    assert records("review", "import", decisions, *home)[0]["rejected"] == 1
    vidann("review", "reject", "nobody", "surf", *home, status=1)
    assert [records("show", "new", *home)[0][key] for key in ("accepted", "rejected")] == [["surf"], ["ocean"]]
    vidann("tags", "merge", "sea", "oceans", "ocean", *home)
    vidann("tags", "block", "surf", *home)
    listed = {line["tag"]: line for line in records("tags", *home)}
    assert (listed["surf"]["blocked"], listed["sea"]["merged_into"], listed["ocean"]["videos"]) == (True, "ocean", 3)
    assert "merged into ocean" in vidann("tags", *home).stdout
