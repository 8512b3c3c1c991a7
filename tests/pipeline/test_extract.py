import json
import shutil

import pytest

from tests.libraries import edit_sidecar
from vidann.core.errors import Unavailable
from vidann.storage import packs


def before_first_commit(monkeypatch, action):
    real = packs.write_pack

    def write(*arguments):
        monkeypatch.setattr(packs, "write_pack", real)
        action()
        return real(*arguments)

    monkeypatch.setattr(packs, "write_pack", write)


def test_an_undecodable_file_is_set_aside_until_retried_or_replaced(library, folder):
    (folder / "broken.mp4").write_bytes(b"not a video" * 100)
    run = library.run(folder)
    assert (run.extracted.videos, run.annotated) == (12, 12)
    assert str(folder / "broken.mp4") in run.extracted.set_aside[0]
    assert (library.status().failed, library.show("broken.mp4").state) == (1, "failed")
    assert library.run(folder).extracted.set_aside == []
    assert library.retry().queued == 1
    assert len(library.extract().set_aside) == 1
    shutil.copy(folder / "cat-1.mp4", folder / "broken.mp4")
    library.run(folder)
    assert (library.status().failed, library.show("broken.mp4").state) == (0, "annotated")


def test_an_unmounted_share_sets_nothing_aside(library, folder):
    library.ingest(folder)
    away = folder.rename(folder.with_name("away"))
    assert len(library.extract().postponed) == 12
    assert (library.status().failed, library.status().waiting) == (0, 12)
    away.rename(folder)
    assert library.extract().videos == 12


def test_a_failing_object_store_marks_nothing_done_or_failed(library, folder):
    library.ingest(folder)
    obstacle = library.settings.home / "objects"
    obstacle.parent.mkdir(exist_ok=True)
    obstacle.write_text("")
    with pytest.raises(Unavailable):
        library.extract()
    assert (library.status().extracted, library.status().failed) == (0, 0)
    obstacle.unlink()
    assert library.extract().videos == 12


def test_a_file_that_grew_after_ingest_waits_for_the_next(library, clips, tmp_path):
    video, whole = tmp_path / "a.mp4", (clips.new / "upload-5.mp4").read_bytes()
    video.write_bytes(whole[:1000])
    library.ingest(video)
    video.write_bytes(whole)
    assert "changed since it was ingested" in library.extract().postponed[0]
    assert library.run(video).extracted.videos == 1


def test_a_video_replaced_removed_or_edited_in_mid_step_is_not_overwritten(library, folder, clips, monkeypatch):
    def interfere():
        shutil.copy(clips.new / "upload-5.mp4", folder / "cat-1.mp4")
        edit_sidecar(folder / "cat-3.mp4", title="Edited")
        library.ingest(folder)
        library.remove("cat-2.mp4")

    before_first_commit(monkeypatch, interfere)
    library.run(folder)
    assert (library.show("cat-1.mp4").shot_count, library.show("cat-3.mp4").title) == (2, "Edited")
    status = library.status()
    assert (status.videos, status.extracted, status.annotated, status.waiting) == (11, 11, 11, 0)


@pytest.mark.parametrize("open_library", ["sqlite"], indirect=True)
def test_every_file_of_the_zoo_is_read_with_its_length_or_refused(library, real_data):
    expected = [json.loads(line) for line in (real_data / "expected" / "zoo.jsonl").read_text().splitlines()]
    library.ingest(*(real_data / "zoo" / entry["path"] for entry in expected))
    (refused,) = library.extract().set_aside
    assert "audio_with_cover_art.mp3" in refused
    for entry in expected:
        if entry["frames"]:
            assert library.show(entry["path"]).duration == pytest.approx(entry["first_to_last_frame_s"], abs=0.02)
