"""Dense SIFT with quantisation, against OpenCV and scikit-learn: python -m benchmarks.visual_words DATA

Both describe the middle keyframe of each clip of `kinetics`, on the same grid and one thread. Each side learns its own
words from the same patches, without labels. Both are scored by the same chi-square SVM, with five folds by group.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from vidann.core.groups import group_number
from vidann.features.keyframes import sift
from vidann.features.keyframes.codebook import SAMPLE_PATCHES, WORDS, learn_codebook
from vidann.features.keyframes.picking import KeyframePicker
from vidann.media.decode import decode
from vidann.metrics.folds import fold_of

FOLDS = 5
CODEBOOKS = 3  # mAP varies with the draw of the words
SIZE_PER_CELL = 2 / 3  # OpenCV's cells are one and a half times a keypoint's size


def middle_keyframe(path: Path, totals: Counter[str]) -> np.ndarray:
    with path.open("rb") as file, decode(file, on_progress=lambda: None) as video:
        picker = KeyframePicker(video)
        frames = list(picker.keyframes())
        totals.update(keyframes=len(frames), shots=len(picker.shots))
    return cv2.cvtColor(frames[len(frames) // 2].picture, cv2.COLOR_RGB2GRAY)


def keypoints(shape: tuple[int, int]) -> list[cv2.KeyPoint]:
    return [
        cv2.KeyPoint(float(column), float(row), cell * SIZE_PER_CELL, 0)
        for cell in sift.CELL_PIXELS
        for rows, columns in [sift.grid(*shape, cell)]
        for row in rows
        for column in columns
    ]


def timed(function, items) -> tuple[list, float]:
    """The results, and the processor's milliseconds for each."""
    started = time.process_time()
    results = [function(item) for item in items]
    return results, 1000 * (time.process_time() - started) / len(items)


def sample(descriptors: list[np.ndarray], seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(each)[: SAMPLE_PATCHES // len(descriptors)] for each in descriptors])


def cross_validated(words: list[np.ndarray], labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each action's average precision, over the pooled folds."""
    histograms = np.array([np.bincount(each, minlength=WORDS) / len(each) for each in words])
    distances = -additive_chi2_kernel(histograms)
    kernel = np.exp(-distances / distances.mean())
    precisions = []
    for action in np.unique(labels):
        shown, scores = labels == action, np.zeros(len(labels))
        for fold in range(FOLDS):
            train, test = folds != fold, folds == fold
            svm = SVC(C=10, kernel="precomputed", class_weight="balanced").fit(kernel[train][:, train], shown[train])
            scores[test] = svm.decision_function(kernel[test][:, train])
        precisions.append(average_precision_score(shown, scores))
    return np.array(precisions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "kinetics"
    rows = [json.loads(line) for line in (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines()]
    labels = np.array([row["tags"][0] for row in rows])
    folds = fold_of(np.array([group_number(row["group"], row["id"]) for row in rows]), FOLDS)
    totals: Counter[str] = Counter()
    greys = [middle_keyframe(folder / row["path"], totals) for row in rows]
    print(f"{len(rows)} clips, {totals['shots']} shots, {totals['keyframes']} keyframes")

    grids, opencv = {shape: keypoints(shape) for shape in {grey.shape for grey in greys}}, cv2.SIFT.create()
    ours, our_sift = timed(sift.dense_sift, greys)
    theirs, their_sift = timed(lambda grey: opencv.compute(grey, grids[grey.shape])[1], greys)
    same = np.mean([(np.abs(one - other).max(axis=1) <= 1).mean() for one, other in zip(ours, theirs, strict=True)])
    print(f"{np.mean([len(each) for each in ours]):.0f} patches a keyframe, {same:.2%} within 1 of OpenCV's throughout")

    our_runs, their_runs = [], []
    for seed in range(CODEBOOKS):
        our_words, our_search = timed(learn_codebook(sample(ours, seed)).nearest, ours)
        kmeans = KMeans(WORDS, init="random", n_init=1, max_iter=10, random_state=0)
        their_words, their_search = timed(kmeans.fit(np.unique(sample(theirs, seed), axis=0)).predict, theirs)
        our_runs.append(cross_validated(our_words, labels, folds))
        their_runs.append(cross_validated(their_words, labels, folds))

    print(f"{'':24}{'SIFT ms':>9}{'words ms':>10}{'both ms':>9}{'mAP':>7}  by codebook")
    for name, describing, searching, runs in (
        ("vidann", our_sift, our_search, our_runs),
        ("OpenCV + scikit-learn", their_sift, their_search, their_runs),
    ):
        times = f"{describing:9.1f}{searching:10.1f}{describing + searching:9.1f}"
        print(f"{name:24}{times}{np.mean(runs):7.3f}  {np.mean(runs, axis=1).round(3)}")
    print(f"{(their_sift + their_search) / (our_sift + our_search):.1f} times as fast")
    gains = np.mean(our_runs, axis=0) - np.mean(their_runs, axis=0)
    error = gains.std(ddof=1) / len(gains) ** 0.5
    print(f"mAP differs by {gains.mean():+.3f}, with a standard error of {error:.3f} over the actions")
    noise = [np.random.default_rng(number).integers(WORDS, size=len(each)) for number, each in enumerate(our_words)]
    print(f"mAP of random words: {cross_validated(noise, labels, folds).mean():.3f}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main()
