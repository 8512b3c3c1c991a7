"""An ingest that recalls the last one, against one that reads everything."""

import json
import os
import random
from dataclasses import replace

import pytest

from tests.buckets import catalogued
from tests.libraries import write_manifest
from vidann.pipeline.ingest import step
from vidann.pipeline.ingest.report import Keys
from vidann.sources import SourceOptions
from vidann.storage import listings


@pytest.fixture
def readings(monkeypatch):
    """The sources that have really been read."""
    read, real = [], step.uploads_in
    monkeypatch.setattr(step, "uploads_in", lambda *given, **named: read.append(given[1]) or real(*given, **named))
    return read


def state(library):
    fields = ("location", "size", "stamp", "content", "title", "tags", "private", "group")
    return {name: [getattr(row, field) for field in fields] for name, row in catalogued(library).items()}


def told(report):
    return replace(report, keys=len(report.keys))


@pytest.mark.parametrize("seed", range(2))
def test_recalling_misses_no_change(open_library, tmp_path, readings, seed):
    draw, folder = random.Random(seed), tmp_path / "site"
    (folder / "sub").mkdir(parents=True)
    both = recalling, reading = open_library(), open_library("plain")
    manifests = [write_manifest(tmp_path / name, [{"id": "x"}]) for name in ("a.jsonl", "b.jsonl")]
    recalled = 0

    def name():
        return draw.choice(["a.mp4", "b.mp4", "sub/c.mp4", "sub/d.mp4"])

    def said():
        return {"title": draw.choice("pqr"), "private": draw.choice([False, False, False, True, "maybe"])}

    for _ in range(70):
        video = folder / name()
        match draw.randrange(12):
            case 0 | 1:
                video.write_bytes(draw.randbytes(9))
            case 2:
                video.with_suffix(".json").write_text(json.dumps(said()))
                os.utime(video.with_suffix(".json"), (0, 0))
            case 3:
                draw.choice([video, video.with_suffix(".json")]).unlink(missing_ok=True)
            case 4 if video.exists():
                video.replace(folder / name())
            case 5 | 6:
                rows = [{"id": name(), "path": draw.choice(["", f"site/{name()}"])} | said() for _ in range(3)]
                os.utime(write_manifest(draw.choice(manifests), rows), (0, 0))
            case 7:
                action, video_id = draw.choice(["remove", "retry"]), name()
                for library in both:
                    getattr(library, action)(video_id)
        sources = draw.sample([folder, *manifests], draw.randint(1, 2))
        options = SourceOptions(exclude=draw.choice([(), (), (), ("sub/",)]))
        for _ in range(draw.randint(1, 3)):
            with reading.services.catalog.write() as db:
                listings.forget_recollections(db)
            expected = reading.ingest(*sources, options=options)
            readings.clear()
            assert told(recalling.ingest(*sources, options=options)) == told(expected)
            assert state(recalling) == state(reading)
            recalled += len(sources) - len(readings)
    assert recalled > 40


def test_a_manifest_with_bad_rows_is_not_read_again_until_a_missing_file_comes(library, tmp_path, readings):
    rows = [{"id": "a", "title": "one"}, {"id": "a", "title": "two"}, {"title": "no id"}, {"path": "late.mp4"}]
    first = library.ingest(write_manifest(tmp_path / "m.jsonl", rows))
    second = library.ingest(write_manifest(tmp_path / "m.jsonl", rows))
    assert (len(readings), second.unchanged, second.reading.problem_count) == (1, 1, 3)
    assert (second.reading, second.keys) == (first.reading, first.keys)
    (tmp_path / "late.mp4").write_bytes(b"late")
    assert library.ingest(tmp_path / "m.jsonl").new == 1


def test_a_manifest_that_changes_while_it_is_read_is_not_remembered(library, tmp_path, monkeypatch):
    manifest, real = write_manifest(tmp_path / "m.jsonl", [{"id": "a", "title": "one"}]), step.uploads_in

    def change_first(*given, **named):
        monkeypatch.setattr(step, "uploads_in", real)
        write_manifest(manifest, [{"id": "a", "title": "two"}])
        return real(*given, **named)

    monkeypatch.setattr(step, "uploads_in", change_first)
    library.ingest(manifest)
    assert library.ingest(write_manifest(manifest, [{"id": "a", "title": "one"}])).edited == 1


def test_keys_keep_their_order_and_come_once():
    draw, keys, plain = random.Random(0), Keys(), {}
    for _ in range(100):
        start = draw.randrange(1, 500)
        stop = start + draw.randint(1, 6)
        keys.add_run(start, stop)
        plain |= dict.fromkeys(range(start, stop))
    assert (list(keys), len(keys), Keys(keys.runs)) == (list(plain), len(plain), keys)
    assert keys.lacking(range(2000)) == [key for key in range(2000) if key not in plain]
