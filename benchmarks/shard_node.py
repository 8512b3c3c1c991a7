"""One shard node beside a search in this process: python -m benchmarks.shard_node DATA

Starts PostgreSQL, Redis, MinIO and a node on this machine. The vectors are the synthetic ones of neighbours.py.
The two sides take turns, and each figure is the median of its rounds. CPU time counts Redis and the node too.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchmarks.neighbours import as_points, leave_out, make_vectors
from stack.services import scratch_cluster
from tests.cluster.sharding import store_snapshot
from tests.libraries import until
from vidann import Library
from vidann.core.neighbours import Searcher
from vidann.index import build_shards
from vidann.models.batch import NEIGHBOURS
from vidann.seams import LocalSearchers


def cpu_seconds() -> float:
    children = psutil.Process().children()
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def measure(searcher: Searcher, queries: np.ndarray, batch: int) -> tuple[float, float]:
    """Queries a second, and the CPU seconds spent."""
    spent, began = cpu_seconds(), time.perf_counter()
    for start in range(0, len(queries), batch):
        some = queries[start : start + batch]
        searcher.search(some, NEIGHBOURS, leave_out(len(some)))
    return len(queries) / (time.perf_counter() - began), cpu_seconds() - spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--points", type=int, default=400_000)
    parser.add_argument("--queries", type=int, default=40_000)
    parser.add_argument("--shards", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--batches", type=int, nargs="+", default=[8192, 1000])
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    threadpool_limits(1)
    vectors, queries = make_vectors(options.data, "pca", options.points, options.queries)
    print("| Shards | Batch | In process, queries/s | One node, queries/s | Share | Share by CPU time |")
    print("|---|---|---|---|---|---|")
    with scratch_cluster() as cluster, Library(**cluster.settings) as library:
        services = library.services
        process = psutil.Process(cluster.services.start("node", "only").pid)
        until(lambda: services.searchers.is_ready("only"))
        empty = process.memory_info().rss
        for shards in options.shards:
            snapshot = store_snapshot(services, *build_shards(as_points(vectors), shards), live=True)
            sides = [LocalSearchers(services.objects).open(snapshot), services.searchers.open(snapshot)]
            found = [side.search(queries, NEIGHBOURS, leave_out(len(queries))) for side in sides]
            np.testing.assert_array_equal(found[0].videos, found[1].videos)
            for batch in options.batches:
                rounds = [[measure(side, queries, batch) for side in sides] for _ in range(options.rounds)]
                (local, local_cpu), (node, node_cpu) = np.median(rounds, axis=0)
                shares = f"{node / local:.0%} | {local_cpu / node_cpu:.0%}"
                print(f"| {shards} | {batch:,} | {local:,.0f} | {node:,.0f} | {shares} |", flush=True)
    print(f"\nThe node took {empty >> 20} MB before it held a shard.")


if __name__ == "__main__":
    main()
