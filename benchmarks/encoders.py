"""The learned encoders beside transformers on PyTorch float32. Times are CPU seconds on one thread.

    python benchmarks/encoders.py DATA [agreement] [speed] [extraction] [loss] --peer PYTHON [--keep FOLDER]

transformers needs an older tokenizers than vidann does, so PYTHON is that of another environment, which has torch,
transformers, sentencepiece, protobuf, pillow and scenedetect. Two more parts rewrite files in the repository:
`references`, the tests' vectors from transformers, and `starter`, the starter vocabulary's vectors.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
from shots import timed_video
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold

from vidann.features import encoders, runtime
from vidann.features.encoders import ModelPlaces, load_encoder, load_text_tower, starter_vectors_path, tag_vectors
from vidann.features.extract import extract_features
from vidann.features.starter import starter_tags

ROOT = Path(__file__).parents[1]
NAMES = ("siglip", "dinov2")
PLACES = ModelPlaces.default()
PHOTOGRAPHS = sorted((ROOT / "vidann" / "demo" / "photos").glob("*.jpg"))
ODD_TEXTS = ["a photo of a cat", "Café au lait", "rock 'n' roll", "c++ / <b>3D</b>", "寿司", "very " * 80 + "long"]
FRAMES = 16


@dataclass(frozen=True)
class Bench:
    data: Path
    folder: Path
    python: Path

    def peer(self, job: str, name: str, **given: object) -> dict[str, np.ndarray]:
        files, source = [self.folder / "in.npz", self.folder / "out.npz"], weights(name)
        np.savez(files[0], **given)
        command = [self.python, Path(__file__).with_name("encoders_peer.py"), job, source.repository, source.commit]
        quiet = {
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "TRANSFORMERS_VERBOSITY": "error",
        }
        subprocess.run([*command, *files], check=True, env=os.environ | quiet | {"OMP_NUM_THREADS": "1"})
        return dict(np.load(files[1]))

    def manifest(self, name: str) -> list[dict]:
        return [json.loads(line) for line in (self.data / name / "manifest.jsonl").read_text("utf-8").splitlines()]

    def middle_frames(self, name: str, count: int | None = None) -> np.ndarray:
        """One of each clip; black for a blank clip."""
        path = self.folder / f"{name}-{count}.npy"
        if not path.exists():
            clips = (frames_of(self.data / name / row["path"]) for row in self.manifest(name)[:count])
            np.save(path, [clip[len(clip) // 2] if clip else np.zeros((224, 224, 3), np.uint8) for clip in clips])
        return np.load(path)


class FrameKeeper:
    frame_size, frames_per_row, width = 224, 1, 1

    def __init__(self) -> None:
        self.frames = []

    def encode(self, frames: np.ndarray) -> np.ndarray:
        self.frames.append(frames[0])
        return np.zeros(1)


def extracted(path: Path, encoder):
    with path.open("rb") as stream:
        return extract_features(stream, encoder, on_progress=lambda: None).rows


def frames_of(path: Path) -> list[np.ndarray]:
    extracted(path, keeper := FrameKeeper())
    return keeper.frames


def weights(name: str):
    return import_module(f"vidann.features.{name}").weights(**encoders._ENCODERS[name].parameters)


def in_float32(name: str) -> runtime.FrameEncoder:
    """The graph that a GPU is given."""
    model = import_module(f"vidann.features.{name}").picture_model(weights(name).file("model.safetensors", None), False)
    return runtime.FrameEncoder(runtime._session(model, ["CPUExecutionProvider"], 1))


def embedded(encoder, frames: np.ndarray) -> np.ndarray:
    return np.array([encoder.encode(frame[None]) for frame in frames])


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def photographs() -> dict[str, np.ndarray]:
    return {f"photograph {path.stem}": cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in PHOTOGRAPHS}


def print_cosines(what: str, ours: np.ndarray, theirs: np.ndarray) -> None:
    cosines = (ours * theirs).sum(axis=1)
    print(f"{what:44}{len(cosines):5}  mean cosine {cosines.mean():.5f}, worst {cosines.min():.5f}", flush=True)


def agreement(bench: Bench) -> None:
    frames, texts = bench.middle_frames("kinetics", FRAMES), [*ODD_TEXTS, *starter_tags()[::25]]
    for name in NAMES:
        theirs, encoder = bench.peer("vectors", name, frames=frames, texts=texts, **photographs()), load_encoder(name)
        print_cosines(f"{name}, float32, the same pixels", embedded(in_float32(name), frames), theirs["frames"])
        print_cosines(f"{name}, int8, the same pixels", embedded(encoder, frames), theirs["frames"])
        from_files = np.concatenate([extracted(path, encoder).vectors for path in PHOTOGRAPHS])
        print_cosines(f"{name}, int8, each with its own resizing", from_files, theirs["photographs"])
        if "texts" in theirs:
            print_cosines(f"{name}, int8, texts", load_text_tower(name, PLACES).embed(texts), theirs["texts"])


def speed(bench: Bench) -> None:
    frames = bench.middle_frames("kinetics", FRAMES)
    for name in NAMES:
        loading, encoder = min(cpu_seconds(load_encoder, name) for _ in range(2)), load_encoder(name)
        ours = min(cpu_seconds(embedded, encoder, frames) for _ in range(2))
        theirs = bench.peer("seconds", name, frames=frames)["seconds"]
        rates = f"{FRAMES / ours:.1f} frames a second, transformers {FRAMES / theirs:.1f}: {theirs / ours:.1f}x"
        print(f"{name}: {rates}; loads in {loading:.2f} s", flush=True)
    print(f"text: {64 / cpu_seconds(load_text_tower('siglip', PLACES).embed, starter_tags()[:64]):.0f} tags a second")


def extraction(bench: Bench) -> None:
    """Neither side is charged for loading its model, nor the peer for fetching and resizing its frames."""
    video = timed_video(bench.data, bench.folder, 720, b_frames=True)
    frames = frames_of(video)
    ours = cpu_seconds(extracted, video, load_encoder("siglip"))
    theirs = bench.peer("seconds", "siglip", frames=frames, video=str(video))["seconds"]
    print(f"{video.stem}, {len(frames)} frames: {ours:.1f} s, the peers {theirs:.1f} s: {theirs / ours:.1f}x")


def tag_table(rows: list[dict]) -> tuple[np.ndarray, np.ndarray]:
    """The tags on three clips or more, and which clips have them."""
    tags, counts = np.unique([tag for row in rows for tag in row["tags"]], return_counts=True)
    return tags[counts >= 3], np.array([np.isin(tags[counts >= 3], row["tags"]) for row in rows])


def ridge_scores(vectors: np.ndarray, truth: np.ndarray, groups: list[str]) -> np.ndarray:
    scores = np.zeros(truth.shape)
    for train, test in GroupKFold(5).split(vectors, groups=groups):
        centred = vectors - vectors[train].mean(axis=0)
        kernel, usual = centred @ centred[train].T, truth[train].mean(axis=0)
        scores[test] = usual + kernel[test] @ np.linalg.solve(kernel[train] + np.eye(len(train)), truth[train] - usual)
    return scores


def loss(bench: Bench) -> None:
    """From one frame a clip, so that no averaging hides the rounding."""
    rows, frames = bench.manifest("msrvtt"), bench.middle_frames("msrvtt")
    (tags, truth), groups = tag_table(rows), [row["group"] for row in rows]
    for name in NAMES:
        both = {"float32": embedded(in_float32(name), frames), "int8": embedded(load_encoder(name), frames)}
        print_cosines(f"{name}, int8 against float32", *both.values())
        for kind, vectors in both.items():
            scores = {"ridge": ridge_scores(vectors, truth, groups)}
            if words := tag_vectors(name, PLACES):
                scores["zero-shot"] = vectors @ words(tags.tolist()).T
            for model, table in scores.items():
                print(f"{name}, {kind}, {model}: mAP {average_precision_score(truth, table):.4f}", flush=True)


def references(bench: Bench) -> None:
    frames = [cv2.resize(picture, (224, 224), interpolation=cv2.INTER_AREA) for picture in photographs().values()]
    kept = {"photographs": [path.name for path in PHOTOGRAPHS], "texts": ODD_TEXTS}
    for name in NAMES:
        theirs = bench.peer("vectors", name, frames=frames, texts=ODD_TEXTS, **photographs())
        kept |= {f"{name} {kind}": theirs[kind].astype(np.float16) for kind in ("frames", "texts") if kind in theirs}
    np.savez_compressed(ROOT / "tests" / "features" / "transformers.npz", **kept)


def starter(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        replace(tag_vectors("siglip", PLACES), folder=Path(folder), shipped=Path(folder, "none"))(starter_tags())
        starter_vectors_path("siglip").write_bytes(next(Path(folder).glob("*.npz")).read_bytes())


def main() -> None:
    measurements = (agreement, speed, extraction, loss)
    parts = {part.__name__: part for part in (*measurements, references, starter)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=[*parts, []])
    parser.add_argument("--peer", type=Path, default=sys.executable, metavar="PYTHON")
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for part in [parts[name] for name in arguments.parts] or measurements:
            part(Bench(arguments.data, folder, arguments.peer))


if __name__ == "__main__":
    main()
