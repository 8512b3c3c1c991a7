import os
import sys

import pytest

from tests.sources.reading import read, write
from vidann.core.uploads import Metadata
from vidann.sources import Files

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any name")


def test_videos_come_in_a_stable_order_with_their_relative_paths_as_ids(tmp_path):
    uploads, report = read(write(tmp_path, ["b/z.MOV", "b/c/y.mkv", "c.mp4", "a/x.webm", "a.ts"]))
    assert list(uploads) == ["a.ts", "c.mp4", "a/x.webm", "b/z.MOV", "b/c/y.mkv"]
    upload = uploads["b/z.MOV"]
    assert (upload.named, upload.metadata, upload.group_hint, upload.source) == (False, None, "", str(tmp_path))
    assert (upload.file.location, upload.file.size) == (str(tmp_path / "b" / "z.MOV"), 1)
    assert not report.problems


def test_other_files_are_counted_and_only_doubtful_ones_are_probed(tmp_path):
    names = ["a.jpg", "a.mp3", "a.srt", "._b.mp4", "b.mp4.part", "@eaDir/p.mp4", "list.csv", "x.m4s", "stray.json"]
    write(tmp_path, [*names, "odd.nut", "LICENSE", "still.gif"])
    asked = []
    uploads, report = read(tmp_path, holds_video=lambda location: asked.append(location) or location.endswith(".nut"))
    assert list(uploads) == ["odd.nut"]
    assert sorted(asked) == [str(tmp_path / name) for name in ("LICENSE", "odd.nut", "still.gif")]
    assert report.passed_over == {
        "images": 2,
        "audio files": 1,
        "hidden or partial files": 3,
        "streaming segments": 1,
        "manifests": 1,
        "other files": 3,
    }
    assert "list.csv" in report.notes[0]


@linux_only
def test_awkward_names_keep_their_ids_and_sidecars(tmp_path):
    names = ["a b+c%20#1", "-n", 'it\'s "x"', "動画", "back\\slash", "[1080]"]
    write(tmp_path, {f"{name}{end}": {"title": name} for name in names for end in (".mp4", ".json")})
    write(tmp_path, {"cafe\u0301.mp4": "x", "caf\u00e9.json": {"title": "caf\u00e9"}})
    uploads, _ = read(tmp_path)
    assert {id_: upload.metadata.title for id_, upload in uploads.items()} == {f"{n}.mp4": n for n in [*names, "café"]}


@linux_only
def test_names_that_are_not_utf8_can_be_stored_and_opened_again(tmp_path):
    folder, first, second = (os.fsdecode(name) for name in (b"d\xff", b"caf\xe9", b"caf\xe8"))
    write(tmp_path / folder, {f"{first}.mp4": "one", f"{second}.mp4": "two", f"{first}.json": {"title": "T"}})
    uploads, _ = read(tmp_path)
    assert list(uploads) == ["d\\xff/caf\\xe8.mp4", "d\\xff/caf\\xe9.mp4"]
    named, _ = read(tmp_path / folder / f"{first}.mp4")
    for upload in (uploads["d\\xff/caf\\xe9.mp4"], named["caf\\xe9.mp4"]):
        assert f"{upload.id}{upload.source}{upload.origin}{upload.file.location}".encode()
        assert upload.metadata.title == "T"
        with Files().open(upload.file.location) as stream:
            assert stream.read() == b"one"


