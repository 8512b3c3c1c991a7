"""Search: python -m benchmarks.search quality DATA HOME, or python -m benchmarks.search speed DATA HOME

`quality` finds each clip of DATA/msrvtt by its caption, in a library at HOME that it fills if need be.
`speed` times a library that exists, such as one from benchmarks.synthetic, and compares it with reading every row.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from vidann import Library
from vidann.core.arrays import Floats
from vidann.core.groups import group_number
from vidann.features.summaries import hubness, pooled, unit
from vidann.pipeline.extract.searchable import query_bank
from vidann.search import warm
from vidann.search.finding import Query, find
from vidann.search.pictures import PictureQuery
from vidann.search.resident import resident
from vidann.storage import packs, teaching
from vidann.storage.catalog import PAGE
from vidann.storage.encoders import encoders_in_use
from vidann.storage.pieces import rows_from

QUERIES, TOP = 100, 20
Scorer = Callable[[Floats], Floats]


def captioned(data: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (data / "msrvtt" / "manifest.jsonl").read_text().splitlines()]


def encoder_of(library: Library) -> str:
    with library.services.catalog.read() as db:
        return encoders_in_use(db)[0]


def score_every_row(library: Library, scorers: Sequence[Scorer]) -> tuple[list[str], Floats]:
    """The oracle: each video's id, and (scorers, queries, videos) scores from its real rows."""
    services, encoder = library.services, encoder_of(library)
    ids: list[str] = []
    scores: list[Floats] = []
    after = 0
    while True:
        with services.catalog.read() as db:
            keys = [video.key for video in teaching.pictured(db, encoder, after, PAGE)]
        if not keys:
            return ids, np.stack(scores, axis=-1)
        for video, piece in packs.read_pieces(services.catalog, services.objects, encoder, "rows", keys):
            if video.row_count:
                rows = unit(rows_from(piece).vectors)
                ids.append(video.id)
                scores.append(np.stack([score(rows) for score in scorers]))
        after = keys[-1]


def embedded(library: Library, texts: Sequence[str]) -> tuple[Floats, Floats]:
    """The texts' vectors, and the bank that hubs are measured with."""
    encoder = encoder_of(library)
    tower, bank = resident(library.services).tower(library.services, encoder), query_bank(encoder)
    assert bank is not None
    return np.concatenate([tower.embed([text]) for text in texts]), bank


