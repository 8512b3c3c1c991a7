"""Shot detection beside PySceneDetect: accuracy, speed and memory.

    python benchmarks/shots.py DATA [accuracy] [speed] [memory] [--keep FOLDER]

Making the test videos takes longer than measuring; --keep holds them for the next run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
import psutil
import scenedetect
from edits import Edit, Shot, clips, dissolve, fade, takes

from vidann.media.shots import find_shots

COMMANDS = Path(sys.executable).parent
EDIT_SIZE = (320, 180)
EDIT_FRAME_RATE = 30
SHOTS_PER_EDIT = 25
# Frames between transitions, the frames kept (every nth), x264's settings, the picture's size, and how many edits.
EDIT_KINDS = {
    "spliced": ((30, 120), 1, {}, EDIT_SIZE, 12),
    "spliced, fast-cut": ((5, 30), 1, {}, EDIT_SIZE, 12),
    "spliced, no keyframes at cuts": ((30, 120), 1, {"x264-params": "scenecut=0"}, EDIT_SIZE, 6),
    "spliced, 3 fps": ((45, 150), 10, {}, EDIT_SIZE, 12),
    "spliced, 720p": ((30, 120), 1, {}, (1280, 720), 2),
}
TOLERANCE_FRAMES = 2
TIMED_SECONDS = 120
BARE_DECODING = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_count = 1
    for frame in container.decode(video=0): pass
"""
EXTRACTION = """
import sys
from vidann.features.encoders import load_encoder
from vidann.features.extract import extract_features
extract_features(open(sys.argv[1], "rb"), load_encoder("jec"), on_progress=lambda: None)
"""


def encode(
    path: Path, frames: Iterable[av.VideoFrame], size: tuple[int, int], rate, options: dict[str, str], codec="libx264"
) -> Path:
    if not path.exists():
        unfinished = path.with_suffix(".part.mp4")
        with av.open(unfinished, "w") as container:
            track = container.add_stream(codec, rate, {"preset": "fast", **options})
            track.width, track.height = size
            track.thread_type = "FRAME"  # as the x264 and ffmpeg commands do; PyAV's default cuts frames into slices
            for number, frame in enumerate(frames):
                frame.pts, frame.time_base, frame.pict_type = number, 1 / Fraction(rate), 0
                container.mux(track.encode(frame))
            container.mux(track.encode())
        unfinished.rename(path)
    return path


def loop(path: Path, source: Path, seconds: int) -> Path:
    """The source's packets, repeated until they last at least this long."""
    if not path.exists():
        with av.open(source) as original, av.open(path, "w") as container:
            track = container.add_stream_from_template(original.streams.video[0])
            packets = [(bytes(p), p.pts, p.dts, p.duration, p.is_keyframe) for p in original.demux(video=0) if p.size]
            time_base, length = original.streams.video[0].time_base, original.streams.video[0].duration
            for start in range(0, int(seconds / time_base), length):
                for data, pts, dts, duration, is_keyframe in packets:
                    packet = av.Packet(data)
                    packet.stream, packet.time_base, packet.is_keyframe = track, time_base, is_keyframe
                    packet.pts, packet.dts, packet.duration = start + pts, start + dts, duration
                    container.mux(packet)
    return path


@cache
def held_out_takes(data: Path) -> list[list[np.ndarray]]:
    by_clip = (list(takes(path, *EDIT_SIZE)) for path in clips(data / "kinetics", for_fitting=False))
    return [clip for clip in by_clip if clip]


def random_edit(data: Path, lengths: tuple[int, int], seed: int) -> Edit:
    """Half cuts; the rest dissolves and fades through black, of a third of a second to a second and a third."""
    random = np.random.default_rng(seed)
    mixes = [None, *random.choice([None, dissolve, fade], SHOTS_PER_EDIT - 1, p=[0.5, 0.3, 0.2]), None]
    overlaps = [int(random.integers(10, 41)) if mix else 0 for mix in mixes]
    unused = [held_out_takes(data)[index] for index in random.permutation(len(held_out_takes(data)))]
    shots = []
    for index in range(SHOTS_PER_EDIT):
        length = overlaps[index] + int(random.integers(*lengths)) + overlaps[index + 1]
        clip = next(place for place, clip in enumerate(unused) if max(map(len, clip)) >= length)
        take = max(unused.pop(clip), key=len)
        take = take[random.integers(len(take) - length + 1) :]
        shots.append(Shot(length, take.__getitem__, mixes[index], overlaps[index]))
    return Edit(shots)


