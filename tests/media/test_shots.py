import json
import subprocess
import sys
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.media.clips import RATE, boundaries, dissolved, encode, faded_in, faded_out, mix, pan, scene, shots_of
from vidann.media import transitions

BLACK = np.zeros_like(scene(0))


@pytest.mark.parametrize("x264", ["scenecut=40", "scenecut=0", "bframes=0", "scenecut=0:bframes=8:b-adapt=0"])
def test_cuts_fall_on_their_exact_frames(x264):
    data = encode(pan(1, 41) + pan(2, 26) + pan(3, 7) + pan(4, 30), options={"x264-params": x264})
    assert boundaries(data) == [41, 67, 74]


@pytest.mark.parametrize("rate", [3, 12, 60])
def test_cuts_are_found_at_any_frame_rate(rate):
    speed = max(RATE // rate, 1)
    data = encode(pan(1, 2 * rate, speed) + pan(2, 3 * rate, speed), rate=rate)
    assert boundaries(data, rate) == [2 * rate]


@pytest.mark.parametrize("frames", [6, 20, 50])
def test_a_dissolve_is_one_transition_at_its_middle(frames):
    data = encode(dissolved(pan(1, 40 + frames), pan(2, 40 + frames), frames))
    assert boundaries(data) == [pytest.approx(40 + frames / 2, abs=2 + frames / 10)]


@pytest.mark.parametrize("black_frames", [0, 12])
def test_a_fade_through_black_is_one_transition(black_frames):
    data = encode(faded_out(pan(1, 50), 12) + [BLACK] * black_frames + faded_in(pan(2, 50), 12))
    assert boundaries(data) == [pytest.approx(50 + black_frames / 2, abs=4)]


def test_slides_and_flat_colours_are_shots():
    slides = [np.full((360, 640, 3), 255, np.uint8) for _ in range(2)]
    for slide, words in zip(slides, ["Results for the first quarter", "What we will do about it now"], strict=True):
        for line in range(6):
            cv2.putText(slide, words[line:] + words[:line], (40, 70 + 45 * line), 0, 1, (0, 0, 0), 2)
    colours = [np.full_like(slides[0], colour) for colour in ((255, 0, 0), (0, 128, 0), (0, 0, 255))]
    assert boundaries(encode([picture for picture in slides + colours for _ in range(40)])) == [40, 80, 120, 160]


def test_a_long_black_stretch_is_a_shot():
    assert boundaries(encode(pan(1, 30) + [BLACK] * 50 + pan(2, 30))) == [30, 80]


def test_the_opening_and_closing_fades_part_no_shots():
    assert boundaries(encode([BLACK] * 5 + faded_in(faded_out(pan(1, 90), 15), 15) + [BLACK] * 5)) == []


@pytest.mark.parametrize("flash", [[1.0], [0.5], [0.9, 0.9], [1.0, 0.6, 0.2]])
def test_flashes_are_not_cuts(flash):
    pictures = pan(1, 100)
    for start in (20, 45, 71):
        for step, strength in enumerate(flash):
            pictures[start + step] = mix(pictures[start + step], 255, strength)
    assert boundaries(encode(pictures)) == []


@pytest.mark.parametrize("pictures", [[scene(1)], [scene(1)] * 80, pan(1, 80, speed=8), [BLACK] * 30])
def test_a_single_take_is_one_shot(pictures):
    assert shots_of(encode(pictures)).spans == [(0, pytest.approx((len(pictures) - 1) / RATE))]


def test_shots_depend_on_neither_the_block_size_nor_the_threads(monkeypatch):
    data = encode(dissolved(pan(1, 70) + pan(2, 80), pan(3, 90) + pan(4, 60), 24))
    shots = shots_of(data)
    assert len(shots.spans) == 4
    assert shots_of(data, threads=2) == shots
    monkeypatch.setattr(transitions, "_BLOCK_FRAMES", 31)
    assert shots_of(data) == shots


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 12), st.integers(1, 40)), min_size=1, max_size=8))
def test_shots_tile_any_video(parts):
    pictures = [scene(seed) if seed else BLACK for seed, frames, _ in parts for _ in range(frames)]
    ticks = np.cumsum([gap for _, frames, gap in parts for _ in range(frames)])
    shots = shots_of(encode(pictures, ticks=ticks.tolist(), format="matroska"))
    assert shots.duration == pytest.approx((ticks[-1] - ticks[0]) / RATE)
    assert (shots.spans[0][0], shots.spans[-1][1]) == (0, shots.duration)
    assert all(earlier[0] < earlier[1] == later[0] < later[1] for earlier, later in pairwise(shots.spans))


def test_finding_shots_imports_no_slow_library():
    code = "import sys, vidann.media.shots; print({'cv2', 'numba', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_real_edits(real_data):
    hits = found_count = true_count = 0
    for row in map(json.loads, (real_data / "shots" / "truth.jsonl").read_text().splitlines()):
        truth = [(cut, cut) for cut in row["cuts"]] + row["gradual"]
        found = boundaries((real_data / "shots" / row["path"]).read_bytes(), row["fps"])
        hits += sum(any(first - 2 <= frame <= last + 2 for frame in found) for first, last in truth)
        found_count, true_count = found_count + len(found), true_count + len(truth)
    assert 2 * hits / (found_count + true_count) >= 0.92
