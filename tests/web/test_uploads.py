"""Uploading, registering, editing and removing, on both sides of the seams."""

import io
import os
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.buckets import put
from tests.libraries import copy_clips, edit_sidecar, run_inline, write_manifest
from tests.web.serving import calling, refused
from vidann import Library
from vidann.core.errors import UsageError

ID = "../a b/é?&#.html"
embedded = pytest.mark.parametrize("either_side", ["embedded"], indirect=True)


@pytest.fixture
def library(either_side, tmp_path):
    # The sources' keys may not read the library's bucket.
    keys = {"sources_s3_access_key": "another", "sources_s3_secret_key": "another"}
    with run_inline(Library(**either_side, **keys, allowed_paths=str(tmp_path / "videos"))) as opened:
        yield opened


@pytest.fixture
def api(library):
    with calling(library) as client:
        yield client


def send(api, data, video_id=ID, **details):
    return api.put("/video/file", params={"id": video_id, **details}, content=data)


def kept(library):
    return [stored.key for stored in library.services.objects.list("originals/")]


def test_an_upload_is_decoded_once_played_replaced_and_removed(api, library, clips):
    cat, coffee = ((clips.tagged / name).read_bytes() for name in ("cat-1.mp4", "coffee-1.mp4"))
    video = {"id": ID}
    first = send(api, cat, title="Tom", tags=["cat", "a, b"], private=True)
    assert (first.status_code, first.json()) == (201, {"id": ID, "outcome": "new"})
    assert library.extract().videos == 1
    assert [send(api, cat, title=title).json()["outcome"] for title in ("Tom", "Tim")] == ["unchanged", "edited"]
    assert (library.extract().videos, len(kept(library))) == (0, 1)
    shown = api.get("/video", params=video).json()
    assert (shown["title"], shown["uploader_tags"], shown["private"]) == ("Tim", ["cat", "a, b"], True)

    whole = api.get("/video/file", params=video)
    assert (whole.content, whole.headers["content-type"]) == (cat, "video/mp4")
    for asked, part in {"5-9": cat[5:10], "-7": cat[-7:], "100-": cat[100:], "9-99999999": cat[9:]}.items():
        got = api.get("/video/file", params=video, headers={"Range": f"bytes={asked}"})
        assert (got.status_code, got.content) == (206, part)
    assert got.headers["content-range"] == f"bytes 9-{len(cat) - 1}/{len(cat)}"
    assert refused(api.get("/video/file", params=video, headers={"Range": f"bytes={len(cat)}-"})).startswith("416")

    assert send(api, coffee).json()["outcome"] == "replaced"
    library.collect()
    assert (len(kept(library)), library.extract().videos) == (1, 1)
    assert api.get("/video/file", params=video).content == coffee

    backup = library.begin_backup()
    assert [api.delete("/video", params=video).status_code for _ in range(2)] == [204, 204]
    library.collect()
    assert len(kept(library)) == 1
    library.end_backup(backup)
    library.collect()
    answers = [api.get("/video", params=video), api.patch("/video", params=video, json={}), send(api, cat)]
    for answer in [*answers, send(api, coffee, "another"), api.put("/video", params=video, json={})]:
        assert refused(answer).startswith("410 removed")
    assert kept(library) == []
    assert api.post("/retry", json={"ids": [ID]}).json()["readmitted"] == [ID]
    assert send(api, coffee).status_code == 201
    assert refused(api.delete("/video", params={"id": "never"})).startswith("404 not_found")


def test_the_same_upload_many_times_at_once_is_one_video(api, library, clips):
    cat = (clips.tagged / "cat-1.mp4").read_bytes()
    with ThreadPoolExecutor(6) as threads:
        outcomes = sorted(threads.map(lambda _: send(api, cat).json()["outcome"], range(6)))
    assert outcomes == ["new"] + ["unchanged"] * 5
    library.collect()
    assert (library.extract().videos, len(kept(library))) == (1, 1)


def test_a_large_upload_differs_by_one_byte_that_no_sample_holds(api, library):
    data = bytearray(os.urandom(12 << 20))  # Several parts, in a bucket.
    assert send(api, bytes(data)).status_code == 201
    data[1 << 20] ^= 1
    assert send(api, bytes(data)).json()["outcome"] == "replaced"
    assert api.get("/video/file", params={"id": ID}).content == data


