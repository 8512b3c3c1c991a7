"""Files as they really arrive in a folder."""

import shutil

import pytest

from tests.libraries import cited, copy_clips, edit_sidecar
from tests.media.clips import RATE, encode, pan
from tests.pitfalls.footage import pictures_in, save, scores
from vidann.processes.decoder import Decoder

THREE_SHOTS = pan(1, 50) + pan(2, 50) + pan(3, 50)
WHOLE = (pytest.approx(149 / RATE), 3, None)


def state(library, video_id):
    video = library.show(video_id)
    return video.duration, video.shot_count, video.reason


@pytest.mark.parametrize("format", ["mp4", "matroska"])
@pytest.mark.parametrize("room", [b"", b"\0"], ids=["growing", "allocated first"])
def test_a_file_that_is_still_being_copied_in_is_picked_up_once_whole(library, tmp_path, format, room):
    data, video = encode(THREE_SHOTS, format=format), tmp_path / "videos" / "a.mp4"
    video.parent.mkdir()
    for copied in (0, len(data) // 2):
        video.write_bytes(data[:copied] + room * (len(data) - copied))
        library.run(video.parent)
        assert not library.status().videos or library.show("a.mp4").reason
    video.write_bytes(data)
    assert library.run(video.parent).extracted.videos == 1
    assert (state(library, "a.mp4"), library.status().failed) == (WHOLE, 0)
    assert library.run(video.parent).extracted.videos == 0


def test_a_short_decode_is_recorded(library, tmp_path):
    data = encode(THREE_SHOTS, muxing={"movflags": "faststart"})
    (tmp_path / "a.mp4").write_bytes(data[: len(data) * 2 // 3])
    assert len(library.run(tmp_path / "a.mp4").extracted.warnings) == 1
    duration, shots, reason = state(library, "a.mp4")
    assert (2 < duration < 5, shots > 1) == (True, True)
    assert f"only its first {duration:.1f} s" in reason


def test_metadata_that_is_not_utf8_is_ingested(library, tmp_path):
    def setup(container, track):
        container.metadata["title"] = track.metadata["title"] = "Caf? tour"

    (tmp_path / "a.mkv").write_bytes(encode(THREE_SHOTS, format="matroska", setup=setup).replace(b"Caf?", b"Caf\xe9"))
    library.run(tmp_path / "a.mkv")
    assert (library.show("a.mkv").title, state(library, "a.mkv")) == ("Caf\ufffd tour", WHOLE)


def test_a_file_that_crashes_the_decoder_fails_alone(library, clips, tmp_path, monkeypatch):
    monkeypatch.setattr(Decoder, "module", "tests.processes.faulty_decoder")
    folder = copy_clips(clips, tmp_path / "videos", ["cat", "rocket"])
    shutil.copy(clips.new / "upload-1.mp4", folder / "crash.mp4")
    assert library.run(folder).annotated == 8
    assert library.show("crash.mp4").state == "failed"
    assert "crashes the decoder" in library.show("crash.mp4").reason


def test_renditions_vote_as_one_video_and_segments_not_at_all(library, clips, tmp_path):
    folder = copy_clips(clips, tmp_path / "videos", ["coffee", "rocket"])
    cat = pictures_in(clips.tagged / "cat-1.mp4")
    for height, step in ((360, 4), (720, 2), (1080, 1)):
        save(folder / f"talk_{height}p.mp4", [picture[::step, ::step] for picture in cat])
    edit_sidecar(folder / "talk.mp4", tags=["only mine", "coffee"])
    for number in range(3):
        save(folder / "hls" / f"out{number}.ts", cat, format="mpegts")
    (folder / "hls" / "index.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:2\nout0.ts\nout1.ts\nout2.ts\n")
    library.run(folder)
    assert (library.status().videos, library.show("talk_720p.mp4").uploader_tags) == (11, ("only mine", "coffee"))
    assert "only mine" not in scores(library.suggest_now(clips.new / "upload-1.mp4", threshold=0))
    (like_it,) = library.suggest(clips.new / "upload-1.mp4", threshold=0)
    assert all(sum(video.id.startswith("talk") for video in tag.evidence.videos) <= 1 for tag in like_it.tags)
    assert not any(other.startswith("talk") for other in cited(library.show("talk_720p.mp4")))
