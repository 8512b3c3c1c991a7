import shutil
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from tests.libraries import until
from vidann.core.errors import Unavailable, UnreadableVideo
from vidann.processes.child import Child
from vidann.processes.decoder import Decoder
from vidann.settings import Settings


@pytest.mark.parametrize(
    ("fault", "error", "reason"),
    [
        ("crash", UnreadableVideo, "crashes the decoder"),
        ("hang", UnreadableVideo, "hangs the decoder"),
        ("swell", UnreadableVideo, "more than 500 MB"),
        ("killed", Unavailable, "stopped from outside"),
        ("circles", (UnreadableVideo, Unavailable), "hangs the decoder|reading stalled"),
        ("unsupported", UnreadableVideo, "decoding failed"),
        ("dead-read", Unavailable, "reading stalled"),
        ("dead-seek", Unavailable, "reading stalled"),
    ],
)
def test_a_fault_is_blamed_on_the_file_only_when_it_is_the_files(clips, tmp_path, monkeypatch, fault, error, reason):
    monkeypatch.setattr(Decoder, "module", "tests.processes.faulty_decoder")
    good = clips.new / "upload-5.mp4"
    bad = shutil.copy(good, tmp_path / f"{fault}.mp4")
    patience = 1.5 if fault in ("hang", "circles", "dead-read", "dead-seek") else 60
    with closing(Decoder(Settings(decoder_stall_seconds=patience, decoder_memory_mb=500))) as decoder:
        with pytest.raises(error, match=reason):
            decoder.shots(str(bad), 1)
        assert len(decoder.shots(str(good), 1)["spans"]) == 2


def test_a_slow_disk_is_no_stall(clips, tmp_path, monkeypatch):
    monkeypatch.setattr(Decoder, "module", "tests.processes.faulty_decoder")
    slow = shutil.copy(clips.new / "upload-5.mp4", tmp_path / "slow.mp4")
    with closing(Decoder(Settings(decoder_stall_seconds=3))) as decoder:
        assert len(decoder.shots(str(slow), 1)["spans"]) == 2


def test_a_child_that_a_kill_does_not_end_is_left_behind(monkeypatch):
    child = Child("vidann.worker")
    monkeypatch.setattr(subprocess.Popen, "kill", lambda _: None)
    child.close()
    assert not child.alive


def test_a_child_does_not_outlive_its_killed_parent():
    program = "from vidann.processes.child import Child; print(Child('vidann.worker').pid, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    assert until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
