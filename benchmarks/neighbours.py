"""Batch neighbours beside FAISS and hnswlib, all on one thread: python benchmarks/neighbours.py DATA [--quick]

The vectors are synthetic mixtures of the YouTube-8M rows in DATA/yt8m. Every index gets its fastest setting that
reaches the target recall, out of those tried here. Times are CPU seconds of this process.
"""

import argparse
import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import faiss
import hnswlib
import numpy as np
from threadpoolctl import threadpool_limits

from vidann.core.neighbours import NOBODY, LeaveOut
from vidann.index import ExactSearcher, Points, build_shards, local_searcher

WIDTH = 100
K = 20
TARGET_RECALL = 0.90
LEVEL_RECALL = 0.001
"""Twice the effort that gains less than this will not reach the target."""
SCORED_QUERIES = 2000
ROWS_KEPT_FOR_QUERIES = 3000
# Fast scan holds a table for every pair of a query and a probed list, so a larger batch would exhaust the memory.
FAISS_PAIRS = 2_500_000
# Codings, each with the multiples of K that it re-ranks exactly.
FAISS_CONTENDERS = {"PQ100x4fs,RFlat": [3, 2, 1.5, 4, 6], "PQ50x4fs,RFlat": [5, 8, 14]}
FAISS_OTHERS = {"PQ50x4fsr,RFlat": [4], "SQ8": [None], "Flat": [None]}


@dataclass(frozen=True)
class Entry:
    """An index with one knob, whose `efforts` rise in cost and in recall."""

    name: str
    build_seconds: float
    knob: str
    efforts: Sequence[float]
    search: Callable[[np.ndarray, float], np.ndarray]


def make_vectors(data: Path, reduction: str, points: int, queries: int) -> tuple[np.ndarray, np.ndarray]:
    """Points and queries, mixed from separate rows."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.load(data / "yt8m" / "features.npz")["visual"]).astype(np.float32)
    rows -= rows.mean(axis=0)
    if reduction == "pca":
        rows = rows @ np.linalg.eigh(rows.T @ rows)[1][:, -WIDTH:]
    else:
        rows = rows @ rng.standard_normal((rows.shape[1], WIDTH), np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return mix(rows[ROWS_KEPT_FOR_QUERIES:], points, rng), mix(rows[:ROWS_KEPT_FOR_QUERIES], queries, rng)


def mix(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Moves random rows part of the way towards one of their ten nearest, and adds noise."""
    nearest = faiss.knn(rows, rows, 11)[1]
    start = rng.integers(len(rows), size=count)
    end = nearest[start, rng.integers(1, 11, size=count)]
    mixed = rows[start] + rng.random((count, 1), np.float32) * (rows[end] - rows[start])
    mixed += np.float32(0.02) * rng.standard_normal(mixed.shape, np.float32)
    return mixed


def as_points(vectors: np.ndarray) -> Points:
    rows = np.arange(len(vectors))
    return Points(vectors, rows.astype(np.int32), rows, np.zeros((len(rows), 2), np.float32))


def leave_out(queries: int, number: int = NOBODY) -> LeaveOut:
    return LeaveOut(np.full(queries, number, np.int32), np.full(queries, number, np.int64), np.zeros(0, np.int32))