@linux_only
def test_links_are_followed_once_and_pipes_are_refused(tmp_path):
    write(tmp_path, ["source/z/a.mp4", "elsewhere/b.mp4"])
    links = {"source/a": "z", "source/up": "..", "source/out": "../elsewhere", "elsewhere/loop": "."}
    for link, target in {**links, "source/out2": "../elsewhere", "source/self.mp4": "self.mp4"}.items():
        (tmp_path / link).symlink_to(target)
    os.mkfifo(tmp_path / "source" / "pipe.mp4")
    uploads, report = read(tmp_path / "source")
    assert list(uploads) == ["out/b.mp4", "z/a.mp4"]
    assert report.passed_over == {"repeated links": 4}
    assert "pipe.mp4 is a pipe" in report.problems[0]
    assert "self.mp4 is a broken link" in report.problems[1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"include": ("2024/",)}, ["2024/a.mp4", "2024/raw/b.mov"]),
        ({"include": ("*.mov", "#1.mp4")}, ["#1.mp4", "2024/raw/b.mov"]),
        ({"include": ("./2024",), "exclude": ("raw",)}, ["2024/a.mp4"]),
        ({"exclude": ("2024/**", "!*.mov")}, ["#1.mp4", "2024/raw/b.mov"]),
    ],
)
def test_patterns_narrow_a_folder(tmp_path, options, expected):
    uploads, report = read(write(tmp_path, ["#1.mp4", "2024/a.mp4", "2024/raw/b.mov"]), **options)
    assert list(uploads) == expected
    assert report.filtered


def test_segments_are_passed_over_but_numbered_episodes_are_not(tmp_path):
    stream = "#EXTM3U\n#EXT-X-TARGETDURATION:6\n"
    write(tmp_path, ["live/out7.ts", "live/out8.ts", "live/whole.ts", "cut/segment_001.ts", "up/v0/1.ts"])
    write(tmp_path, ["tv/episode1.ts", "tv/episode2.ts", "z/segment1.mp4", "dash/init.mp4", "dash/a.mpd", "one/a.mp4"])
    write(tmp_path, {"live/a.m3u8": f"{stream}out8.ts?token=1\n", "up/a.m3u8": f"{stream}v0/1.ts\n"})
    write(tmp_path, {"tv/list.m3u8": "#EXTM3U\nepisode1.ts\n", "one/a.m3u8": f"{stream}#EXT-X-BYTERANGE:9@0\na.mp4\n"})
    uploads, report = read(tmp_path)
    assert list(uploads) == ["live/whole.ts", "one/a.mp4", "tv/episode1.ts", "tv/episode2.ts", "z/segment1.mp4"]
    assert report.passed_over == {"streaming segments": 10}


RENDITIONS = ["talk.720p.mp4", "talk_1080p.mp4", "talk.f137.mp4", "talk (sd).mov", "talk.mp4", "talk.webm"]


def test_renditions_share_a_group_whatever_the_filter(tmp_path):
    write(tmp_path, [*RENDITIONS, "talk-2.mp4", "IMG-720.mp4", "IMG-480.mp4", "720p/b.mp4", "1080p/b.mp4"])
    uploads, _ = read(tmp_path)
    assert {uploads[name].group_hint for name in RENDITIONS} == {"renditions:talk"}
    assert {uploads[name].group_hint for name in ("talk-2.mp4", "IMG-720.mp4", "IMG-480.mp4")} == {""}
    assert uploads["720p/b.mp4"].group_hint == uploads["1080p/b.mp4"].group_hint != ""
    assert read(tmp_path, include=("*.webm",))[0] == {"talk.webm": uploads["talk.webm"]}


def test_renditions_share_their_sidecar_its_channel_and_its_privacy(tmp_path):
    write(tmp_path, ["a.mp4", "a.720p.mp4", "b.mp4", "b.webm"])
    write(tmp_path, {"a.720p.json": {"tags": ["x"], "private": True}, "b.json": {"group": "channel"}})
    uploads, _ = read(tmp_path)
    assert uploads["a.mp4"].metadata == Metadata(tags=("x",), group="renditions:a", private=True)
    assert uploads["a.720p.mp4"].metadata == uploads["a.mp4"].metadata
    assert uploads["b.mp4"].metadata.group == uploads["b.webm"].metadata.group == "channel"


def test_the_best_rendition_takes_a_shared_id(tmp_path):
    write(tmp_path, {"a.720p.mp4": "large", "a.1080p.mp4": "s", "a_sd.mp4": "larger", "a.gif": "the largest"})
    write(tmp_path, {"a.info.json": {"id": "v1", "title": "A"}})
    uploads, report = read(tmp_path, holds_video=lambda _: True)
    assert uploads["v1"].file.location.endswith("a.1080p.mp4")
    assert uploads["v1"].metadata == Metadata(title="A")
    assert (report.passed_over, report.problems) == ({"other renditions": 3}, [])