def quality(library: Library, data: Path) -> None:
    clips = captioned(data)
    if not library.status().videos:
        manifest = library.settings.home / "untagged.jsonl"
        library.settings.home.mkdir(parents=True, exist_ok=True)
        rows = ({"id": clip["id"], "path": str(data.resolve() / "msrvtt" / clip["path"])} for clip in clips)
        manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
        library.ingest(manifest)
    library.extract()
    queries, bank = embedded(library, [clip["caption"] for clip in clips])
    scorers: dict[str, Scorer] = {
        "the middle row": lambda rows: queries @ rows[len(rows) // 2],
        "the best row": lambda rows: (queries @ rows.T).max(axis=1),
        "the best row and the mean": lambda rows: pooled(rows, queries),
        "those, less hubness": lambda rows: pooled(rows, queries) - hubness(rows, bank),
    }
    ids, scores = score_every_row(library, list(scorers.values()))
    tops = {name: np.array(ids)[np.argsort(-own)[:, :10]] for name, own in zip(scorers, scores, strict=True)}
    exact = tops["those, less hubness"]
    found = [[moment.id for moment in library.search(clip["caption"], top=10).moments] for clip in clips]
    tops["vidann search"] = np.array(found)
    chosen_on = np.array([group_number(clip["group"], clip["id"]) % 2 == 0 for clip in clips])
    parts = {"design half": chosen_on, "held-out half": ~chosen_on, "all": np.ones(len(clips), np.bool_)}
    print(f"R@1 and R@10 among {len(ids)} clips:", ", ".join(f"{name} ({own.sum()})" for name, own in parts.items()))
    for name, top in tops.items():
        right = top == np.array([clip["id"] for clip in clips])[:, None]
        print(f"{name:28}", *(f"{right[own, 0].mean():.3f} {right[own].any(1).mean():.3f}  " for own in parts.values()))
    print(f"Of the exact top 10, found: {agreement(found, exact.tolist()):.4f}")


def agreement(found: Sequence[Sequence[str]], exact: Sequence[Sequence[str]]) -> float:
    return float(np.mean([len({*ours} & {*true}) / len(true) for ours, true in zip(found, exact, strict=True)]))


def speed(library: Library, data: Path, oracle: bool) -> None:
    services, process = library.services, psutil.Process()
    before, started = process.memory_info().rss, time.perf_counter()
    warm(services)
    grown = (process.memory_info().rss - before) / 1e6
    print(f"{library.status().videos:,} videos. Warming: {time.perf_counter() - started:.1f} s, {grown:,.0f} MB")
    with services.catalog.read() as db:
        some = teaching.pictured(db, encoder_of(library), 0, QUERIES)
    captions = [clip["caption"] for clip in captioned(data)[:QUERIES]]
    kinds: dict[str, list[dict[str, Any]]] = {
        "a caption": [{"words": caption} for caption in captions],
        "a title": [{"words": video.title} for video in some if video.title],
        "a caption, in a category": [
            {"words": c, "category": v.category} for c, v in zip(captions, some, strict=False)
        ],
        "a caption, with a tag": [
            {"words": c, "tag": v.tags[0]} for c, v in zip(captions, some, strict=False) if v.tags
        ],
        "a shot": [{"video": video.id, "start": 0, "end": 1} for video in some],
    }
    for name, queries in kinds.items():
        if times := [timed(library, query) for query in queries]:
            (wall, cpu), (wall_95, cpu_95) = np.percentile(times, [50, 95], axis=0)
            print(f"{name:26} median {wall:.0f} ms, 95th percentile {wall_95:.0f} ms (CPU {cpu:.0f}, {cpu_95:.0f})")
    started = time.perf_counter()
    command = [sys.executable, "-m", "vidann", "search", captions[0], "--home", str(library.settings.home)]
    subprocess.run(command, check=True, capture_output=True)
    print(f"A cold `vidann search`: {time.perf_counter() - started:.1f} s")
    if oracle:
        compare_shortlists(library, captions, [video.id for video in some])


def timed(library: Library, query: dict[str, Any]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    library.search(**query, top=TOP)
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def compare_shortlists(library: Library, captions: list[str], video_ids: list[str]) -> None:
    """By pictures alone, as the words' share of a score is never estimated."""
    services, encoder = library.services, encoder_of(library)
    texts, bank = embedded(library, captions)
    shots = [PictureQuery.of_stretch(services, encoder, video_id, 0, 0).vector for video_id in video_ids]
    asked = {
        "a caption": [PictureQuery(encoder, text, of_words=True) for text in texts],
        "a shot": [PictureQuery(encoder, shot, whole=False) for shot in shots],
    }
    pictures = np.array(shots)
    ids, scores = score_every_row(
        library, [lambda rows: pooled(rows, texts) - hubness(rows, bank), lambda rows: (pictures @ rows.T).max(axis=1)]
    )
    for (name, queries), own in zip(asked.items(), scores, strict=True):
        exact = np.array(ids)[np.argsort(-own)[:, :TOP]].tolist()
        found = [[moment.id for moment in find(services, encoder, Query(query), None, TOP)] for query in queries]
        first = agreement(found, [top[:1] for top in exact])
        print(
            f"{name:26} of the exact top {TOP}, found: {agreement(found, exact):.3f}; of the exact first: {first:.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "speed"])
    parser.add_argument("data", type=Path)
    parser.add_argument("home", type=Path)
    parser.add_argument("--oracle", action="store_true", help="With `speed`, also read every row.")
    given = parser.parse_args()
    with Library(given.home, encoder="siglip") as library:
        if given.what == "quality":
            quality(library, given.data)
        else:
            speed(library, given.data, given.oracle)


if __name__ == "__main__":
    main()
