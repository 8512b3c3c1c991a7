"""What happens while a listing of a large bucket is under way."""

import json

import pytest

from vidann import Library
from vidann.pipeline.ingest import intake


@pytest.fixture
def library(bucket, clips, tmp_path):
    bucket.client.upload_file(str(clips.new / "upload-1.mp4"), bucket.name, "a.mp4", {"Metadata": {"tags": "early"}})
    with Library(tmp_path, sources=f"s3://{bucket.name}", sidecar_seconds=0, **bucket.settings) as library:
        yield library


def meanwhile(monkeypatch, action):
    real = intake.hash_files

    def hash_files(*arguments):
        monkeypatch.setattr(intake, "hash_files", real)
        action()
        return real(*arguments)

    monkeypatch.setattr(intake, "hash_files", hash_files)


def test_it_does_not_undo_a_private_sidecar_that_came_meanwhile(library, bucket, monkeypatch):
    def hear_sidecar():
        bucket.client.put_object(Bucket=bucket.name, Key="a.json", Body=json.dumps({"private": True, "tags": ["late"]}))
        library.ingest(f"s3://{bucket.name}/a.mp4")

    meanwhile(monkeypatch, hear_sidecar)
    assert library.ingest_scheduled().vanished == 0
    assert (library.show("a.mp4").private, library.show("a.mp4").uploader_tags) == (True, ("late",))


def test_the_next_run_leaves_the_source_to_it(library, monkeypatch):
    second = []
    meanwhile(monkeypatch, lambda: second.append(library.ingest_scheduled()))
    assert (library.ingest_scheduled().new, second[0].new) == (1, 0)
    assert library.ingest_scheduled().unchanged == 1
