"""Edits with known transitions, spliced from real clips. Shared by the shot benchmark and by the detector's fitting."""

import json
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
from scenedetect import AdaptiveDetector, FrameTimecode

MIN_TAKE_FRAMES = 45

Picture = np.ndarray
Mix = Callable[[Picture, Picture, float], Picture]


@dataclass(frozen=True)
class Shot:
    length: int
    picture: Callable[[int], Picture]
    mix: Mix | None = None  # how it comes in; None is a cut
    overlap: int = 0  # frames shared with the shot before


class Edit:
    def __init__(self, shots: list[Shot]):
        self.shots = shots
        self.starts = [0]
        for earlier, shot in pairwise(shots):
            self.starts.append(self.starts[-1] + earlier.length - shot.overlap)
        self.length = self.starts[-1] + shots[-1].length
        # The first frame that is not purely the old shot, and the first that is purely the new one.
        self.transitions = [(start, start + shot.overlap) for start, shot in zip(self.starts, shots, strict=True)][1:]

    def picture(self, frame: int) -> Picture:
        index = bisect_right(self.starts, frame) - 1
        shot, step = self.shots[index], frame - self.starts[index]
        if step >= shot.overlap:
            return shot.picture(step)
        old = self.shots[index - 1].picture(frame - self.starts[index - 1])
        mixed = shot.mix(old.astype(np.float32), shot.picture(step).astype(np.float32), (step + 1) / (shot.overlap + 1))
        return np.clip(mixed + 0.5, 0, 255).astype(np.uint8)


def dissolve(old: Picture, new: Picture, progress: float) -> Picture:
    return old + progress * (new - old)


def fade(old: Picture, new: Picture, progress: float, level: float = 0, out: float = 0.5, hold: float = 0) -> Picture:
    """Through a flat `level`, which is reached at `out` and kept for `hold`."""
    if progress < out:
        return dissolve(old, level, progress / out)
    return dissolve(level, new, max(progress - out - hold, 0) / max(1 - out - hold, 1e-6))


def clips(folder: Path, *, for_fitting: bool) -> list[Path]:
    """One half of a manifest's clips, by group. The detector is fitted on one half and scored on the other."""
    rows = map(json.loads, (folder / "manifest.jsonl").read_text().splitlines())
    return [folder / row["path"] for row in rows if zlib.crc32(row["group"].encode()) % 2 == for_fitting]


def pictures(path: Path, width: int, height: int) -> np.ndarray:
    reformatter = av.video.reformatter.VideoReformatter()
    with av.open(path) as container:
        frames = container.decode(video=0)
        return np.stack([reformatter.reformat(f, width, height, "rgb24", threads=1).to_ndarray() for f in frames])


def takes(path: Path, width: int, height: int) -> Iterator[np.ndarray]:
    """The clip's pictures between the cuts that PySceneDetect finds in it. What that misses stays in, unlabelled."""
    frames = pictures(path, width, height)
    detector = AdaptiveDetector(min_scene_len=1, min_content_val=8)
    cuts = [
        cut.frame_num
        for number, frame in enumerate(frames)
        for cut in detector.process_frame(FrameTimecode(number, 30.0), np.ascontiguousarray(frame[..., ::-1]))
    ]
    for start, end in pairwise([0, *cuts, len(frames)]):
        if end - start >= MIN_TAKE_FRAMES + 6:
            yield frames[start + 3 : end - 3]
