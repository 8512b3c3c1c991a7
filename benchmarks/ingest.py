"""A first and a second ingest, beside their bare limit: python -m benchmarks.ingest DATA --rows N --clips N

The rows are drawn from DATA/youtube under new ids. Every time is this process's CPU time, and includes no extraction.
The limit of a manifest is `json.loads` on each line, with one `stat` and one hash of each file, plus an `executemany`
of the same rows into the same tables, in one transaction. A manifest's files are 4 kB of random bytes. The clips of
the folder and the bucket are the demo's, each with other trailing bytes.
"""

import argparse
import gzip
import json
import os
import random
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from hashlib import sha256
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from stack.services import OFFLINE
from vidann import Library

KINDS = ("text", "paths", "folder", "bucket")


def records(data: Path, count: int) -> Iterator[dict[str, Any]]:
    draw = random.Random(0)
    with gzip.open(data / "youtube" / "catalogue.jsonl.gz") as lines:
        for line in islice(cycle(lines), count):
            yield json.loads(line) | {"id": draw.randbytes(8).hex()}


def write_manifest(data: Path, folder: Path, count: int, *, paths: bool) -> Path:
    with (folder / "videos.jsonl").open("w", encoding="utf-8") as manifest:
        for number, record in enumerate(records(data, count)):
            if paths:
                record["path"] = f"{number // 1000}/{record['id']}.mp4"
                (folder / record["path"]).parent.mkdir(exist_ok=True)
                (folder / record["path"]).write_bytes(os.urandom(4000))
            manifest.write(json.dumps(record, ensure_ascii=False) + "\n")
    return folder / "videos.jsonl"


def clips_with_sidecars(data: Path, scratch: Path, count: int) -> Iterator[tuple[str, bytes]]:
    from vidann.demo.clips import make_clips

    clips = [path.read_bytes() for path in sorted(make_clips(scratch / "demo").tagged.glob("*.mp4"))]
    for record, clip in zip(records(data, count), cycle(clips)):
        yield f"{record['id']}.mp4", clip + record["id"].encode()
        yield f"{record['id']}.json", json.dumps(record).encode()


def cpu_of(action: Callable[[], object]) -> float:
    began = time.process_time()
    action()
    return time.process_time() - began


def parse(manifest: Path) -> None:
    with manifest.open(encoding="utf-8") as lines:
        for line in lines:
            if path := json.loads(line).get("path"):
                with open(f"{manifest.parent}/{path}", "rb") as file:  # noqa: PTH123
                    sha256(file.read(os.fstat(file.fileno()).st_size))


def bare_insert(filled: Path, empty: Path) -> float:
    """Only the inserts are timed, of rows that are ready."""
    with Library(empty) as library:
        library.services.catalog.now()
    seconds = 0.0
    with (
        closing(sqlite3.connect(filled / "catalog.sqlite")) as old,
        closing(sqlite3.connect(empty / "catalog.sqlite")) as new,
    ):
        for table in ("videos", "work"):
            found = old.execute(f"SELECT * FROM {table}")
            statement = f"INSERT INTO {table} VALUES ({','.join('?' * len(found.description))})"
            while rows := found.fetchmany(10_000):
                began = time.process_time()
                new.executemany(statement, rows)
                seconds += time.process_time() - began
        return seconds + cpu_of(new.commit)


def measure(data: Path, scratch: Path, kind: str, count: int, postgres: bool) -> None:
    folder = scratch / "source"
    folder.mkdir()
    with ExitStack() as stack:
        settings: dict[str, Any] = {}
        if postgres or kind == "bucket":
            from stack.servers import Minio, Postgres
            from stack.services import scratch_folder

            servers = stack.enter_context(scratch_folder())
        if postgres:
            settings["database_url"] = stack.enter_context(Postgres(servers / "postgres")).database("ingest")
        source: Path | str = folder
        if kind == "bucket":
            bucket = stack.enter_context(Minio(servers / "minio")).bucket("uploads")
            settings, source = settings | bucket.settings, f"s3://{bucket.name}"
            for name, content in clips_with_sidecars(data, scratch, count):
                bucket.client.put_object(Bucket=bucket.name, Key=name, Body=content)
            time.sleep(2)  # An object under a second old is read again.
        elif kind == "folder":
            for name, content in clips_with_sidecars(data, scratch, count):
                (folder / name).write_bytes(content)
        else:
            source = write_manifest(data, folder, count, paths=kind == "paths")
        with Library(scratch / "library", encoder="jec", **settings) as library:
            library.ingest()
            reports, before = [], psutil.Process().memory_info().rss
            first = cpu_of(lambda: reports.append(library.ingest(source)))
            grown = (psutil.Process().memory_info().rss - before) / 2**20
            second = cpu_of(lambda: reports.append(library.ingest(source)))
    if not reports[0].new == reports[1].unchanged == count - reports[0].reading.problem_count:
        raise SystemExit(f"The ingests disagree: {reports}")
    said = f"{kind}, {count:,}: first {first:.2f} s ({grown:+.0f} MB), second {second:.3f} s ({second / first:.1%})"
    if kind in ("text", "paths") and not postgres:
        parsing, inserting = cpu_of(lambda: parse(Path(source))), bare_insert(scratch / "library", scratch / "bare")
        said += f"; limit {parsing:.2f} s + {inserting:.2f} s, so {first / (parsing + inserting):.1f}x"
    print(said, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000])
    parser.add_argument("--clips", type=int, nargs="+", default=[10_000])
    parser.add_argument("--kinds", choices=KINDS, nargs="+", default=KINDS[:3])
    parser.add_argument("--postgres", action="store_true", help="The server's own CPU time is not counted.")
    given = parser.parse_args()
    os.environ.update(OFFLINE)
    for kind in given.kinds:
        for count in given.rows if kind in ("text", "paths") else given.clips:
            with TemporaryDirectory() as scratch:
                measure(given.data, Path(scratch), kind, count, given.postgres)


if __name__ == "__main__":
    main()
