"""Extraction through Celery, PostgreSQL and MinIO beside the embedded mode, on the same cores.

python -m benchmarks.cluster_extraction DATA [--videos N]
"""

import argparse
import time
from pathlib import Path

from stack.services import scratch_cluster
from vidann import Library

WARM_UP_VIDEOS = 40


def videos_a_second(library: Library, manifest: Path, videos: int) -> float:
    """With warm processes. The clips are read from the same folder on both sides."""
    library.ingest(manifest, limit=WARM_UP_VIDEOS)
    library.extract()
    library.ingest(manifest, limit=WARM_UP_VIDEOS + videos)
    started = time.perf_counter()
    return library.extract().videos / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--videos", type=int, default=750)
    arguments = parser.parse_args()
    manifest = arguments.data.resolve() / "msrvtt" / "manifest.jsonl"
    with scratch_cluster() as cluster:
        with Library(cluster.folder / "embedded", encoder="jec") as library:
            embedded = videos_a_second(library, manifest, arguments.videos)
        cluster.services.start("work")
        with Library(**cluster.settings, encoder="jec") as library:
            celery = videos_a_second(library, manifest, arguments.videos)
    print(f"Videos a second: embedded {embedded:.1f}, Celery {celery:.1f} ({celery / embedded:.0%})")


if __name__ == "__main__":
    main()