def test_collection_spares_an_upload_on_its_way_and_a_lost_one_can_be_sent_again(library, monkeypatch):
    objects = library.services.objects
    store = objects.put_stream

    def store_and_collect(key, stream):
        store(key, stream)
        if key.startswith("originals/"):
            library.collect()

    monkeypatch.setattr(objects, "put_stream", store_and_collect)
    library.upload("a", io.BytesIO(b"bytes"))
    assert len(kept(library)) == 1
    objects.delete(kept(library))
    library.upload("a", io.BytesIO(b"bytes"))
    with library.open_file("a") as stream:
        assert stream.read() == b"bytes"


def test_uploads_follow_a_library_that_is_moved(tmp_path, clips):
    with Library(tmp_path / "old") as library:
        library.upload("a", clips.tagged / "cat-1.mp4")
    with run_inline(Library(shutil.move(tmp_path / "old", tmp_path / "new"))) as library:
        assert library.extract().videos == 1
        assert library.ingest(tmp_path).new == 0


def test_too_much_is_refused_at_once_and_half_an_upload_leaves_nothing(tmp_path):
    def start(header, body):
        connection = socket.create_connection((api.base_url.host, api.base_url.port), timeout=60)
        connection.sendall(
            f"PUT /api/v1/video/file?id=a HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode() + body
        )
        return connection

    with Library(tmp_path / "library", upload_limit_mb=1) as library:
        with calling(library) as api:
            over = (1 << 20) + 1
            endless = ("Transfer-Encoding: chunked", b"%x\r\n%b\r\n" % (over, bytes(over)))
            for header, body in [(f"Content-Length: {over}", b""), endless]:
                with start(header, body) as connection:
                    assert connection.recv(100).startswith(b"HTTP/1.1 413")
            start("Content-Length: 1000", bytes(500)).close()
            assert "limit of 1 MB" in refused(api.post("/suggest/file", content=bytes(over)))
            assert refused(api.post("/suggest", json={"title": "a" * (4 << 20)})).startswith("413 too_large")
            assert "empty" in refused(send(api, b""))
            assert "not in a form" in refused(api.put("/video/file?id=a", files={"file": b"bytes"}))
            assert "privat" in refused(send(api, b"bytes", privat=True))
            assert send(api, bytes(1 << 20), "fits").status_code == 201
        assert (library.status().videos, len(kept(library))) == (1, 1)
        assert not [path for path in library.settings.home.iterdir() if path.name.startswith("tmp")]


def test_only_allowed_paths_are_registered_and_only_videos_are_served(tmp_path, clips):
    folder, secret = copy_clips(clips, tmp_path / "media", ["cat"]), copy_clips(clips, tmp_path / "media-2", ["rocket"])
    (folder / "link.mp4").symlink_to(secret / "rocket-1.mp4")
    (folder / "linked").symlink_to(secret)
    shutil.copy(folder / "cat-2.mp4", folder / "page.svg")

    def register(path, video_id="a"):
        return api.put("/video", params={"id": video_id}, json={"path": str(path)})

    with calling({"home": tmp_path / "closed"}) as api:
        assert refused(register(folder / "cat-1.mp4")).startswith("403 forbidden")
    with run_inline(Library(folder / "library", allowed_paths=f"\n{folder}/\n")) as library, calling(library) as api:
        outside = ["../media-2/rocket-1.mp4", "link.mp4", "linked/rocket-1.mp4", "library/catalog.sqlite", "../absent"]
        others = [secret / "rocket-1.mp4", "cat-1.mp4", "", f"file://{folder}/cat-1.mp4", "library://packs/a"]
        for path in [*(f"{folder}/{name}" for name in outside), *others]:
            assert refused(register(path)).startswith("403 forbidden"), path
        assert "not there" in refused(register(folder / "absent.mp4"))
        assert [register(folder / "page.svg").json()["outcome"] for _ in range(2)] == ["new", "unchanged"]
        register(folder / "cat-1.json", "text")
        assert library.extract().videos == 1
        assert api.get("/video/file?id=a").headers["content-type"] == "video/mp4"
        assert refused(api.get("/video/file?id=text")).startswith("409 conflict")
        (folder / "page.svg").unlink()
        (folder / "page.svg").symlink_to(shutil.copy(folder / "cat-2.mp4", secret))
        assert refused(api.get("/video/file?id=a")).startswith("403 forbidden")


