"""A share that stops answering after its videos were ingested."""

import os
import time

import pytest

from tests.libraries import copy_clips, run_inline
from vidann import Library
from vidann.core.errors import Unavailable
from vidann.pipeline.extract import task
from vidann.processes import decoder, watchdog
from vidann.storage import work


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="a FIFO stands in for the share")
def test_its_videos_wait_and_the_others_go_on(clips, tmp_path, monkeypatch):
    monkeypatch.setattr(decoder.Decoder, "module", "tests.processes.faulty_decoder")
    monkeypatch.setattr(watchdog, "_PROBE_SECONDS", 1)
    started, child = [], decoder.Child
    monkeypatch.setattr(decoder, "Child", lambda *arguments: started.append(1) or child(*arguments))
    share, disk = copy_clips(clips, tmp_path / "share", ["cat"]), copy_clips(clips, tmp_path / "disk", ["rocket"])
    with run_inline(Library(tmp_path / "library", processes=1, decoder_stall_seconds=5)) as library:
        library.ingest(share, disk)
        for video in list(share.glob("*.mp4")):
            video.unlink()
            os.mkfifo(video)
        done = library.extract()
        assert sum("cat-" in reason and "reading stalled" in reason for reason in done.postponed) == 4
        # On a very busy machine, a sound file may miss the probe too, and then only waits.
        assert (done.videos + len(done.postponed), done.set_aside, library.status().failed) == (8, [], 0)
        assert done.videos
        assert len(started) == 2, "only the first stall costs a process"

        monkeypatch.setattr(watchdog, "_PROBE_SECONDS", 60)
        for video in list(share.glob("*.mp4")):
            video.unlink()
        copy_clips(clips, share, ["cat"])
        library.extract()
        assert library.status().extracted == 8


def test_a_run_ends_though_trying_all_its_videos_outlasts_the_wait_before_a_retry(
    library, clips, tmp_path, monkeypatch
):
    tries = []

    def stall(*_):
        tries.append(time.sleep(0.25))
        assert len(tries) < 100, "it goes round and round"
        raise Unavailable("reading stalled.")

    library.ingest(copy_clips(clips, tmp_path / "share"))
    monkeypatch.setattr(decoder.Decoder, "extract", stall)
    monkeypatch.setattr(task, "BATCH_SECONDS", 0.3)
    monkeypatch.setattr(work, "RETRY_SECONDS", 2)
    assert len(set(library.extract().postponed)) == 12
    assert (library.status().waiting, library.status().failed) == (12, 0)
