"""How many excerpts are found among real clips: python -m benchmarks.duplicates DATA WORK [--set tuning-1]

Each excerpt is 5 seconds of a clip of MSR-VTT or Kinetics, from any time, rescaled to 40-100% and re-encoded at
CRF 23-35. Half get another frame rate, and a quarter black bars. The sets come from clips of different groups.
Excerpts and libraries are kept in WORK, and used again.
"""

import argparse
import json
import shutil
import time
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from vidann import Library
from vidann.duplicates import Duplicate

DATA_SETS = ("msrvtt", "kinetics")
SETS = ("tuning-1", "tuning-2", "tuning-3", "held-out")
EXCERPTS_EACH = 60
SECONDS = 5


def cut(path: Path, target: Path, random: np.random.Generator) -> dict[str, Any] | None:
    """Returns where the excerpt starts and whether it has bars, or None if the clip is too short."""
    with av.open(path) as source:
        old = source.streams.video[0]
        frames, own_rate = list(source.decode(old)), old.average_rate
    times = np.array([frame.time - frames[0].time for frame in frames])
    if times[-1] < SECONDS + 1:
        return None
    start, scale = random.uniform(0, times[-1] - SECONDS), random.uniform(0.4, 1)
    rate = own_rate if random.random() < 0.5 else Fraction(int(random.choice([12, 15, 24])))
    width, height = (2 * round(side * scale / 2) for side in (frames[0].width, frames[0].height))
    bar = 2 * round(height / 12) if random.random() < 0.25 else 0
    with av.open(target, "w") as output:
        options = {"preset": "veryfast", "crf": str(random.integers(23, 36)), "threads": "1"}
        new = output.add_stream("libx264", rate, options)
        new.width, new.height = width, height + 2 * bar
        for shown in np.searchsorted(times, start + np.arange(0, SECONDS, float(1 / rate)), "right") - 1:
            picture = frames[shown].to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
            picture = cv2.copyMakeBorder(picture, bar, bar, 0, 0, cv2.BORDER_CONSTANT)
            output.mux(new.encode(av.VideoFrame.from_ndarray(picture)))
        output.mux(new.encode())
    return {"start": start, "bars": bar > 0}


def make_excerpts(data: Path, work: Path, number: int) -> Path:
    """The first two sets each draw on half of the groups, and a later one on those that are left."""
    folder = work / SETS[number]
    manifest = folder / "manifest.jsonl"
    if manifest.exists():
        return manifest
    folder.mkdir(parents=True, exist_ok=True)
    random, made = np.random.default_rng(number), []
    for name in DATA_SETS:
        rows = read(data / name / "manifest.jsonl")
        groups = set(np.random.default_rng(0).permutation(sorted({row["group"] for row in rows}))[number::2])
        if number >= 2:
            drawn = {row["of"] for earlier in range(number) for row in read(make_excerpts(data, work, earlier))}
            groups = {row["group"] for row in rows} - {row["group"] for row in rows if row["id"] in drawn}
        enough = len(made) + EXCERPTS_EACH
        for row in random.permutation([row for row in rows if row["group"] in groups]):
            path = f"{row['id']}.mp4"
            if len(made) < enough and (truth := cut(data / name / row["path"], folder / path, random)):
                made.append({"id": f"excerpt/{row['id']}", "path": path, "of": row["id"], "set": name, **truth})
    manifest.write_text("".join(json.dumps(row) + "\n" for row in made), encoding="utf-8")
    return manifest


def read(manifest: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in manifest.read_text(encoding="utf-8").splitlines()]


def extracted(home: Path, *manifests: Path) -> None:
    with Library(home, encoder="jec") as library:
        library.ingest(*manifests)
        library.extract()


def report(excerpts: list[dict[str, Any]], found: list[Duplicate]) -> None:
    by_pair = {(each.id, each.other): each for each in found}
    for name, bars in product(DATA_SETS, (False, True)):
        own = [row for row in excerpts if (row["set"], row.get("bars", False)) == (name, bars)]
        errors = []
        for row in own:
            if each := by_pair.get((row["id"], row["of"])):
                times = np.array([each.start, each.end, each.other_start, each.other_end])
                errors.append(np.abs(times - [0, SECONDS, row["start"], row["start"] + SECONDS]).max())
        timed = sum(error <= 1 for error in errors)
        print(
            f"{name}, bars {bars}: {len(own)} excerpts, {len(errors)} found, {timed} with all times right to a second"
        )
    planted = {(row["id"], row["of"]) for row in excerpts}
    print(f"{len(by_pair)} pairs were reported. These were not planted, and have to be judged by eye:")
    for each in found:
        if (each.id, each.other) not in planted:
            print(" ", each)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--set", choices=SETS, default="held-out")
    given = parser.parse_args()
    clips, home = given.work / "clips", given.work / f"{given.set}-library"
    manifest = make_excerpts(given.data, given.work, SETS.index(given.set))
    if not clips.exists():
        extracted(clips, *(given.data / name / "manifest.jsonl" for name in DATA_SETS))
    if not home.exists():
        extracted(shutil.copytree(clips, home), manifest)
    with Library(shutil.copytree(home, given.work / f"run-{time.time_ns()}")) as library:
        report(read(manifest), list(library.duplicates()))
    shutil.rmtree(library.settings.home)