def test_only_allowed_prefixes_of_a_bucket_are_registered(bucket, tmp_path, clips):
    cat, top = (clips.tagged / "cat-1.mp4").read_bytes(), f"s3://{bucket.name}"
    settings = bucket.settings | {"object_store": f"{top}/up/library", "allowed_paths": f"{top}/up"}
    with run_inline(Library(tmp_path, **settings)) as library, calling(library) as api:
        send(api, cat + b"\0")
        own = f"up/library/{kept(library)[0]}"
        put(bucket, "up-2/a.mp4", cat)
        for key in ["up-2/a.mp4", "up/../up-2/a.mp4", own, own.replace("/", "//", 1), own.replace("/", "/./", 1)]:
            assert refused(api.put("/video?id=a", json={"path": f"{top}/{key}"})).startswith("403"), key
        assert api.put("/video?id=a", json={"path": put(bucket, "up/a.mp4", cat)}).status_code == 201
        assert library.ingest(f"{top}/up").outcomes() == {
            "new": 0,
            "replaced": 0,
            "edited": 0,
            "moved": 0,
            "unchanged": 1,
        }
        assert library.extract().videos == 2
        assert api.get("/video/file?id=a", headers={"Range": "bytes=10-19"}).content == cat[10:20]


@embedded
def test_an_edit_outlasts_its_source_until_it_is_released(api, library, clips, tmp_path):
    folder = copy_clips(clips, tmp_path / "videos", ["cat"])
    library.ingest(folder)
    assert api.patch("/video?id=cat-1.mp4", json={"title": "Mine", "private": True}).json()["outcome"] == "edited"
    assert library.ingest(folder).unchanged == 4
    edit_sidecar(folder / "cat-1.mp4", title="Theirs", description="New", private=False)
    notes = " ".join(library.ingest(folder).reading.notes)
    assert "`title` stays" in notes
    assert "`private` stays" in notes
    video = library.show("cat-1.mp4")
    assert (video.title, video.description, video.private) == ("Mine", "New", True)

    # A source that agrees, even in a row that cannot be used, gains no right to make it public.
    for row in ({"private": True}, {"private": True, "path": "absent.mp4"}, {"private": False}):
        library.ingest(write_manifest(tmp_path / "rows.jsonl", [{"id": "cat-1.mp4", **row}]))
        assert library.show("cat-1.mp4").private
    api.patch("/video?id=cat-1.mp4", json={"release": ["title"]})
    library.ingest(folder)
    assert (library.show("cat-1.mp4").title, library.show("cat-1.mp4").private) == ("Theirs", True)

    api.patch("/video?id=cat-2.mp4", json={"private": False})
    edit_sidecar(folder / "cat-2.mp4", private=True)
    assert "overrules the API" in " ".join(library.ingest(folder).reading.notes)
    assert api.put("/video?id=cat-2.mp4", json={"title": "Again"}).status_code == 200
    assert library.show("cat-2.mp4").private


@embedded
def test_a_caller_does_not_take_an_id_from_a_sources_file(api, library, clips, tmp_path):
    folder = copy_clips(clips, tmp_path / "videos", ["cat"])
    (folder / "cat-3.json").unlink()
    library.ingest(folder)
    assert refused(send(api, b"other bytes", "cat-1.mp4")).startswith("409 conflict")
    assert refused(api.put("/video?id=cat-1.mp4", json={"path": str(folder / "cat-2.mp4")})).startswith("409")
    assert send(api, (folder / "cat-1.mp4").read_bytes(), "cat-1.mp4").json()["outcome"] == "unchanged"
    assert kept(library) == []
    api.put("/video?id=named", json={"path": str(folder / "cat-3.mp4"), "title": "Not the container's"})
    assert library.ingest(folder).unchanged == 4
    library.extract()
    assert library.show("named").title == "Not the container's"


def test_python_refuses_a_misspelt_field(tmp_path):
    with Library(tmp_path) as library:
        for wrong in ({"privat": True}, {"tags": "cat"}, {"private": "no"}):
            with pytest.raises(UsageError):
                library.register("a", **wrong)
