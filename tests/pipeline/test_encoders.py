"""Libraries on the learned encoder, which is downloaded on first use."""

import pytest

from tests.libraries import stored_state
from vidann.core.errors import Unavailable, VidannError

pytestmark = pytest.mark.parametrize("open_library", ["sqlite"], indirect=True)


def assert_kept(before, library):
    """Another batch may move a score's last digit."""
    now = stored_state(library)
    for video_id, tags in before.items():
        assert dict(now[video_id]) == pytest.approx(dict(tags), abs=0.001)


def test_a_library_with_no_tags_is_useful_on_day_one(open_library, clips, tmp_path):
    library = open_library(encoder="siglip", processes=2)
    assert library.run(clips.new).rebuilt.published
    assert any("cat" in tag.tag.lower() for tag in library.show("upload-1.mp4").tags[:3])
    assert library.rebuild(only_if_due=True).snapshot is None
    (tmp_path / "words.txt").write_text("retinal scan\n\nspace launch\n")
    assert library.add_tags(file=tmp_path / "words.txt") == 2
    library.run()
    assert "retinal scan" in [tag.tag for tag in library.show("upload-4.mp4").tags[:3]]


def test_the_old_encoder_serves_until_the_new_is_published_and_after_a_rollback(open_library, folder, clips):
    old = open_library()
    old.run(folder, clips.new / "upload-1.mp4")
    first, before = old.status().snapshot, stored_state(old)
    new = open_library(encoder="dinov2")
    assert "no dinov2" in new.rebuild().message
    new.ingest(clips.new / "upload-2.mp4")
    assert (new.extract().videos, new.annotate()) == (13 + 2, 14)
    assert new.show("upload-2.mp4").snapshot == first
    assert_kept(before, new)
    assert new.rebuild(only_if_due=True).published
    new.run(clips.new / "upload-3.mp4")
    assert new.status().encoder.startswith("dinov2")
    assert stored_state(new)["upload-1.mp4"] != before["upload-1.mp4"]

    old.rollback()
    old.run()
    assert old.status().encoder.startswith("jec")
    assert_kept(before, old)
    assert old.show("upload-3.mp4").snapshot == first


def test_a_model_that_cannot_be_had_is_an_error_and_no_video_is_blamed(open_library, clips, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    library = open_library(encoder="siglip", model_cache=tmp_path / "cache")
    with pytest.raises(Unavailable, match="siglip"):
        library.run(clips.new)
    status = library.status()
    assert (status.waiting, status.failed, status.encoder[:6]) == (6, 0, "siglip")
    with pytest.raises(VidannError, match="nowhere"):
        open_library(encoder="siglip", model_cache=tmp_path / "cache", model_folder=tmp_path / "nowhere").extract()
