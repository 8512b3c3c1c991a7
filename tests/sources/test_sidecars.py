import shutil
import sys

import pytest

from tests.sources.reading import read, write
from vidann.core.uploads import Metadata


@pytest.mark.parametrize("name", ["a.json", "a.info.json", "a.mp4.json"])
@pytest.mark.parametrize("source", [".", "a.mp4"])
def test_a_sidecar_gives_the_id_and_metadata(tmp_path, name, source):
    write(tmp_path, {"a.mp4": "x", name: '\ufeff{"ID": 7, "Title": " T ", "Keywords": "a; b, c", "private": "yes"}'})
    uploads, report = read(tmp_path / source)
    assert uploads["7"].named
    assert uploads["7"].metadata == Metadata(title="T", tags=("a", "b, c"), private=True)
    assert not report.passed_over


def test_ones_own_sidecar_overrides_a_downloaded_one_but_never_makes_it_public(tmp_path):
    downloaded = {"id": "y", "title": "Old", "tags": ["a"], "availability": "unlisted"}
    write(tmp_path, {"a.mp4": "x", "a.json": {"title": "New", "private": False}, "a.info.json": downloaded})
    assert read(tmp_path)[0]["y"].metadata == Metadata(title="New", tags=("a",), private=True)


def test_json_about_something_else_leaves_the_containers_tags_to_speak(tmp_path):
    write(tmp_path, {"a.mp4": "x", "a.json": {"text": "a transcript", "segments": []}})
    assert read(tmp_path)[0]["a.mp4"].metadata is None


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that tells case apart")
def test_case_is_ignored_unless_the_sidecar_is_another_videos(tmp_path):
    write(tmp_path, {"A.MP4": "x", "a.JSON": {"title": "a"}, "B.mp4": "x", "b.mp4": "x", "b.json": {"title": "b"}})
    titles = {id_: upload.metadata and upload.metadata.title for id_, upload in read(tmp_path)[0].items()}
    assert titles == {"A.MP4": "a", "B.mp4": None, "b.mp4": "b"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"title": "T",\n"private": tr', "line 2 is not valid JSON"),
        ("", "not valid JSON"),
        ("[1, 2]", "is a list"),
        ("[" * 100_000, "nested too deeply"),
        ({"private": "friends"}, "whether the video is private"),
        ('{"title": "café"}'.encode("cp1252"), "--encoding"),
        ('{"title": "T"}'.encode("utf-16")[:-1], "--encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_sidecar_holds_back_every_rendition_of_its_video(tmp_path, content, cause):
    write(tmp_path, {"a.mp4": "x", "a.720p.mp4": "x", "a.720p.json": content, "b.mp4": "x"})
    uploads, report = read(tmp_path)
    assert list(uploads) == ["b.mp4"]
    (problem,) = report.problems
    assert "a.720p.json" in problem
    assert cause in problem
    assert report.held_back == {str(tmp_path / "a.mp4"), str(tmp_path / "a.720p.mp4")}
    assert read(tmp_path / "a.720p.mp4")[0] == {}


def test_a_column_named_for_a_manifest_does_not_hide_a_sidecars_privacy(tmp_path):
    write(tmp_path, {"a.mp4": "x", "a.json": {"private": True}})
    assert read(tmp_path, columns={"private": "secret"})[0]["a.mp4"].metadata.private


def test_a_sidecar_that_a_shell_pattern_names_does_not_claim_its_videos_id(tmp_path):
    write(tmp_path, {"a.mp4": "x", "a.info.json": {"id": "v1"}})
    uploads, report = read(tmp_path / "a.info.json")
    assert (uploads, report.problems) == ({}, [])
    assert "a.mp4" in report.notes[0]


def test_a_real_yt_dlp_sidecar(tmp_path, real_data):
    shutil.copy(real_data / "metadata-as-saved" / "JjQDik3yNhA.info.json", write(tmp_path, ["JjQDik3yNhA.webm"]))
    metadata = read(tmp_path)[0]["JjQDik3yNhA"].metadata
    assert (len(metadata.tags), metadata.group[:2], metadata.category) == (3, "UC", "Science & Technology")
    assert not metadata.private
