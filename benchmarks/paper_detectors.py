"""The paper's six runs, and each feature alone: python benchmarks/paper_detectors.py DATA [--cache FILE.npz]

Cross-validated by group on the actions of DATA/kinetics. Its shots were never judged, so in the four judged-shot runs
every shot takes its clip's label. The visual words are learned once, from all clips and without labels.
"""

import argparse
import json
import time
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from vidann.concepts.interface import Example, Footage, Training
from vidann.concepts.runs import RUNS, Run
from vidann.core.features import Rows
from vidann.core.groups import group_number
from vidann.core.keyframes import Keyframes
from vidann.features.keyframes.codebook import SAMPLE_PATCHES, learn_codebook
from vidann.features.keyframes.extract import extract_keyframes, sample_patches
from vidann.metrics.folds import fold_of

FOLDS = 5
SHUFFLES = 200
COLUMNS = [field.name for field in fields(Keyframes)]
MEASURED = {name: run for name, run in RUNS.items() if run.needs_keyframes} | {
    f"{model} alone": replace(RUNS["youtube-s"], models=(model,)) for model in ("colour-texture", "motion")
}


def extract(folder: Path, clips: list[dict]) -> dict[str, np.ndarray]:
    patches, videos = [], []
    for clip in clips:
        with (folder / clip["path"]).open("rb") as stream:
            patches.append(sample_patches(stream, SAMPLE_PATCHES // len(clips), on_progress=lambda: None))
    codebook = learn_codebook(np.concatenate(patches))
    for clip in clips:
        with (folder / clip["path"]).open("rb") as stream:
            videos.append(extract_keyframes(stream, codebook, on_progress=lambda: None))
    return {
        "ids": np.array([clip["id"] for clip in clips]),
        "offsets": np.cumsum([0, *(len(video.keyframes) for video in videos)]),
        "shot_offsets": np.cumsum([0, *(len(video.shots) for video in videos)]),
        "shots": np.concatenate([video.shots for video in videos]),
        **{name: np.concatenate([getattr(video.keyframes, name) for video in videos]) for name in COLUMNS},
    }


def read_footage(folder: Path, clips: list[dict], cache: Path | None) -> list[Footage]:
    if cache and cache.exists():
        arrays = dict(np.load(cache))
        if arrays["ids"].tolist() != [clip["id"] for clip in clips]:
            raise SystemExit(f"{cache} holds the features of other clips. Delete it, or name another file.")
    else:
        arrays = extract(folder, clips)
        if cache:
            with cache.open("wb") as file:
                np.savez(file, **arrays)
    shots = np.split(arrays["shots"], arrays["shot_offsets"][1:-1])
    columns = [np.split(arrays[name], arrays["offsets"][1:-1]) for name in COLUMNS]
    return [
        Footage(key, group_number(clip.get("group", ""), clip["id"]), spans, Rows.none(), Keyframes(*own))
        for key, (clip, spans, *own) in enumerate(zip(clips, shots, *columns, strict=True))
    ]


def cross_validate(
    run: Run, concepts: list[str], examples: list[Example], folds: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each video's best shot for each concept, and the CPU seconds of one fold's training."""
    scores, seconds = np.zeros((len(examples), len(concepts))), []
    for fold in np.unique(folds):
        start = time.process_time()
        detectors = run.train(Training(concepts, [examples[at] for at in np.flatnonzero(folds != fold)], run.weak))
        seconds.append(time.process_time() - start)
        held = np.flatnonzero(folds == fold)
        shots = run.load(detectors.to_arrays()).score([examples[at].footage for at in held])
        scores[held] = [own.max(axis=0) for own in shots]
    return scores, float(np.mean(seconds))


def mean_precisions(scores: np.ndarray, truth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """mAP as the mean over folds, and pooled. A concept counts in the folds that hold a video of it."""

    def mean_precision(videos: np.ndarray) -> float:
        present = truth[videos].any(axis=0)
        return average_precision_score(truth[videos][:, present], scores[videos][:, present])

    return np.array([np.mean([mean_precision(folds == fold) for fold in np.unique(folds)]), mean_precision(folds >= 0)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="features are read from this file if it exists, else saved to it")
    arguments = parser.parse_args()
    folder = arguments.data / "kinetics"
    clips = [json.loads(line) for line in (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines()]
    footage = read_footage(folder, clips, arguments.cache)
    concepts = sorted({tag for clip in clips for tag in clip["tags"]})
    truth = np.array([[concept in clip["tags"] for concept in concepts] for clip in clips], np.int8)
    examples = [Example(own, np.tile(row, (len(own.shots), 1))) for own, row in zip(footage, truth, strict=True)]
    folds = fold_of(np.array([video.group for video in footage]), FOLDS)

    random = np.random.default_rng(0)
    chance = np.mean([mean_precisions(random.random(truth.shape), truth, folds) for _ in range(SHUFFLES)], axis=0)
    shots, keyframes = sum(len(own.shots) for own in footage), sum(len(own.keyframes) for own in footage)
    print(f"{len(clips)} clips, {shots} shots, {keyframes} keyframes, {len(concepts)} concepts\n")
    print("| Run | Models | mAP, mean over folds | x chance | mAP, pooled | x chance | Training, CPU s |")
    print("|---|---|--:|--:|--:|--:|--:|")
    print(f"| Chance | random scores | {chance[0]:.3f} | | {chance[1]:.3f} | | |")
    for name, run in MEASURED.items():
        scores, seconds = cross_validate(run, concepts, examples, folds)
        found = zip(mean_precisions(scores, truth, folds), chance, strict=True)
        cells = " | ".join(f"{precision:.3f} | {precision / luck:.1f}" for precision, luck in found)
        print(f"| {name} | {', '.join(run.models)} | {cells} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