def spliced(data: Path, folder: Path, kind: str) -> Iterable[tuple[Path, float, list]]:
    lengths, stride, options, size, count = EDIT_KINDS[kind]
    for number in range(count):
        seed = 100 * list(EDIT_KINDS).index(kind) + number
        path, truth = folder / f"edit-{seed}.mp4", folder / f"edit-{seed}.json"
        if not truth.exists():
            edit = random_edit(data, lengths, seed)
            frames = (av.VideoFrame.from_ndarray(edit.picture(frame)) for frame in range(0, edit.length, stride))
            encode(path, frames, size, EDIT_FRAME_RATE // stride, options)
            truth.write_text(json.dumps([[-(-frame // stride) for frame in span] for span in edit.transitions]))
        yield path, EDIT_FRAME_RATE / stride, json.loads(truth.read_text())


def labelled(data: Path) -> Iterable[tuple[Path, float, list]]:
    for row in map(json.loads, (data / "shots" / "truth.jsonl").read_text().splitlines()):
        yield data / "shots" / row["path"], row["fps"], [[cut, cut] for cut in row["cuts"]] + row["gradual"]


def by_vidann(path: Path) -> list[float]:
    with path.open("rb") as stream:
        return [start for start, _ in find_shots(stream, on_progress=lambda: None).spans[1:]]


def by_scenedetect(path: Path) -> list[float]:
    return [start.seconds for start, _ in scenedetect.detect(str(path), scenedetect.AdaptiveDetector())[1:]]


def match_boundaries(found: list[int], truth: list[list[int]]) -> int:
    """How many transitions have a boundary within the tolerance of their frames. Each boundary serves only one."""
    unused = sorted(found)
    for first, last in sorted(truth):
        near = [frame for frame in unused if first - TOLERANCE_FRAMES <= frame <= last + TOLERANCE_FRAMES]
        if near:
            unused.remove(near[0])
    return len(found) - len(unused)


def accuracy(data: Path, folder: Path) -> None:
    sets = {"data/shots": labelled(data)} | {kind: spliced(data, folder, kind) for kind in EDIT_KINDS}
    print(f"{'footage':32}{'transitions':>12}{'detector':>15}{'precision':>11}{'recall':>8}{'F1':>7}")
    for name, videos in sets.items():
        videos = list(videos)
        true = sum(len(truth) for _, _, truth in videos)
        for detector, detect in (("vidann", by_vidann), ("PySceneDetect", by_scenedetect)):
            found = [[round(time * rate) for time in detect(path)] for path, rate, _ in videos]
            hits = sum(match_boundaries(frames, truth) for frames, (_, _, truth) in zip(found, videos, strict=True))
            count = sum(map(len, found))
            figures = f"{hits / count:11.3f}{hits / true:8.3f}{2 * hits / (count + true):7.3f}"
            print(f"{name:32}{true:12}{detector:>15}{figures}", flush=True)


def timed_video(data: Path, folder: Path, height: int, b_frames: bool, seconds: int = TIMED_SECONDS) -> Path:
    """The clips of DATA/hd one after another, over and over."""

    def frames() -> Iterable[av.VideoFrame]:
        for source in sorted((data / "hd").glob("*.mp4")):
            with av.open(source) as container:
                yield from container.decode(video=0)

    name, options = (f"{height}p", {}) if b_frames else (f"{height}p-no-b-frames", {"bf": "0"})
    once = encode(folder / f"{name}.mp4", frames(), (height * 16 // 9, height), 30, options)
    return loop(folder / f"{name}-{seconds}s.mp4", once, seconds)


def seconds_on_one_core(*command: object) -> float:
    def pin() -> None:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    start = time.perf_counter()
    subprocess.run([str(part) for part in command], check=True, capture_output=True, preexec_fn=pin)
    return time.perf_counter() - start


def speed(data: Path, folder: Path) -> None:
    print(f"{'seconds, start to exit, best of 3':36}{'vidann':>8}{'PySceneDetect':>15}{'bare decoding':>15}")
    for height, b_frames in ((720, True), (1080, True), (720, False), (1080, False)):
        path = timed_video(data, folder, height, b_frames)
        commands = [
            (COMMANDS / "vidann", "shots", path, "--json"),
            (COMMANDS / "scenedetect", "--quiet", "--input", path, "detect-adaptive"),
            (sys.executable, "-c", BARE_DECODING, path),
        ]
        ours, peer, bare = np.min([[seconds_on_one_core(*command) for command in commands] for _ in range(3)], axis=0)
        ratios = f"{ours / peer:.2f} of the peer, {ours / bare:.2f} of bare decoding"
        print(f"{path.stem:36}{ours:8.2f}{peer:15.2f}{bare:15.2f}   {ratios}", flush=True)


def memory(data: Path, folder: Path) -> None:
    for name, seconds in (("a minute", 60), ("an hour", 3600)):
        path = timed_video(data, folder, 1080, b_frames=True, seconds=seconds)
        process, peak = psutil.Popen([sys.executable, "-c", EXTRACTION, path]), 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            sys.exit(f"extracting {path} failed")
        print(f"extracting {name} of 1080p: {peak / 2**20:.0f} MiB at most", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=[*parts, []])
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for part in arguments.parts or parts:
            parts[part](arguments.data, folder)


if __name__ == "__main__":
    main()
