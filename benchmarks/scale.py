"""The steps on a synthetic library: python -m benchmarks.scale DATA HOME --videos N [--encoder jec] [--text-only]

HOME is filled if it is empty, and kept: 1.2 million videos take about 25 GB. Only a sample is annotated. For timing the
lists, the sample's suggestions are then copied to the other videos.
"""

import argparse
import json
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sqlalchemy import func, select, text

from benchmarks.synthetic import WIDTHS, Maker, fill, write_manifest
from benchmarks.usage import cpu_seconds, measured
from vidann import Library
from vidann.core.neighbours import NOBODY, LeaveOut
from vidann.storage import snapshots
from vidann.storage.catalog import PAGE
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import rows_from
from vidann.storage.schema import videos

K = 20
QUERIES = 200
LOOKS = 50


class _Enough(Exception):
    pass


def say(step: str, **figures: Any) -> None:
    print(json.dumps({"step": step, **figures}), flush=True)


def store(library: Library, data: Path, count: int, text_only: bool = False) -> dict[str, float]:
    maker = Maker(data, WIDTHS[library.settings.encoder])
    with TemporaryDirectory() as folder:
        manifest = text_only and write_manifest(maker, Path(folder, "videos.jsonl"), count)
        with measured() as figures:
            library.ingest(manifest) if manifest else fill(library, maker, count)
    return figures


def rebuild(library: Library) -> dict[str, Any]:
    with measured() as figures:
        rebuilt = library.rebuild()
    assert rebuilt.published, rebuilt.message
    live = library.snapshots()[0]
    return figures | {"videos": live.videos, "shards": live.shards, "words": live.summary["vocabulary_size"]}


def annotate(settings: dict[str, Any], count: int) -> dict[str, float]:
    """The warm rate runs from the first finished batch, and the cold one from the call."""
    marks: list[tuple[int, float, float]] = []

    def watch(what: str, done: int, total: int | None) -> None:
        if done > (marks[-1][0] if marks else 0):
            marks.append((done, time.perf_counter(), cpu_seconds()))
        if done >= count:
            raise _Enough

    began = time.perf_counter()
    with Library(progress=watch, **settings) as library, measured() as figures, suppress(_Enough):
        library.annotate()
    # Each process pays for loading in its first batch.
    (first, start, cpu_start), (last, end, cpu_end) = marks[min(1, len(marks) - 2)], marks[-1]
    rates = {"cold_a_second": last / (end - began), "warm_a_second": (last - first) / (end - start)}
    rates["cpu_ms_a_video"] = 1000 * (cpu_end - cpu_start) / (last - first)
    return {"videos": last, "peak_mb": figures["peak_mb"]} | {name: round(rate, 1) for name, rate in rates.items()}


def recall(library: Library, data: Path) -> float:
    """Of new videos' shots, against a scan of every stored row of every video that teaches."""
    services = library.services
    with services.catalog.read() as db:
        live, last = snapshots.live(db), db.scalar(select(func.max(videos.c.key)))
    maker = Maker(data, WIDTHS[live.encoder.partition("-")[0]], seed=1)
    topics = maker.random.integers(len(maker.records), size=QUERIES)
    queries = np.array([maker.features(topic, False).rows.vectors[0] for topic in topics])
    nearest, names = np.full((QUERIES, K), np.inf, np.float32), np.zeros((QUERIES, K), np.int64)
    for first in range(1, last + 1, PAGE):
        with services.catalog.read() as db:
            keys = db.scalars(
                select(videos.c.key).where(videos.c.key.between(first, first + PAGE - 1), videos.c.teaches)
            )
            pieces = read_pieces(services.catalog, services.objects, live.encoder, "rows", keys.all())
        rows = {stored.video: rows_from(piece) for stored, piece in pieces}
        vectors = np.concatenate([own.vectors for own in rows.values()])
        named = np.concatenate([_names(key, own.spans) for key, own in rows.items()])
        distances = queries @ (-2 * vectors.T)
        distances += np.einsum("ij,ij->i", vectors, vectors)
        for query in np.flatnonzero(distances.min(axis=1) < nearest[:, -1]):
            closer = distances[query] < nearest[query, -1]
            merged = np.concatenate([nearest[query], distances[query, closer]])
            order = np.argsort(merged)[:K]
            nearest[query], names[query] = merged[order], np.concatenate([names[query], named[closer]])[order]
    nothing = LeaveOut(np.full(QUERIES, NOBODY, np.int32), np.full(QUERIES, NOBODY, np.int64), np.empty(0, np.int32))
    found = services.searchers.open(live).search(queries, K, nothing)
    return float((_names(found.videos, found.spans)[:, :, None] == names[:, None, :]).any(axis=1).mean())


def _names(key: Any, spans: np.ndarray) -> np.ndarray:
    return np.int64(key) * 1000 + spans[..., 0].round().astype(np.int64)


def copy_suggestions(library: Library) -> None:
    """Gives every video the suggestions of one that was annotated."""
    steps = [
        "CREATE TEMP TABLE sample (place INTEGER PRIMARY KEY, video INTEGER)",
        "INSERT INTO sample SELECT row_number() OVER () - 1, video FROM annotations",
        """CREATE TEMP TABLE twins AS SELECT key AS video, sample.video AS twin FROM videos CROSS JOIN sample
        WHERE place = key % (SELECT count(*) FROM sample) AND key NOT IN (SELECT video FROM annotations)""",
        """INSERT INTO suggestions (video, rank, key, tag, score, evidence)
        SELECT twins.video, rank, key, tag, score, evidence
        FROM twins CROSS JOIN suggestions WHERE suggestions.video = twin""",
        """INSERT INTO annotations (video, snapshot, annotated_at, cites, worth)
        SELECT twins.video, snapshot, annotated_at, cites, worth
        FROM twins CROSS JOIN annotations WHERE annotations.video = twin""",
        "DELETE FROM work WHERE step = 'annotate'",
    ]
    with library.services.catalog.write() as db:
        for step in ["PRAGMA cache_size = -2000000", *steps]:
            db.execute(text(step))


def looks(library: Library) -> dict[str, float]:
    """Median milliseconds."""
    count = library.status().videos
    ids = (f"synthetic-0-{number}" for number in np.random.default_rng(0).integers(count, size=LOOKS))
    calls = {"status": library.status, "show": lambda: library.show(next(ids)), "queue": library.browse.queue}
    return {name: round(1000 * median(_timed(call) for _ in range(LOOKS)), 2) for name, call in calls.items()}


def _timed(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def main() -> None:
    steps = ["rebuild", "recall", "annotate", "copy", "looks"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("home", type=Path)
    parser.add_argument("--videos", type=int, default=12_000)
    parser.add_argument("--encoder", choices=WIDTHS, default="jec", help="Whose width the vectors have.")
    parser.add_argument("--text-only", action="store_true")
    parser.add_argument("--sample", type=int, default=3000, help="How many videos are annotated.")
    parser.add_argument("--steps", nargs="+", choices=steps, default=steps)
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    settings = {"home": given.home, "encoder": given.encoder}
    if not given.home.exists():
        with Library(**settings) as library:
            say("store", **store(library, given.data, given.videos, given.text_only))
    for step in given.steps:
        with Library(**settings) as library:
            if step == "rebuild":
                say(step, **rebuild(library))
            elif step == "recall" and not given.text_only:
                say(step, at_20=round(recall(library, given.data), 3))
            elif step == "annotate":
                say(step, **annotate(settings, given.sample))
            elif step == "copy":
                copy_suggestions(library)
            elif step == "looks":
                say(step, **looks(library))


if __name__ == "__main__":
    main()
