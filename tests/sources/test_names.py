"""Awkward names, from a folder or a bucket to every place where a user meets them again."""

import csv
import io
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from tests.buckets import catalogued, put
from tests.libraries import run_inline, until
from tests.web.serving import calling
from vidann import Library
from vidann.cli import app
from vidann.storage import listings
from workers.listener import listen

STEMS = [
    "-a b+c",
    "100% #1?/%2F %20&x=y;z",
    'it\'s "so" <b>[1]*\\',
    "кино/猫 فيلم 🎬",
    "=two\nlines\t",
    " no\xa0break",
]
NOT_UTF8 = os.fsdecode(b"caf\xe9")


@pytest.fixture
def files(clips):
    """By id, each with bytes of its own."""
    return {f"{stem}.mp4": path.read_bytes() for stem, path in zip(STEMS, sorted(clips.tagged.glob("*.mp4")))}  # noqa: B905


def sidecar(name):
    return name.removesuffix(".mp4") + ".json", json.dumps({"title": "Own sidecar", "tags": ["seen"]}).encode()


def check_everywhere(library, files, exports):
    with calling(library) as client:
        for video_id, content in files.items():
            asked = {"params": {"id": video_id}}
            shown = client.get("/video", **asked).json()
            assert (shown["id"], shown["title"], shown["state"]) == (video_id, "Own sidecar", "annotated")
            assert client.get("/video/file", **asked).content == content
            assert client.get("/video/file", **asked, headers={"Range": "bytes=4-9"}).content == content[4:10]
            assert client.get("/video/thumbnail", **asked).content.startswith(b"\xff\xd8")
            assert client.get("/export", params={"id": video_id, "format": "vtt"}).text.startswith("WEBVTT")
    assert {json.loads(line)["id"] for line in "".join(library.export("jsonl")).splitlines()} == files.keys()
    results = json.loads("".join(library.export("google")))["annotationResults"]
    assert {result["inputUri"] for result in results} == files.keys()
    for form in ("sidecar", "vtt", "google"):
        assert library.export_files(exports / form, form).problems == []
        assert sum(path.is_file() for path in (exports / form).rglob("*")) == len(files)
    assert {json.loads(path.read_bytes())["id"] for path in (exports / "sidecar").rglob("*.json")} == files.keys()

    header, *rows = csv.reader(io.StringIO("".join(library.export("csv"))))
    with (exports / "reviewed.csv").open("w", encoding="utf-8", newline="") as text:
        writer = csv.writer(text, quoting=csv.QUOTE_ALL)
        writer.writerows([["id", *header[1:]], *([*row[:2], "checked", *row[3:-1], "accept"] for row in rows)])
    assert library.import_decisions(exports / "reviewed.csv").reading.problems == []
    assert all(list(library.show(video_id).accepted) == ["checked"] for video_id in files)


@pytest.mark.skipif(os.name != "posix" or os.uname().sysname != "Linux", reason="Others refuse some of the names.")
def test_from_a_folder(files, clips, tmp_path, monkeypatch):
    files[f"{NOT_UTF8}/{NOT_UTF8}.mp4"] = next(clips.new.glob("*.mp4")).read_bytes()
    folder = tmp_path / f"{NOT_UTF8} #%41"
    for name, content in [*files.items(), *map(sidecar, files)]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    ids = {name: os.fsencode(name).decode(errors="backslashreplace") for name in files}
    with run_inline(Library(tmp_path / "home ?#%41", processes=1)) as library:
        assert library.run(folder).ingested.reading.problems == []
        check_everywhere(library, {ids[name]: content for name, content in files.items()}, tmp_path / NOT_UTF8)
        assert library.ingest(folder).unchanged == len(files)
    monkeypatch.setenv("VIDANN_HOME", str(library.settings.home))
    for name in files:
        assert json.loads(CliRunner().invoke(app, ["show", "--json", "--", name]).stdout)["id"] == ids[name]


def test_from_a_bucket_by_notification_and_by_listing(files, bucket, tmp_path):
    source, stop = f"s3://{bucket.name}/up +%41", threading.Event()
    library = Library(tmp_path / "home", processes=1, **bucket.settings, sources=source)

    def listening():
        with library.services.catalog.read() as db:
            return any(row.listening_since for row in listings.by_source(db).values())

    with run_inline(library), ThreadPoolExecutor() as threads:
        listener = threads.submit(listen, library.services, stop)
        try:
            until(listening)
            for name, content in [*files.items(), *map(sidecar, files)]:
                put(bucket, f"up +%41/{name}", content)
            until(lambda: {id_ for id_, row in catalogued(library).items() if row.title} == files.keys(), 30)
        finally:
            stop.set()
            listener.result()
        listed = library.run(source).ingested
        assert (listed.unchanged, listed.new, listed.reading.problems) == (len(files), 0, [])
        check_everywhere(library, files, tmp_path / "exports")