def timed(work: Callable, *arguments: object) -> tuple[object, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def vidann_entries(vectors: np.ndarray, shard_count: int) -> Iterator[Entry]:
    points = as_points(vectors)
    build_shards(points[:10], 1)  # loads the compiled code
    (root, shards), seconds = timed(build_shards, points, shard_count)

    def search(queries: np.ndarray, paths: float, number: int = NOBODY) -> np.ndarray:
        tuned = dataclasses.replace(root, paths_needed=root.paths_needed * paths / root.paths_needed[1, 0])
        return local_searcher(tuned, shards).search(queries, K, leave_out(len(queries), number)).videos

    name = f"vidann, {shard_count} shards, {sum(map(len, shards)) / len(points):.2f} copies a point"
    efforts = range(1, root.tree.leaves)
    yield Entry(name, seconds, "paths", efforts, search)
    # A video and a group that no point has: the checks are made, and the right answer stays the same.
    yield Entry("vidann, checking for left-out videos", seconds, "paths", efforts, partial(search, number=len(points)))
    yield Entry("vidann, default", seconds, "paths", [root.paths(K)[1]], search)


def pad(vectors: np.ndarray) -> np.ndarray:
    """The peers' fastest loops need a multiple of 16 dimensions, and zeros change no distance."""
    return np.pad(vectors, ((0, 0), (0, -WIDTH % 16)))


def faiss_entries(vectors: np.ndarray, quick: bool) -> Iterator[Entry]:
    usual = 2 ** round(np.log2(1.6 * np.sqrt(len(vectors))))
    for lists in [usual] if quick else [usual, usual // 2, usual * 2, usual * 4]:
        centres = faiss.Kmeans(WIDTH, lists, niter=10, min_points_per_centroid=1, max_points_per_centroid=128)
        _, training = timed(centres.train, vectors)
        # The slower codings are shown once, and only the contenders with other numbers of lists.
        for coding, factors in (FAISS_CONTENDERS | (FAISS_OTHERS if lists == usual and not quick else {})).items():
            shape = np.asarray if coding.startswith("PQ") else pad
            index = faiss.index_factory(shape(vectors[:1]).shape[1], f"IVF{lists},{coding}")
            inverted = faiss.extract_index_ivf(index)
            inverted.quantizer.add(shape(centres.centroids))
            seconds = training + timed(index.train, shape(vectors))[1] + timed(index.add, shape(vectors))[1]
            for factor in factors:

                def search(queries, probes, index=index, inverted=inverted, factor=factor, shape=shape):
                    inverted.nprobe = int(probes)
                    if factor:
                        index.k_factor = factor
                    parts = np.array_split(shape(queries), -(-len(queries) * int(probes) // FAISS_PAIRS))
                    return np.concatenate([index.search(part, K)[1] for part in parts])

                name = f"FAISS IVF{lists},{coding}" + (f", k_factor {factor}" if factor else "")
                yield Entry(name, seconds, "nprobe", range(1, lists // 4), search)


def hnswlib_entries(vectors: np.ndarray, quick: bool) -> Iterator[Entry]:
    padded = pad(vectors)
    for links in (16,) if quick else (16, 32):
        index = hnswlib.Index("l2", padded.shape[1])
        index.init_index(len(padded), M=links, ef_construction=200)
        index.set_num_threads(1)
        _, seconds = timed(index.add_items, padded)

        def search(queries, ef, index=index):
            index.set_ef(int(ef))
            return index.knn_query(pad(queries), K)[0]

        yield Entry(f"hnswlib, M {links}", seconds, "ef", range(K, 1000), search)


def recall(found: np.ndarray, truth: np.ndarray) -> float:
    return float((found[: len(truth), :, None] == truth[:, None, :]).any(axis=1).mean())


def least_effort(entry: Entry, queries: np.ndarray, truth: np.ndarray) -> float | None:
    """The lowest effort that reaches the target, or None if recall levels off below it. Doubles, then bisects."""
    low, high, step, before = -1, len(entry.efforts) - 1, 8, 0.0
    while high - low > 1:
        trial = min(low + step, (low + high) // 2)
        reached = recall(entry.search(queries[: len(truth)], entry.efforts[trial]), truth)
        if reached >= TARGET_RECALL:
            high = trial
        elif high == len(entry.efforts) - 1 and reached - before < LEVEL_RECALL:
            return None
        else:
            low, step, before = trial, step * 2, reached
    return entry.efforts[high]


def report(entries: Iterator[Entry], queries: np.ndarray, truth: np.ndarray, repeats: int) -> float:
    """Prints a row for each entry, and returns the best rate among those that reach the target."""
    best = 0.0
    for entry in entries:
        effort = least_effort(entry, queries, truth)
        if effort is None:
            print(f"| {entry.name} | | {entry.build_seconds:.1f} | never {TARGET_RECALL} | |", flush=True)
            continue
        found, seconds = timed(entry.search, queries, effort)
        # Only a contender is worth timing again.
        for _ in range(repeats - 1 if len(queries) / seconds > best / 1.5 else 0):
            seconds = min(seconds, timed(entry.search, queries, effort)[1])
        rate, reached = len(queries) / seconds, recall(found, truth)
        setting = f"{entry.knob} {effort:g}"
        print(f"| {entry.name} | {setting} | {entry.build_seconds:.1f} | {reached:.3f} | {rate:,.0f} |", flush=True)
        if reached >= TARGET_RECALL:
            best = max(best, rate)
    return best


def report_accuracy(data: Path, shards: int) -> None:
    """The default settings on the real rows, cut to several widths, with 1,000 of them held out as queries."""
    rows = np.random.default_rng(0).permutation(np.load(data / "yt8m" / "features.npz")["visual"]).astype(np.float32)
    print("| Dimensions | Paths | Recall@20 | Recall@200 | Mean error of a distance |\n|---|---|---|---|---|")
    for width in (128, 256, 384, 1024):
        queries, points = rows[:1000, :width], as_points(rows[1000:, :width])
        searcher, nothing = local_searcher(*build_shards(points, shards)), leave_out(len(queries))
        truth = ExactSearcher(points).search(queries, 200, nothing).videos
        few, many = (searcher.search(queries, k, nothing) for k in (20, 200))
        error = np.abs(few.distances / np.square(points.vectors[few.videos] - queries[:, None]).sum(axis=2) - 1).mean()
        paths = f"{searcher.root.paths(20)[1]} of {searcher.root.tree.leaves}"
        recalls = f"{recall(few.videos, truth[:, :20]):.3f} | {recall(many.videos, truth):.3f}"
        print(f"| {width} | {paths} | {recalls} | {error:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--points", type=int, default=400_000)
    parser.add_argument("--queries", type=int, default=40_000)
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("--reduction", choices=["pca", "random"], nargs="+", default=["pca", "random"])
    parser.add_argument("--quick", action="store_true", help="only the peers' likeliest settings")
    parser.add_argument("--no-hnswlib", action="store_true", help="it is by far the slowest to build")
    parser.add_argument("--accuracy", action="store_true", help="no peers: recall and distances on the real rows")
    options = parser.parse_args()
    threadpool_limits(1)
    if options.accuracy:
        report_accuracy(options.data, options.shards)
        return
    for reduction in options.reduction:
        vectors, queries = make_vectors(options.data, reduction, options.points, options.queries)
        scored = queries[:SCORED_QUERIES]
        truth = faiss.knn(scored, vectors, K)[1]
        print(f"\n{len(vectors):,} synthetic vectors, reduction {reduction}, {len(queries):,} queries\n")
        print(f"| Index | Setting | Build, s | Recall@{K} | Queries/s |\n|---|---|---|---|---|")
        measure = partial(report, queries=queries, truth=truth, repeats=2 if options.quick else 3)
        ours = measure(vidann_entries(vectors, options.shards))
        peers = {"FAISS": measure(faiss_entries(vectors, options.quick))}
        if not options.no_hnswlib:
            peers["hnswlib"] = measure(hnswlib_entries(vectors, options.quick))
        for name, rate in peers.items():
            print(f"\nvidann: {ours / rate:.1f}x the best of {name}" if rate else f"\n{name} missed the target recall")


if __name__ == "__main__":
    main()
