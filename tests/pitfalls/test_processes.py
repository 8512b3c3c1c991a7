"""What a process holds: before it forks, and after long footage."""

import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import av
import pytest

from tests.media.clips import encode, scene
from vidann.processes.decoder import Decoder
from vidann.settings import Settings

# A cluster's worker is the only process that forks: Celery does, once `start` is called.
UP_TO_THE_FORK = """
import celery, psutil
def start(*_):
    print(psutil.Process().num_threads(), len(psutil.Process().net_connections("all")))
celery.Celery.start = start
from workers.app import main
main(["extract"])
"""


def test_a_worker_has_no_connection_or_thread_when_it_forks(request, cluster_settings):
    variables = {f"VIDANN_{name.upper()}": str(value) for name, value in cluster_settings.items()}
    output = subprocess.check_output(
        [sys.executable, "-c", UP_TO_THE_FORK],
        env=os.environ | variables,
        cwd=request.config.rootpath,
        stdin=subprocess.DEVNULL,
    )
    assert output.split()[-2:] == [b"1", b"0"]


@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
def test_long_4k_footage_takes_the_memory_of_a_short_clip(tmp_path):
    """MPEG streams can be joined end to end, which makes long footage for the price of encoding two shots."""
    frames = [av.VideoFrame.from_ndarray(scene(seed)).reformat(3840, 2160, "yuv420p") for seed in (1, 2)]
    options = {"preset": "ultrafast", "crf": "45"}
    piece = b"".join(encode([frame] * 8, rate=8, format="mpegts", options=options) for frame in frames)

    def peak(pieces):
        (tmp_path / "4k.ts").write_bytes(piece * pieces)
        assert decoder.extract(str(tmp_path / "4k.ts"), "jec", 1).duration == pytest.approx(2 * pieces, abs=1)
        status = Path(f"/proc/{decoder.prepare().pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    with closing(Decoder(Settings())) as decoder:
        short = peak(15)
        assert peak(45) < 1.2 * short
