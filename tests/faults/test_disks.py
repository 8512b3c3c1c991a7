"""A limit on the size of files stands for a full disk, since it needs no privilege."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import pytest

from tests.faults.harm import failed_checks
from tests.libraries import stored_state
from tests.web.serving import refused
from vidann.core.errors import Unavailable
from vidann.storage.objects import FolderStore

resource = pytest.importorskip("resource")
VIDANN = [sys.executable, "-B", "-m", "vidann"]  # At the limit Python would leave half of a .pyc file.
ROOM = 36_000
"""Enough to open the catalog."""


def cramped(home, *arguments, room=ROOM, output=subprocess.DEVNULL):
    """The error of a command that runs out of room."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    start = [sys.executable, "-B", "-c", f"{limit}; from vidann.cli import main; main()"]
    variables = os.environ | {"VIDANN_HOME": str(home), "VIDANN_PROCESSES": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([*start, *arguments], env=variables, stdout=output, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert re.search(r"^error: .*Check .*space", done.stderr, re.MULTILINE), done.stderr


def test_each_step_stops_on_a_full_disk_and_goes_on_when_there_is_room(library, home, clips):
    def idle():
        library.services.catalog.close()  # The last connection takes the log away.

    cramped(home, "ingest", clips.new, room=0)
    library.ingest(clips.new)
    for step in ("extract", "rebuild", "annotate"):
        before = library.status()
        idle()
        cramped(home, step)
        after = library.status()
        assert (after.failed, after.problems, after.snapshot) == (0, before.problems, before.snapshot)
        getattr(library, step)()
    assert (library.status().annotated, library.status().waiting) == (18, 0)
    assert not failed_checks(library)
    assert not list(home.rglob("*.part"))


@pytest.mark.parametrize("arguments", [["export", "cat-1.mp4"], ["status"]])
def test_output_to_a_full_disk_is_an_error(home, tmp_path, arguments):
    with (tmp_path / "output").open("wb") as output:
        output.seek(ROOM)
        cramped(home, *arguments, output=output)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux changes the limit of another process.")
def test_a_server_refuses_an_upload_for_as_long_as_its_disk_is_full(library, home, clips):
    before, video = stored_state(library), (clips.new / "upload-1.mp4").read_bytes()
    serve = [*VIDANN, "serve", "--home", home, "--port", "0", "--no-work"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            upload = partial(httpx.put, f"{url}/api/v1/video/file?id=new", content=video, timeout=120)
            assert httpx.get(f"{url}/api/v1/status", timeout=120).is_success
            usual = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (len(video) - 1, usual[1]))
            assert re.match(r"503 .*space", refused(upload()))
            assert stored_state(library) == before
            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, usual)
            assert upload().is_success
        finally:
            server.kill()
    assert library.extract().videos == 1


def test_a_folder_that_cannot_be_written_or_listed_is_named(library, home):
    (home / "locks").rename(home / "away")
    (home / "locks").touch()
    with pytest.raises(Unavailable, match=r"locks: .* permissions"):
        library.rebuild()
    with pytest.raises(Unavailable, match=r"locks: .* permissions"):
        list(FolderStore(home).list("locks/"))


def test_a_write_does_not_lose_its_folder_to_a_delete(tmp_path):
    store = FolderStore(tmp_path)

    def churn(name):
        for _ in range(100):
            store.put(f"scratch/shared/{name}", b"written")
            store.delete([f"scratch/shared/{name}"])

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(churn, "abc"))
    assert not list(store.list("scratch/"))
