import random
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.buckets import access_to, catalogued, priorities, put, requests_made
from vidann.core.errors import Outage, Unavailable, error_from, error_to_json
from vidann.pipeline.ingest.intake import FLOOD
from vidann.pipeline.shots import find_all_shots
from vidann.settings import Settings
from vidann.sources.buckets import Buckets
from vidann.storage.s3 import Access
from vidann.storage.work import Priority

NAMES = ["a b+c.mp4", "100%25 #1?.mp4", "кино/猫 é.mp4"]


def settle():
    """Until then, an object's time cannot vouch for it."""
    time.sleep(2.1)


def test_a_bucket_gives_what_a_folder_does(any_bucket, open_library, folder):
    for path in folder.iterdir():
        put(any_bucket, f"up/{path.name}", path.read_bytes())
    remote, local = open_library("remote", **any_bucket.settings), open_library("local")
    for library, source in ((remote, f"s3://{any_bucket.name}/up/"), (local, folder)):
        library.ingest(source, limit=3)
        assert library.extract().videos == 3

    def facts(library):
        return {name: (row.content, row.tags, row.title) for name, row in catalogued(library).items()}

    assert facts(remote) == facts(local)
    addresses = [f"s3://{any_bucket.name}/up/cat-1.mp4", str(folder / "cat-1.mp4")]
    there, here = find_all_shots(addresses, remote.settings)
    assert there == here


def test_odd_names_sidecars_metadata_and_manifests(any_bucket, open_library):
    for name in NAMES:
        put(any_bucket, f"my up+/{name}", title="=?UTF-8?B?0LrQvtGC?=", tags="x,y")
        put(any_bucket, f"my up+/{name}.json", {"tags": [name[:2].strip()]})
    put(any_bucket, "my up+/empty/", b"")
    library = open_library(**any_bucket.settings)
    assert library.ingest(f"s3://{any_bucket.name}/my up+").reading.problems == []
    assert {name: (row.title, row.tags) for name, row in catalogued(library).items()} == {
        name: ("кот", [name[:2].strip()]) for name in NAMES
    }

    rows = f"id,path\none,my up+/{NAMES[0]}\ntwo,s3://{any_bucket.name}/my up+/{NAMES[1]}\nthree,none.mp4\n"
    done = library.ingest(put(any_bucket, "list.csv", rows.encode()))
    assert catalogued(library).keys() == {"one", "two", NAMES[2]}
    assert "none.mp4 does not exist" in done.reading.problems[0]
    assert "does not exist" in library.ingest(f"s3://{any_bucket.name}/none.mp4").reading.problems[0]


def test_a_relisting_reads_only_what_has_changed(any_bucket, open_library):
    for number in range(4):
        put(any_bucket, f"{number}/v.mp4")
        put(any_bucket, f"{number}/v.json", {"tags": ["old"]})
    put(any_bucket, "hls/list.m3u8", b"#EXT-X-TARGETDURATION:4\npart1.ts\n")
    put(any_bucket, "hls/part1.ts")
    put(any_bucket, "no-extension")
    library, source = (
        open_library(**any_bucket.settings, object_store=f"s3://{any_bucket.name}"),
        f"s3://{any_bucket.name}",
    )
    library.services.objects.put("packs/own.mp4", b"x")
    settle()
    first = library.ingest(source)
    library.remove("3/v.mp4")
    assert (first.new, library.ingest(source).removed) == (4, 1)

    with requests_made() as made:
        again = library.ingest(source)
    assert made == ["GetObject", "ListObjectsV2", "ListObjectsV2"]  # The first is for the journal's latest entry.
    assert (again.unchanged, again.removed, again.vanished) == (3, 1, 0)
    assert again.reading.passed_over == first.reading.passed_over

    put(any_bucket, "0/v.json", {"tags": ["new"]})
    put(any_bucket, "1/v.mp4", private="true")
    library.retry("3/v.mp4")
    done, rows = library.ingest(source), catalogued(library)
    assert (done.new, done.edited, done.replaced, done.unchanged) == (1, 2, 0, 1)
    assert (rows["0/v.mp4"].tags, rows["1/v.mp4"].private) == (["new"], True)


