import io
import json
import random
import subprocess
import sys

import pytest

from tests.sources.reading import read, write
from vidann.core.errors import InputError, Unavailable, UsageError
from vidann.core.uploads import File, Metadata
from vidann.sources import Entry, Files, SourceOptions, container_metadata, content_hash, source_address
from vidann.sources.hashing import SAMPLE_BYTES, SAMPLES


@pytest.mark.parametrize("name", ["a.mp4", "photo.jpg", "song.mp3", ".hidden", "segment1.ts"])
def test_a_file_that_is_named_is_always_an_upload(tmp_path, name):
    uploads, _ = read(write(tmp_path, [name]) / name)
    assert (uploads[name].source, uploads[name].named) == (str(tmp_path / name), False)


def test_a_source_has_one_address_however_it_is_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, ["a/b.mp4"]))
    assert {source_address(typed) for typed in ("a", "a/", "./a/../a", str(tmp_path / "a"))} == {str(tmp_path / "a")}
    assert source_address("S3://bucket/prefix/") == "s3://bucket/prefix"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("no such folder", "does not exist"),
        ("", "is empty"),
        ("s3://bucket/prefix", "s3://bucket/prefix: s3:// addresses cannot be read"),
        ("https://user:secret@example.invalid/a.mp4?key=secret", "https://example.invalid/a.mp4: "),
    ],
)
def test_a_source_that_cannot_be_read_is_a_problem(source, cause):
    uploads, report = read(source)
    assert (uploads, report.incomplete) == ({}, {source_address(source)})
    assert cause in report.problems[0]
    assert "secret" not in report.problems[0]


def test_files_tell_absence_from_refusal(tmp_path):
    assert Files().stat(str(tmp_path / "gone")) is None
    with pytest.raises(Unavailable, match="gone"):
        Files().open(str(tmp_path / "gone"))
    with pytest.raises(InputError, match="not a regular file"):
        Files().open(str(tmp_path))


@pytest.mark.parametrize(
    "options",
    [{"columns": {"tag": "x"}}, {"tag_separator": ""}, {"encoding": "hex"}, {"encoding": "x"}, {"include": ("!",)}],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(UsageError, match=r"^--"):
        SourceOptions(**options)


class Bucket:
    """A second file system, with no folders of its own."""

    def __init__(self, objects):
        self.objects = {f"mem://bucket/{key}": content.encode() for key, content in objects.items()}

    def open(self, location):
        return io.BytesIO(self.objects[location])

    def stat(self, location):
        return File(location, len(self.objects[location]), "etag") if location in self.objects else None

    def is_folder(self, location):
        return any(key.startswith(f"{location}/") for key in self.objects)

    def tree(self, folder):
        return self.entries

    def entries(self, folder):
        if folder.endswith("down"):
            raise Unavailable(f"{folder} did not answer.")
        names = {key[len(folder) + 1 :].split("/")[0] for key in self.objects if key.startswith(f"{folder}/")}
        return [Entry(name, f"{folder}/{name}", self.is_folder(f"{folder}/{name}")) for name in names]

    def metadata(self, location):
        return {"title": "Stored", "tags": "x,y"}


def test_another_file_system_serves_folders_and_manifests(tmp_path):
    local = write(tmp_path, ["local.mp4"]) / "local.mp4"
    rows = "".join(json.dumps({"path": path}) + "\n" for path in ("../v/a.mp4", str(local)))
    objects = {"v/a.mp4": "x", "v/a.json": '{"title": "Beside"}', "down/b.mp4": "x", "lists/m.jsonl": rows}
    files = Files({"mem": Bucket(objects)})

    uploads, report = read("mem://bucket/", files=files)
    assert uploads["v/a.mp4"].metadata == Metadata(title="Beside", tags=("x", "y"))
    assert (report.problems, report.incomplete) == (["mem://bucket/down did not answer."], {"mem://bucket"})

    uploads, report = read("mem://bucket/lists/m.jsonl", files=files)
    assert [upload.file.location for upload in uploads.values()] == ["mem://bucket/v/a.mp4"]
    assert "line 2" in report.problems[0]


def hash_of(content):
    return content_hash(io.BytesIO(content), len(content))


def flipped(content, position):
    return content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]


def test_the_hash_sees_all_of_a_small_file_and_the_ends_and_middle_of_a_large_one():
    small, large = (random.Random(0).randbytes(size) for size in (SAMPLES * SAMPLE_BYTES, 20 * SAMPLE_BYTES))
    assert all(hash_of(flipped(small, at)) != hash_of(small) for at in range(0, len(small), 99_991))
    assert all(hash_of(flipped(large, at)) != hash_of(large) for at in (0, len(large) // 2, len(large) - 1))
    assert hash_of(flipped(large, 2 * SAMPLE_BYTES)) == hash_of(large)
    assert hash_of(bytes(len(large))) != hash_of(bytes(len(large) + 1))


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"title": "Surf\0", "comment": "Big", "genre": "Sport"}, Metadata("Surf", "Big", category="Sport")),
        ({"com.apple.quicktime.keywords": "a, b", "wm/category": "b; c"}, Metadata(tags=("a", "b", "c"))),
        ({"title": "IMG_0042.MOV", "comment": "Created with Wondershare", "encoder": "Lavf60"}, Metadata()),
        ({"title": "Untitled Project 2", "description": "Lavf58.29.100", "comment": "Ours"}, Metadata("", "Ours")),
        ({"title": "Made with love in Paris", "comment": "caf\udce9"}, Metadata("Made with love in Paris", "caf")),
        ({"title": "300", "comment": "OLYMPUS DIGITAL CAMERA"}, Metadata("300")),
    ],
)
def test_a_containers_tags_give_metadata_without_boilerplate(tags, expected):
    assert container_metadata(tags) == expected


def test_no_numeric_library_or_database_is_imported():
    check = "import sys, vidann.sources; sys.exit(bool({'numpy', 'av', 'sqlalchemy', 'sqlite3'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
