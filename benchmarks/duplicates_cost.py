"""What finding copies costs as a library grows: python -m benchmarks.duplicates_cost DATA [--videos 2000 8000]

Synthetic videos go through the whole step, in a new library of each size. Then the search alone is timed against
indexes of random signatures, which can be as large as a million videos' without storing the videos.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.synthetic import WIDTHS, Maker, fill
from tests.libraries import run_inline
from vidann import Library
from vidann.index.prints.cells import BITS
from vidann.index.prints.runs import PART_PRINTS, Part, candidates
from vidann.storage import prints

PRINTS_EACH = 300
QUERIES = 100


def whole_step(data: Path, videos: int) -> None:
    with TemporaryDirectory() as home, run_inline(Library(home, encoder="jec")) as library:
        fill(library, Maker(data, WIDTHS["jec"]), videos, fingerprints=True)
        started = time.process_time()
        library.find_copies()
        seconds = time.process_time() - started
        with library.services.catalog.read() as db:
            size = sum(run.size for run in prints.runs(db))
    print(f"{videos:,} videos, {size:,} prints: {seconds:.1f} s of CPU, {1000 * seconds / videos:.1f} ms a video")


def search_alone(videos: int) -> None:
    random, count = np.random.default_rng(0), -(-videos * PRINTS_EACH // PART_PRINTS)
    size, width = videos * PRINTS_EACH // count, ((1 << BITS) - 1) // count
    serials = random.integers(videos, size=size, dtype=np.int32)
    parts = [
        Part(np.sort(random.integers(place * width, (place + 1) * width, size, np.uint64)), serials)
        for place in range(count)
    ]
    started = time.process_time()
    for codes in random.integers(-100, 100, (QUERIES, PRINTS_EACH, BITS), np.int8):
        candidates(codes, parts, np.array([0]), 46)
    print(f"The index of {videos:,} videos: {1000 * (time.process_time() - started) / QUERIES:.1f} ms a search")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--videos", type=int, nargs="*", default=[2_000, 8_000])
    parser.add_argument("--indexed", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    given = parser.parse_args()
    for videos in given.videos:
        whole_step(given.data, videos)
    for videos in given.indexed:
        search_alone(videos)
