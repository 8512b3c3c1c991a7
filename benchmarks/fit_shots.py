"""Fits the small network that judges possible transitions, and writes it into the package.

    python benchmarks/fit_shots.py DATA

It learns from synthetic edits of one half of DATA/kinetics and of stills from DATA/msrvtt. benchmarks/shots.py scores
it on the other half and on DATA/shots. Run it again after any change to the sketches or the cues.
"""

import argparse
from pathlib import Path

import av
import numpy as np
from edits import Edit, clips, pictures, takes
from fitting_edits import FRAME_RATE, Editor
from sklearn.neural_network import MLPClassifier

from vidann.media.cues import cues
from vidann.media.network import CUT, GRADUAL, WEIGHTS_FILE, WITHIN_SHOT
from vidann.media.sketch import Sketcher

EDITS = 5000
SHOTS_PER_EDIT = 10
SOURCE_SIZE = (160, 90)
HIDDEN_UNITS = (96, 48)
PASSES = 16
AVERAGED_PASSES = 8  # the mean of the last weights is steadier than any one of them
UNSURE = -1


def decoded_frames(edit: Edit, stride: int, random: np.random.Generator) -> np.ndarray:
    """Every `stride`th frame. At full rate, mostly with frames left out as the decoder leaves out B-frames."""
    if stride > 1 or random.random() < 0.3:
        return np.arange(0, edit.length, stride)
    gaps = [[1, 2], [1, 2, 2, 2], [2], [1, 1, 2], [1, 2, 3, 3]][random.integers(5)]
    frames = np.cumsum([0, *random.choice(gaps, edit.length)])
    return frames[frames < edit.length]


def labels(edit: Edit, frames: np.ndarray) -> np.ndarray:
    """For the gap before each frame. The ends of a gradual transition hardly show, so they teach nothing."""
    result = np.full(len(frames), WITHIN_SHOT)
    for first, last in edit.transitions:
        progress = np.clip((frames - first + 1) / (last - first + 1), 0, 1)
        gaps = np.flatnonzero(np.diff(progress)) + 1
        if len(gaps) == 1:
            result[gaps] = CUT
        else:
            off_centre = np.abs((progress[gaps] + progress[gaps - 1]) / 2 - 0.5)
            result[gaps] = np.select([off_centre <= 0.3, off_centre <= 0.42], [GRADUAL, UNSURE], WITHIN_SHOT)
    return result


def examples(editor: Editor, edit_count: int) -> tuple[np.ndarray, np.ndarray]:
    sketcher, inputs, targets = Sketcher(), [], []
    for _ in range(edit_count):
        stride = editor.pick([1] * 7 + [2, 3, 6, 10, 10])
        edit = editor.edit(SHOTS_PER_EDIT, shortest=max(3, 2 * stride))
        frames = decoded_frames(edit, stride, editor.random)
        sketches = np.stack([sketcher.sketch(av.VideoFrame.from_ndarray(edit.picture(frame))) for frame in frames])
        noise = editor.pick([0, 0.2, 0.5, 1.0]) * editor.random.standard_normal(sketches.shape, np.float32)
        sketches = np.clip(sketches + noise, 0, 255)
        frame_rate = FRAME_RATE * editor.pick([1, 1, 0.8, 1.3])
        target = labels(edit, frames)
        # Neighbouring frames teach much the same, so half of them will do.
        kept = (target == CUT) | ((target != UNSURE) & (editor.random.random(len(frames)) < 0.5))
        inputs.append(cues(frames / frame_rate, sketches)[kept])
        targets.append(target[kept])
    return np.concatenate(inputs), np.concatenate(targets)


def fit(inputs: np.ndarray, targets: np.ndarray) -> dict[str, np.ndarray]:
    """Standardises `inputs` in place."""
    mean, spread = inputs[::10].mean(axis=0), inputs[::10].std(axis=0) + 1e-3
    inputs -= mean
    inputs /= spread
    network = MLPClassifier(HIDDEN_UNITS, alpha=0.03, batch_size=512, random_state=np.random.RandomState(0))
    history = []
    for _ in range(PASSES):
        network.partial_fit(inputs, targets, classes=[WITHIN_SHOT, CUT, GRADUAL])
        history.append([np.vstack(layer) for layer in zip(network.coefs_, network.intercepts_, strict=True)])
        print(f"loss {network.loss_:.4f}", flush=True)
    layers = [np.mean(layer, axis=0).astype(np.float16) for layer in zip(*history[-AVERAGED_PASSES:], strict=True)]
    return {"mean": mean, "spread": spread} | {f"layer{number}": layer for number, layer in enumerate(layers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    footage = [take for path in clips(data / "kinetics", for_fitting=True) for take in takes(path, *SOURCE_SIZE)]
    videos = (pictures(path, *SOURCE_SIZE) for path in clips(data / "msrvtt", for_fitting=True))
    stills = np.concatenate([video[[len(video) // 4, 3 * len(video) // 4]] for video in videos])
    np.savez(WEIGHTS_FILE, **fit(*examples(Editor(footage, stills, seed=0), EDITS)))


if __name__ == "__main__":
    main()
