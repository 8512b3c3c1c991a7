"""Each way to reach vidann, beside its bare limit, as a Markdown table. It needs Linux.

    python benchmarks/interfaces.py DATA [commands] [python] [http] [celery] [clips] [long] [hevc] [--quick]

CPU time is that of every process, the servers' too. A cold figure is the best of three, with files in the page cache
and Numba's kernels compiled. Its limit is one process that imports the libraries named below, loads the encoder,
decodes every frame, and encodes as many rows as vidann did. A warm figure is a mean, and its limit is the last two.
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import count, cycle, islice
from pathlib import Path

import av
import bare
import numpy as np
import psutil
from api import serve
from shots import encode, loop, timed_video
from sqlalchemy import func, select

from stack.servers import kill_tree
from stack.services import scratch_cluster
from vidann import Library
from vidann.features.encoders import load_encoder
from vidann.features.extract import extract_features
from vidann.processes.child import ONE_THREAD
from vidann.storage.schema import features

FULL = {"clips": 10_000, "minutes": 60.0, "hevc_seconds": 60}
QUICK = {"clips": 100, "minutes": 0.5, "hevc_seconds": 4}
COLD_RUNS, WARM_RUNS = 3, 8
LIBRARY_TAGS, LIBRARY_CLIPS = 6, 24
CATALOG = "typer, sqlalchemy, pydantic_settings"
MODELS = f"{CATALOG}, scipy.sparse, scipy.linalg, numba"
ADOPT_ORPHANS = 36  # prctl's PR_SET_CHILD_SUBREAPER: a decoder that outlives its worker is still counted

Cost = np.ndarray
"""CPU seconds and wall seconds."""


def cpu_so_far() -> float:
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def cost(work: Callable[[], object], times: int = 1) -> Cost:
    cpu, began = cpu_so_far(), time.perf_counter()
    for _ in range(times):
        work()
    wall = time.perf_counter() - began
    return np.array([cpu_so_far() - cpu, wall]) / times


def cold(work: Callable[[], object]) -> Cost:
    return np.min([cost(work) for _ in range(COLD_RUNS)], axis=0)


def run(*command: object, **options) -> None:
    if (done := subprocess.run([*map(str, command)], capture_output=True, text=True, **options)).returncode:
        sys.exit(done.stderr)


def vidann(home: Path, *arguments: object) -> None:
    run(Path(sys.executable).with_name("vidann"), "--home", home, *arguments)


def bare_process(*lines: str) -> None:
    run(sys.executable, "-c", "\n".join(lines), env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)})


def bare_extraction(libraries: str, paths: str, encoder: str, rows: int) -> None:
    """`paths` is an expression."""
    imports = f"import bare, cv2, glob, {libraries}; from vidann.features.encoders import load_encoder"
    bare_process(imports, f"bare.decode({paths})", f"bare.encode(load_encoder({encoder!r}), {rows})")


def show(what: str, ours: Cost, limit: Cost) -> None:
    cells = " | ".join(f"{value:.2f}" for value in (*ours, *limit))
    print(f"| {what} | {cells} | {ours[0] / limit[0]:.1f} |", flush=True)


class Bench:
    def __init__(self, asked: argparse.Namespace, scratch: Path) -> None:
        self.asked, self.scratch, self.kept = asked, scratch, asked.keep or scratch
        manifest = (asked.data / "kinetics" / "manifest.jsonl").read_text("utf-8")
        self.rows = [json.loads(line) for line in manifest.splitlines()]
        for row in self.rows:
            row["path"] = str((asked.data / "kinetics" / row["path"]).resolve())
        self.clip = Path(self.rows[-1]["path"])
        self._serials = count()

    def unseen(self, source: Path | None = None, folder: str = "uploads") -> Path:
        """A copy with bytes of its own, as vidann decodes none that it knows. Decoders pass over a `free` box."""
        serial = next(self._serials)
        path = self.scratch / folder / f"{serial}.mp4"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes((source or self.clip).read_bytes() + b"\0\0\0\x10free" + serial.to_bytes(8))
        return path

    @cached_property
    def manifest(self) -> Path:
        tags = [row["tags"] for row in self.rows[:LIBRARY_TAGS]]
        rows = islice((row for row in self.rows if row["tags"] in tags), LIBRARY_CLIPS)
        (path := self.scratch / "tagged.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
        return path

    @cached_property
    def home(self) -> Path:
        vidann(home := self.scratch / "library", "run", self.manifest)
        return home

    @cached_property
    def row_count(self) -> int:
        with self.clip.open("rb") as stream:
            return len(extract_features(stream, load_encoder("jec"), on_progress=lambda: None).rows)

    @cached_property
    def warm_limit(self) -> Cost:
        bare.encode(encoder := load_encoder("siglip"), 1)
        return cost(lambda: (bare.decode([self.clip]), bare.encode(encoder, self.row_count)), WARM_RUNS)

    def cold_limit(self, libraries: str = MODELS) -> Cost:
        rows = self.row_count
        return cold(lambda: bare_extraction(libraries, repr([str(self.clip)]), "siglip", rows))

    def extraction(self, what: str, source: Path, pattern: Path, encoder: str) -> None:
        home = Path(tempfile.mkdtemp(dir=self.scratch))
        load_encoder(encoder)  # A first download is no part of it.
        ours = cost(lambda: (vidann(home, "ingest", source, "--encoder", encoder), vidann(home, "extract")))
        with Library(home) as library, library.services.catalog.read() as db:
            videos, rows = db.execute(select(func.count(), func.sum(features.c.row_count))).one()
        limit = cost(lambda: bare_extraction(CATALOG, f"glob.glob({str(pattern)!r})", encoder, rows))
        show(f"`ingest` and `extract`, {what.format(videos)} (`{encoder}`, {rows:,} rows)", ours, limit)


def commands(bench: Bench) -> None:
    home, clip = bench.home, bench.clip
    tower = "from vidann.features.encoders import *; load_text_tower('siglip', ModelPlaces.default()).embed(['a dog'])"
    for arguments, limit in (
        (["--help"], ["import typer"]),
        (["status"], [f"import {CATALOG}"]),
        (["show", bench.rows[0]["id"]], [f"import {CATALOG}"]),
        (["search", "a dog"], [f"import {CATALOG}, numba", tower]),
        (["shots", clip], ["import typer, pydantic_settings, bare", f"bare.decode([{str(clip)!r}])"]),
    ):
        ours = cold(lambda arguments=arguments: vidann(home, *arguments))
        show(f"`vidann {arguments[0]}`", ours, cold(lambda limit=limit: bare_process(*limit)))
    limit, one = bench.cold_limit(), cold(lambda: vidann(home, "suggest", bench.unseen()))
    show("`vidann suggest`, one clip", one, limit)
    many = cost(lambda: vidann(home, "suggest", *(bench.unseen() for _ in range(1 + 2 * WARM_RUNS))))
    show("`vidann suggest`, each further clip", (many - one) / (2 * WARM_RUNS), bench.warm_limit)
    show("`vidann run`, one clip", cold(lambda: vidann(home, "run", bench.unseen())), limit)


def python(bench: Bench) -> None:
    script = "import sys, vidann\nwith vidann.Library(sys.argv[1]) as library: library.suggest_now(sys.argv[2])"
    home = bench.home
    show("Python, cold", cold(lambda: run(sys.executable, "-c", script, home, bench.unseen())), bench.cold_limit())
    with Library(home) as library:
        library.suggest_now(bench.unseen())
        ours = cost(lambda: library.suggest_now(bench.unseen()), WARM_RUNS)
    show("Python, warm", ours, bench.warm_limit)


def http(bench: Bench) -> None:
    def suggest(api) -> None:
        api.post("/suggest/file", content=bench.unseen().read_bytes()).raise_for_status()

    def start(home: Path) -> Cost:
        with ExitStack() as later:
            return cost(lambda: suggest(later.enter_context(serve(home))))

    starts = [start(bench.home) for _ in range(COLD_RUNS)]
    show("HTTP, from starting the server", np.min(starts, axis=0), bench.cold_limit(f"{MODELS}, fastapi, uvicorn"))
    with serve(bench.home) as api:
        for _ in range(WARM_RUNS):  # The server loads the text tower meanwhile.
            suggest(api)
        ours = cost(lambda: suggest(api), WARM_RUNS)
    show("HTTP, warm", ours, bench.warm_limit)


def celery(bench: Bench) -> None:
    """A clip is ingested, extracted and annotated, on PostgreSQL, Redis, MinIO, one worker process and one node."""
    with scratch_cluster() as cluster, Library(**cluster.settings) as library:
        workers = []

        def start_worker() -> None:
            workers.append(cluster.services.start("work", processes=1, model_cache=library.settings.model_cache))

        def annotate() -> None:
            library.ingest(bench.unseen())
            assert (library.extract().videos, library.annotate(refresh=0)) == (1, 1)

        library.ingest(bench.manifest)
        cluster.services.start("node", "only")
        start_worker()
        library.run(bench.manifest)
        annotate()
        warm = cost(annotate, WARM_RUNS)
        starts = []
        for _ in range(COLD_RUNS):
            kill_tree(workers.pop())
            starts.append(cost(lambda: (start_worker(), annotate())))
    libraries = f"{MODELS}, celery.app.base, redis, psycopg, boto3"
    show("Celery, from starting the worker", np.min(starts, axis=0), bench.cold_limit(libraries))
    show("Celery, warm", warm, bench.warm_limit)


def clips(bench: Bench) -> None:
    for row in islice(cycle(bench.rows), bench.asked.clips):
        folder = bench.unseen(Path(row["path"]), "clips").parent
    bench.extraction("{:,} short clips", folder, folder / "*.mp4", "jec")


def long(bench: Bench) -> None:
    path = timed_video(bench.asked.data, bench.kept, 1080, b_frames=True, seconds=round(60 * bench.asked.minutes))
    bench.extraction(f"{bench.asked.minutes:g} minutes of 1080p", path, path, "siglip")


def hevc(bench: Bench) -> None:
    seconds, options = bench.asked.hevc_seconds, {"preset": "ultrafast", "b": "25M", "x265-params": "log-level=error"}
    with av.open(bench.asked.data / "hd" / "ducks_720p.mp4") as source:
        frames = islice(source.decode(video=0), 60)
        once = encode(bench.kept / "4k.mp4", frames, (3840, 2160), 30, options, "libx265")
    path = loop(bench.kept / f"4k-{seconds}s.mp4", once, seconds)
    bench.extraction(f"{seconds} s of 4K HEVC", path, path, "siglip")


def main() -> None:
    parts = {part.__name__: part for part in (commands, python, http, celery, clips, long, hevc)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=[*parts, []])
    parser.add_argument("--quick", action="store_true", help="smaller inputs")
    parser.add_argument("--keep", type=Path, help="a folder that holds the long videos for the next run")
    for name, size in FULL.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(size), help=f"{size:g}; quick, {QUICK[name]:g}")
    parser.set_defaults(**QUICK if parser.parse_args().quick else FULL)
    asked = parser.parse_args()
    ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)
    for name in [name for name in os.environ if name.startswith("VIDANN_")]:  # They could name a real library.
        del os.environ[name]
    print("| Seconds | CPU | Wall | The limit's CPU | Its wall | CPU ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(asked, Path(scratch))
        bench.kept.mkdir(parents=True, exist_ok=True)
        for part in asked.parts or parts:
            parts[part](bench)


if __name__ == "__main__":
    main()
