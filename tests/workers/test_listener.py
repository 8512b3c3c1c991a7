import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.buckets import access_to, catalogued, priorities, put
from tests.libraries import until
from vidann import Library
from vidann.pipeline.ingest.intake import FLOOD
from vidann.pipeline.ingest.scheduled import ingest_announced
from vidann.sources.buckets import Buckets
from vidann.storage import listings
from vidann.storage.work import Priority
from workers.listener import Waiting, listen


@contextmanager
def listening(home, bucket, **settings):
    stop = threading.Event()
    source = f"s3://{bucket.name}/up +"
    with Library(home, **bucket.settings, sources=source, **settings) as library, ThreadPoolExecutor() as threads:
        run = threads.submit(listen, library.services, stop)
        try:
            yield library
        finally:
            stop.set()
            run.result()


def since(library):
    with library.services.catalog.read() as db:
        return next((row.listening_since for row in listings.by_source(db).values()), None)


def test_announced_objects_become_what_the_listing_would_make_of_them(bucket, tmp_path):
    with listening(tmp_path, bucket, sidecar_seconds=3) as library:
        until(lambda: since(library), 20)
        put(bucket, "up +/hls/list.m3u8", b"#EXT-X-TARGETDURATION:4\nlow/part1.ts\n")
        for key in ("up +/hls/low/part1.ts", "up +/talk_720p.mp4", "up +/talk_1080p.mp4", "up +x/other.mp4"):
            put(bucket, key)
        put(bucket, "up +/кино/a+b %20#.v2.MP4", tags="x")
        put(bucket, "up +/кино/A+B %20#.v2.json", {"id": "secret", "private": True})
        assert until(lambda: catalogued(library).get("secret"), 20).revised == 0
        until(lambda: len(catalogued(library)) == 3, 20)
        put(bucket, "up +/talk.json", {"tags": ["late"]})
        until(lambda: catalogued(library)["talk_720p.mp4"].tags == ["late"], 20)

        before, done = catalogued(library), library.ingest(library.settings.sources)
        assert (done.unchanged, catalogued(library)) == (3, before)
        assert set(priorities(library).values()) == {Priority.LIVE}
    assert since(library) is None


def test_a_sidecar_is_found_in_a_folder_too_large_to_list(bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("vidann.sources.buckets.GLANCE", 2)
    for key in ("a.mp4", "b.mp4", "c.mp4"):
        put(bucket, key)
    put(bucket, "zoo.json", {"private": True})
    with Library(tmp_path, **bucket.settings) as library:
        named = [put(bucket, "Zoo_720p.mp4")]
        ingest_announced(library.services, Buckets(access_to(bucket)), f"s3://{bucket.name}", named, backfill=False)
        assert {name: row.private for name, row in catalogued(library).items()} == {"Zoo_720p.mp4": True}


def test_a_break_ends_the_cover_and_the_listener_comes_back(bucket, minio, tmp_path):
    with listening(tmp_path, bucket, sidecar_seconds=0) as library:
        first = until(lambda: since(library), 20)
        minio.stop()
        until(lambda: since(library) is None, 20)
        minio.start()
        assert until(lambda: since(library), 30) > first
        put(bucket, "up +/a.mp4")
        until(lambda: catalogued(library), 20)


@pytest.mark.parametrize("any_bucket", ["seaweed"], indirect=True)
def test_a_server_without_notifications_is_left_to_the_listing(any_bucket, tmp_path, caplog):
    caplog.set_level(logging.INFO, "vidann")
    with listening(tmp_path, any_bucket) as library:
        until(lambda: caplog.text, 20)
        assert since(library) is None
    assert caplog.text.count("sends no notifications") == 1


def test_a_flood_is_a_backfill_and_a_later_upload_goes_ahead_of_it():
    waiting = Waiting(sidecar_seconds=10)
    for number in range(FLOOD + 1):
        waiting.add(f"s3://b/{number}.mp4", 0)
    assert waiting.due(9) == ([], False)
    assert waiting.due(10)[1]
    waiting.add("s3://b/live.mp4", 60)
    assert waiting.due(70) == (["s3://b/live.mp4"], False)


def test_the_service_stops_when_asked(start_service, cluster_settings, bucket):
    service = start_service("listen", sources=f"s3://{bucket.name}")
    with Library(**cluster_settings) as library:
        until(lambda: since(library), 60)
        service.terminate()
        assert service.wait(20) == 0
        assert since(library) is None
