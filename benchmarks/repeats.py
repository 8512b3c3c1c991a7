"""Precision and recall of the test for repeated shots: python -m benchmarks.repeats DATA

Half of a data set's groups are the training videos. The test videos are the other half, and a copy of each training
video: started up to a second late, rescaled to 50-120% and re-encoded at low quality. Shots are stretches of 3 seconds.
"""

import argparse
import io
import json
from pathlib import Path

import av
import numpy as np

from vidann.concepts.redundancy import MIN_COSINE, TrainingPrints, shots_seen
from vidann.features.sampling import Sampler
from vidann.media.decode import decode
from vidann.media.sketch import Sketcher

SHOT_SECONDS = 3
COSINES = (0.7, 0.75, 0.8, 0.825, 0.85, 0.875, 0.9, 0.925, 0.95)

Prints = tuple[np.ndarray, np.ndarray]


def prints_of(data: bytes) -> Prints:
    with decode(io.BytesIO(data), on_progress=lambda: None) as video:
        sampler, sketcher = Sampler(video.pixel_aspect), Sketcher()
        for time, frame in video.frames():
            sampler.sample(time, frame, sketcher.sketch(frame))
    return sampler.fingerprints()


def copy_of(path: Path, random: np.random.Generator) -> bytes:
    late, scale, output = random.uniform(0, 1), random.uniform(0.5, 1.2), io.BytesIO()
    with av.open(path) as source, av.open(output, "w", format="mp4") as target:
        old = source.streams.video[0]
        new = target.add_stream("libx264", old.average_rate, {"preset": "ultrafast", "crf": "34", "threads": "1"})
        new.width, new.height = (2 * round(side * scale / 2) for side in (old.width, old.height))
        for number, frame in enumerate(frame for frame in source.decode(old) if frame.time >= late):
            frame.pts, frame.time_base = number, 1 / old.average_rate
            target.mux(new.encode(frame))
        target.mux(new.encode())
    return output.getvalue()


def material(folder: Path) -> tuple[list[Prints], list[Prints], list[Prints]]:
    """The training videos, their copies, and the videos of other groups."""
    rows = [json.loads(line) for line in (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines()]
    random = np.random.default_rng(0)
    trained = set(random.permutation(sorted({row["group"] for row in rows}))[::2])
    inside = [folder / row["path"] for row in rows if row["group"] in trained]
    outside = [folder / row["path"] for row in rows if row["group"] not in trained]
    return (
        [prints_of(path.read_bytes()) for path in inside],
        [prints_of(copy_of(path, random)) for path in inside],
        [prints_of(path.read_bytes()) for path in outside],
    )


def flagged(videos: list[Prints], training: TrainingPrints) -> np.ndarray:
    """(cosines, shots)"""
    flags = []
    for times, codes in videos:
        starts = np.arange(0, times[-1] + 0.25, SHOT_SECONDS, dtype=np.float64)
        shots, closeness = np.stack([starts, starts + SHOT_SECONDS], axis=1), training.closeness(codes)
        flags.append([shots_seen(shots, times, codes, closeness >= cosine) for cosine in COSINES])
    return np.hstack(flags)


def report(originals: list[Prints], copies: list[Prints], others: list[Prints]) -> None:
    training = TrainingPrints.of(codes for _, codes in originals)
    right, wrong = flagged(copies, training), flagged(others, training)
    print(f"{len(training.codes):,} training prints, {right.shape[1]:,} copied shots, {wrong.shape[1]:,} others")
    for cosine, found, mistaken in zip(COSINES, right.sum(axis=1), wrong.sum(axis=1), strict=True):
        print(
            f"  {'*' if cosine == MIN_COSINE else ' '} cosine {cosine:.3f}  precision {found / (found + mistaken):.3f}"
            f"  recall {found / right.shape[1]:.3f}  others flagged {mistaken}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    for name, role in (("msrvtt", "the threshold is chosen here"), ("kinetics", "held out")):
        print(f"{name} ({role})")
        report(*material(folder / name))
