"""The server as a whole system."""

import json
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil

from tests.libraries import copy_clips, run_inline, until
from tests.web.serving import calling
from vidann import Library
from vidann.web import background

REVIEWERS = 20


def upload(api, clip, video_id, **details):
    api.put("/video/file", params={"id": video_id, **details}, content=clip.read_bytes()).raise_for_status()


def suggested(api, video_id):
    return [tag["tag"].lower() for tag in api.get("/video", params={"id": video_id}).json()["tags"]]


def decide(api, video_id, tag, verdict):
    return api.post("/decisions", json={"decisions": [{"id": video_id, "tag": tag, "verdict": verdict}]})


def undo_brings_back(api, video_id, tag):
    decide(api, video_id, tag, "reject")
    assert tag not in suggested(api, video_id)
    decide(api, video_id, tag, "undo")
    until(lambda: tag in suggested(api, video_id))


def test_one_command_learns_from_uploads_and_stops_on_ctrl_c(tmp_path, clips):
    command = [sys.executable, "-m", "vidann", "serve", "--port", "0", "--home", str(tmp_path / "library")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            with httpx.Client(base_url=f"{url}/api/v1", timeout=60) as api:
                api.put("/video/file?id=broken", content=b"no video")
                for clip in sorted(copy_clips(clips, tmp_path / "videos").glob("*.mp4")):
                    details = json.loads(clip.with_suffix(".json").read_text())
                    upload(api, clip, clip.stem, **({} if clip.stem == "cat-4" else {"tags": details["tags"]}))
                until(lambda: "cat" in suggested(api, "cat-4"))
                assert api.get("/video?id=broken").json()["state"] == "failed"
                undo_brings_back(api, "cat-4", "cat")
                for number, clip in enumerate(clips.new.glob("*.mp4")):
                    upload(api, clip, f"new-{number}")
                    upload(api, clip, f"copy-{number}")
                until(lambda: api.get("/duplicates").json()["items"])
                upload(api, clips.tagged / "retina-1.mp4", "in the middle")
            children = psutil.Process(server.pid).children(recursive=True)
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()
        assert not re.search("Traceback|ERROR", server.stderr.read())
    assert children
    until(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))


def test_a_failing_step_holds_up_no_other_and_is_tried_again(taught, tmp_path, clips, monkeypatch, caplog):
    monkeypatch.setattr(background, "AFTER_FAILURE_SECONDS", 0.1)
    monkeypatch.setattr(background, "LOOK_SECONDS", 0.1)
    taught.register("text", title="Falcon 9 on the launch pad")
    with calling(taught.settings.changed(sources=str(tmp_path / "unmounted")), work=True) as api:
        until(lambda: "`ingest` failed" in caplog.text and "launch pad" in suggested(api, "text"))
        (tmp_path / "share").mkdir()
        (tmp_path / "share" / "late.mp4").write_bytes((clips.tagged / "retina-1.mp4").read_bytes())
        (tmp_path / "share").rename(tmp_path / "unmounted")
        until(lambda: api.get("/video?id=late.mp4").json().get("state") == "annotated")


def test_on_a_cluster_uploads_and_undos_wait_for_no_scheduler(cluster_settings, start_service, clips, tmp_path):
    start_service("work", processes=2)
    start_service("node", "a")
    with Library(**cluster_settings) as library:
        library.run(copy_clips(clips, tmp_path / "videos", ["cat", "rocket"]))
        library.ingest(clips.new, backfill=True)
        backlog = library.status().waiting
        # The workers do not share the server's folder.
        with calling(cluster_settings | {"home": tmp_path / "server"}, work=True) as api:
            upload(api, clips.tagged / "cat-1.mp4", "upload")
            until(lambda: "cat" in suggested(api, "upload"))
            undo_brings_back(api, "upload", "cat")
        assert library.status().waiting == backlog > 0


def test_twenty_reviewers_lose_no_decision_during_a_rebuild(either_side, clips, tmp_path):
    with run_inline(Library(**either_side)) as library:
        library.run(copy_clips(clips, tmp_path / "videos"))
        ids, rebuilt = [change.id for change in library.changes()], threading.Event()
        deciding = threading.Barrier(REVIEWERS + 1)

        def review(reviewer):
            made = []
            deciding.wait()
            while not rebuilt.is_set() or len(made) < 3:
                video_id, verdict = ids[(reviewer + len(made)) % len(ids)], ("accept", "reject")[len(made) % 2]
                made.append((video_id, f"tag {reviewer} {len(made)}", verdict))
                api.get("/queue").raise_for_status()
                decide(api, *made[-1]).raise_for_status()
                rebuilt.wait(0.5)
            return made

        with calling(either_side) as api, ThreadPoolExecutor(REVIEWERS) as threads:
            reviews = threads.map(review, range(REVIEWERS))
            try:
                deciding.wait()
                assert library.rebuild().published
            finally:
                rebuilt.set()
            made = {decision for own in reviews for decision in own}
        library.annotate()
        stored = {
            (video.id, tag, verdict)
            for video in map(library.show, ids)
            for verdict, tags in (("accept", video.accepted), ("reject", video.rejected))
            for tag in tags
        }
        assert stored == made


def test_an_evaluation_tells_why_it_failed_and_ends_with_the_server(tmp_path, monkeypatch):
    def endless(library):
        began.set()
        try:
            until(lambda: library.services.progress("Evaluating", 0, None))
        finally:
            ended.set()

    began, ended = threading.Event(), threading.Event()
    with calling({"home": tmp_path, "processes": 1}) as api:
        api.post("/evaluation")
        assert "no tagged videos" in until(lambda: api.get("/evaluation").json()["problem"])
        until(lambda: not api.get("/evaluation").json()["running"])
        monkeypatch.setattr(Library, "evaluate", endless)
        assert api.post("/evaluation").json() == {"report": False, "made_at": None, "running": True, "problem": None}
        until(began.is_set)
    assert ended.is_set()
