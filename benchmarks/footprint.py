"""Memory and CPU of each service of `make cluster`, and the bytes that a video takes, with the default encoder.

    python -m benchmarks.footprint DATA [--videos 150]

The load is the synthetic demo clips, copies of one 1080p clip, a backfill of MSR-VTT clips, and a rebuild.
Memory is the proportional set size (PSS) of a service's processes, so that what they share counts once.
It uses the converted model that an earlier run of vidann left in its cache.
"""

import argparse
import shutil
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from stack.cluster import Cluster
from stack.services import scratch_folder
from vidann.demo.clips import make_clips
from vidann.features.encoders import ModelPlaces

SAMPLE_SECONDS = 1
IDLE_SECONDS = 60
"""Two periods of the ingest DAG."""
HD_COPIES = 3
"""Enough to fill the worker's one process, so that the live worker gets one."""
MB = 1e6
POOL_PARENT = "worker, parent alone"


class Meter:
    def __init__(self, cluster: Cluster) -> None:
        programs = cluster.supervisor.control.getAllProcessInfo()
        self.roots = {program["name"]: psutil.Process(program["pid"]) for program in programs}
        self.peak: Counter[str] = Counter()

    def _each(self) -> Iterator[tuple[str, psutil.Process]]:
        for name, root in self.roots.items():
            yield from ((name, process) for process in [root, *root.children(recursive=True)])
        yield POOL_PARENT, self.roots["worker"]

    def memory(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for name, process in self._each():
            with suppress(psutil.NoSuchProcess):
                found[name] += process.memory_full_info().pss
        found["all"] = found.total() - found[POOL_PARENT]
        self.peak |= found
        return found

    def cpu_seconds(self) -> dict[str, float]:
        """Ended processes count too, through the parent that waited for them."""
        found = dict.fromkeys([*self.roots, POOL_PARENT], 0.0)
        for name, process in self._each():
            with suppress(psutil.NoSuchProcess):
                found[name] += sum(process.cpu_times()[:4])
        return found | {"all": sum(found[name] for name in self.roots)}

    def millicores_since(self, began: float, before: dict[str, float]) -> dict[str, float]:
        seconds = time.monotonic() - began
        return {name: 1000 * (used - before[name]) / seconds for name, used in self.cpu_seconds().items()}

    @contextmanager
    def watching(self) -> Iterator[None]:
        def watch() -> None:
            while not done.wait(SAMPLE_SECONDS):
                self.memory()

        done, watcher = threading.Event(), threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()


def stored_bytes(cluster: Cluster) -> Counter[str]:
    """The catalog is vacuumed first, so this is its least size."""
    cluster.postgres.query("vidann", "VACUUM FULL")
    sizes = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
    found = Counter(catalog=int(cluster.postgres.query("vidann", sizes)[0][0]))
    with cluster.library() as library:
        objects, live = library.services.objects, library.status().snapshot
        found["packs"] = sum(stored.size for stored in objects.list("packs/"))
        for stored in objects.list(f"snapshots/{live}/"):
            found[f"snapshot's {Path(stored.key).name.split('.')[0].split('-')[0]}"] += stored.size
    return found


def rebuild(cluster: Cluster, videos: int) -> None:
    cluster.settle(videos)
    cluster.airflow.trigger("vidann_rebuild")
    cluster.settle(videos)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--videos", type=int, default=150)
    asked = parser.parse_args()
    data = asked.data.resolve()
    with scratch_folder() as folder:
        clips = make_clips(folder / "clips")
        hd = [Path(shutil.copy(data / "hd/pixel7_1080p.mp4", folder / f"hd-{n}.mp4")) for n in range(HD_COPIES)]
        # Without the vectors of tags, so that the worker has to load the text model too.
        models = shutil.copytree(ModelPlaces.default().cache, folder / "models", ignore=shutil.ignore_patterns("tags"))
        cluster = Cluster(folder, processes=1, model_cache=models)
        with cluster.running(), cluster.library() as library, (meter := Meter(cluster)).watching():
            start = time.monotonic(), meter.cpu_seconds()
            cluster.upload(*sorted(clips.tagged.iterdir()), *hd)
            small = len(list(clips.tagged.glob("*.mp4"))) + HD_COPIES
            cluster.settle(small)
            before = stored_bytes(cluster)
            added = library.ingest(data / "msrvtt/manifest.jsonl", limit=asked.videos, backfill=True).new
            rebuild(cluster, small + added)
            busy, after = meter.millicores_since(*start), stored_bytes(cluster)

            start = time.monotonic(), meter.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            idle, resting = meter.millicores_since(*start), meter.memory()
            totals = "SELECT avg(duration), avg(shot_count), avg(row_count) FROM features WHERE video > :small"
            seconds, shots, rows = cluster.postgres.query("vidann", totals, small=small)[0]
            connections = cluster.postgres.query("postgres", "SELECT datname, numbackends FROM pg_stat_database")

    print("| Service | Idle, MB | Peak, MB | Idle, millicores | Under load, millicores |\n|---|---|---|---|---|")
    for name in busy:
        print(f"| {name} | {resting[name] / MB:,.0f} | {meter.peak[name] / MB:,.0f} ", end="")
        print(f"| {idle[name]:,.0f} | {busy[name]:,.0f} |")
    print("\nIdle connections:", ", ".join(f"{name} {count}" for name, count in connections if name and count))
    print(f"\n{added} clips with {seconds:.1f} s, {shots:.1f} shots and {rows:.1f} rows on average added:")
    for name, size in after.items():
        print(f"{name}: {(size - before[name]) / added / 1e3:,.1f} kB a video, to {size / MB:,.1f} MB")


if __name__ == "__main__":
    main()