def test_a_stream_reads_any_range_in_few_requests_from_one_version(any_bucket):
    data, chance = random.Random(0).randbytes(21_000_000), random.Random(1)
    buckets, large, small = (
        Buckets(access_to(any_bucket)),
        put(any_bucket, "l", data),
        put(any_bucket, "s", data[:3_000_000]),
    )
    for address, size, most in ((small, 3_000_000, 1), (large, len(data), 4)):
        with requests_made() as made, buckets.open(address) as stream:
            assert b"".join(iter(lambda: stream.read(32_768), b"")) == data[:size]
        assert len(made) <= most
    with buckets.open(large) as stream:
        for _ in range(30):
            start, length = chance.randrange(len(data) + 9), chance.randrange(600_000)
            stream.seek(start)
            assert stream.read(length) == data[start : start + length]
    with buckets.open(large) as stream:
        put(any_bucket, "l", data[::-1])
        with pytest.raises(Unavailable, match="changed while"):
            stream.read()


def test_an_outage_stops_extraction_and_a_missing_object_only_waits(bucket, minio, open_library, folder):
    for name in ("cat-1.mp4", "cat-2.mp4"):
        put(bucket, name, (folder / name).read_bytes())
    large = put(bucket, "large.txt", bytes(6 << 20))
    library = open_library(**bucket.settings)
    library.ingest(f"s3://{bucket.name}")
    stream = library.services.files.open(large)
    minio.stop()
    with pytest.raises(Outage):
        stream.read()
    with pytest.raises(Outage) as caught:
        library.extract()
    assert isinstance(error_from(error_to_json(caught.value)), Outage)
    done = library.ingest(f"s3://{bucket.name}")
    assert (done.reading.problem_count, done.vanished, library.status().failed) == (1, 0, 0)

    minio.start()
    bucket.client.delete_object(Bucket=bucket.name, Key="cat-1.mp4")
    done = library.extract()
    assert (done.videos, len(done.postponed), done.set_aside) == (1, 1, [])


@pytest.mark.parametrize("promised", [1000, 10])
def test_an_answer_that_is_cut_short_is_an_outage_and_not_the_end_of_the_video(promised):
    class Short(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(206)
            self.send_header("Content-Range", f"bytes 0-{promised - 1}/1000")
            self.send_header("Content-Length", promised)
            self.end_headers()
            self.wfile.write(bytes(10))

    with HTTPServer(("127.0.0.1", 0), Short) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(Outage):
            Buckets(Access(f"http://127.0.0.1:{server.server_port}", "us-east-1", "a", "b")).open("s3://bucket/a.mp4")


def test_an_archive_is_a_backfill_and_the_next_upload_is_live(library, tmp_path):
    def add(*names, **options):
        for name in names:
            (tmp_path / "up" / f"{name}.mp4").write_text(str(name))
        library.ingest(tmp_path / "up", **options)
        return {priorities(library)[f"{name}.mp4"] for name in names}

    (tmp_path / "up").mkdir()
    assert add(*range(FLOOD + 1)) == {Priority.BACKFILL}
    library.remove(*catalogued(library))
    assert add("live") == {Priority.LIVE}
    assert add("asked", backfill=True) == {Priority.BACKFILL}


def test_the_stores_keys_go_to_no_other_server():
    store = {"s3_endpoint": "http://127.0.0.1:1", "s3_access_key": "key", "s3_secret_key": "secret"}
    assert Settings.load(**store).sources_access().secret_key == "secret"
    other = Settings.load(**store, sources_s3_endpoint="http://127.0.0.1:2").sources_access()
    assert (other.access_key, other.secret_key, other.anonymous) == (None, None, True)
    own = Settings.load(**store, sources_s3_access_key="a", sources_s3_secret_key="b").sources_access()
    assert (own.endpoint, own.access_key, own.secret_key) == ("http://127.0.0.1:1", "a", "b")
