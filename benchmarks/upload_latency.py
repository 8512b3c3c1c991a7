"""Seconds from the end of an upload to its suggestions in PostgreSQL, on the stack and schedules of `make cluster`.

    python -m benchmarks.upload_latency [--uploads 5] [--backfill 10000]

The clips are synthetic. Uploads are spread evenly over the period of the ingest DAG.
"""

import argparse
import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from stack.cluster import UPLOADS_BUCKET, Cluster
from stack.services import scratch_folder
from vidann.demo.clips import make_clips

INGEST_PERIOD = 30


def measure(cluster: Cluster, clip: Path, label: str, uploads: int) -> None:
    client = cluster.minio.client()

    def one(number: int) -> float:
        # A whole period apart and a little more, so that no upload rides on the runs that another started.
        time.sleep(number * (INGEST_PERIOD + INGEST_PERIOD / uploads))
        name = f"{label}-{number}.mp4"
        client.upload_file(str(clip), UPLOADS_BUCKET, name)
        uploaded = time.monotonic()
        cluster.wait(lambda: cluster.suggested(name), name)
        return time.monotonic() - uploaded

    with ThreadPoolExecutor(uploads) as pool:
        seconds = list(pool.map(one, range(uploads)))
    each = ", ".join(f"{value:.0f}" for value in seconds)
    print(f"{label}: median {statistics.median(seconds):.0f} s, slowest {max(seconds):.0f} s ({each})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=5)
    parser.add_argument("--backfill", type=int, default=10_000)
    asked = parser.parse_args()
    with scratch_folder() as folder:
        clips = make_clips(folder / "clips")
        clip, *_, archived = sorted(clips.new.iterdir())
        cluster = Cluster(folder, encoder="jec")
        with cluster.running(), cluster.library() as library:
            cluster.upload(*sorted(clips.tagged.iterdir()))
            cluster.settle(len(list(clips.tagged.glob("*.mp4"))))
            measure(cluster, clip, "idle", asked.uploads)

            manifest = folder / "archive.jsonl"
            rows = ({"id": f"archive-{number}", "path": str(archived)} for number in range(asked.backfill))
            manifest.write_text("\n".join(map(json.dumps, rows)))
            extracted = library.status().extracted
            library.ingest(manifest, backfill=True)
            cluster.wait(lambda: library.status().extracted > extracted, "the backfill to begin")
            measure(cluster, clip, "backfill", asked.uploads)
            status = library.status()
            print(f"{status.videos - status.extracted:,} of {asked.backfill:,} still waited for extraction at the end.")


if __name__ == "__main__":
    main()
