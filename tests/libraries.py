"""Small libraries, and ways to step into the middle of their work."""

import json
import shutil
import time
from concurrent.futures import Future

from vidann.pipeline.tasks import run_task


class InlineRunner:
    """Runs each task in the test's own process, which spares starting workers and lets a test act between tasks."""

    def __init__(self):
        self.services = None
        self.before = {}
        self.ran = []

    def slots(self, task):
        return 0 if task == "extract_live" else 1

    def submit(self, task, **arguments):
        self.before.pop(task, lambda: None)()
        self.ran.append(task)
        future = Future()
        future.set_result(json.loads(json.dumps(run_task(self.services, task, json.loads(json.dumps(arguments))))))
        return future

    def check(self):
        return "Inline."

    def stop(self):
        pass


def run_inline(library):
    runner = InlineRunner()
    runner.services = library.services
    object.__setattr__(library.services, "runner", runner)
    return library


def copy_clips(clips, folder, subjects=("cat", "coffee", "rocket")):
    folder.mkdir(parents=True, exist_ok=True)
    for subject in subjects:
        for path in clips.tagged.glob(f"{subject}*"):
            shutil.copy(path, folder)
    return folder


def write_manifest(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def edit_sidecar(video, **fields):
    sidecar = video.with_suffix(".json")
    sidecar.write_text(json.dumps((json.loads(sidecar.read_text()) if sidecar.exists() else {}) | fields))


def stored_state(library):
    """Every video's suggestions, in a form that two libraries can be compared by."""
    ids = [change.id for change in library.changes() if not change.removed]
    return {video_id: [(tag.tag, tag.score) for tag in library.show(video_id).tags] for video_id in sorted(ids)}


def cited(video):
    return {similar.id for tag in video.tags for similar in tag.evidence.videos}


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result
