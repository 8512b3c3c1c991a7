import errno
import io
import json
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.media.clips import RATE, add_sound, boundaries, encode, pan, photograph, scene, shots_of, song_with_cover_art
from vidann.core.errors import UnreadableVideo
from vidann.media.clock import Clock
from vidann.media.decode import decode
from vidann.media.shots import find_shots

TWO_SHOTS = pan(1, 50) + pan(2, 50)
REPOSITORY = Path(__file__).parents[2]


def with_sound(output, _):
    track, silence = add_sound(output, seconds=9)
    output.mux([*track.encode(silence), *track.encode()])


@pytest.mark.parametrize(
    ("format", "codec"),
    [
        ("mp4", "libx264"),
        ("matroska", "libx264"),
        ("mpegts", "libx264"),
        ("flv", "libx264"),
        ("avi", "libx264"),
        ("h264", "libx264"),
        ("avi", "mpeg4"),
        ("mpeg", "mpeg2video"),
        ("asf", "wmv2"),
    ],
)
def test_every_container_gives_the_same_times(format, codec):
    data = encode(TWO_SHOTS, format=format, codec=codec)
    shots = shots_of(data)
    assert shots.spans == [pytest.approx((0, 2)), pytest.approx((2, 99 / RATE))]
    assert shots.warning == ""


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts", "flv"])
def test_times_start_at_the_first_frame_and_follow_a_variable_rate(format):
    ticks = [*range(90_000, 90_050), *range(90_050, 90_200, 3)]
    shots = shots_of(encode(TWO_SHOTS, ticks=ticks, format=format))
    assert shots.spans == [pytest.approx((0, 2)), pytest.approx((2, 197 / RATE))]
    assert shots.warning == ""


def test_ninety_minutes_of_film_do_not_drift():
    rate, frames = Fraction(24_000, 1001), 129_470
    # Two seconds at each end, in Matroska's milliseconds.
    film = encode(
        TWO_SHOTS + pan(3, 50), rate=rate, ticks=[*range(50), *range(frames - 100, frames)], format="matroska"
    )
    assert shots_of(film).spans[-1] == pytest.approx([float((frames - back) / rate) for back in (50, 1)], abs=0.001)
    clock = Clock(1 / 1000, 1 / 24, may_restart=False)
    times = [clock.time(round(1000 * frame / rate)) for frame in range(frames)]
    assert times[-1] == pytest.approx(float((frames - 1) / rate), abs=0.001)


@given(st.lists(st.none() | st.integers(-(10**6), 10**6), min_size=1), st.booleans())
def test_time_never_runs_backwards(timestamps, may_restart):
    clock = Clock(1 / 1000, 1 / 25, may_restart=may_restart)
    times = [clock.time(timestamp) for timestamp in timestamps]
    assert times[0] == 0
    assert times == sorted(times)


@pytest.mark.parametrize("second_start", [0, 50_000])
def test_joined_recordings_may_change_their_size_and_restart_their_clock(second_start):
    larger = [picture.repeat(2, axis=0).repeat(2, axis=1) for picture in pan(2, 50)]
    ticks = range(second_start, second_start + 50)
    data = encode(pan(1, 50), format="mpegts") + encode(larger, format="mpegts", ticks=ticks)
    assert shots_of(data).spans == [pytest.approx((0, 2)), pytest.approx((2, 99 / RATE))]


def test_joined_recordings_may_number_their_tracks_differently():
    data = encode(pan(1, 50), format="mpegts") + encode(pan(2, 50), format="mpegts", muxing={"mpegts_start_pid": "512"})
    assert shots_of(data).spans == [pytest.approx((0, 2), abs=0.1), pytest.approx((2, 4), abs=0.1)]


def test_a_track_may_begin_in_mid_file(tmp_path):
    """PyAV looks past the end of an array for it, so glibc is told to leave no zeros there."""
    silent = encode(pan(1, 50) * 8, format="mpegts", options={"qp": "1", "preset": "ultrafast"})
    middle = encode(pan(2, 50), format="mpegts", setup=with_sound)
    (tmp_path / "joined.ts").write_bytes(silent + middle + silent * 2)
    program = "import sys; from tests.media.clips import shots_of; print(shots_of(sys.stdin.buffer.read()).duration)"
    no_zeros = os.environ | {"MALLOC_PERTURB_": "77", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    with (tmp_path / "joined.ts").open("rb") as joined:
        output = subprocess.check_output([sys.executable, "-c", program], stdin=joined, env=no_zeros, cwd=REPOSITORY)
    assert float(output) == pytest.approx(50, abs=1)


def test_frames_that_are_not_left_out_are_exact():
    data = encode(pan(1, 100))
    with av.open(io.BytesIO(data)) as whole:
        expected = [frame.to_ndarray() for frame in whole.decode(video=0)]
    with decode(io.BytesIO(data), on_progress=lambda: None) as video:
        found = {round(time * RATE): frame.to_ndarray() for time, frame in video.frames()}
    assert len(found) < 70
    assert np.diff(list(found)).max() <= 4
    assert all(np.array_equal(pixels, expected[number]) for number, pixels in found.items())


@pytest.mark.parametrize(("format", "muxing"), [("mp4", {"movflags": "faststart"}), ("matroska", None), ("avi", None)])
def test_a_cut_off_file_gives_what_decodes_and_says_so(format, muxing):
    data = encode(TWO_SHOTS * 3, format=format, muxing=muxing)
    shots = shots_of(data[: len(data) // 2])
    assert 2 < shots.duration < 8
    assert "cut off" in shots.warning or "damaged" in shots.warning


def test_corrupt_frames_are_passed_over_and_reported():
    data = bytearray(encode(TWO_SHOTS * 2))
    data[len(data) // 3 : len(data) // 3 + 600] = np.random.default_rng(0).bytes(600)
    shots = shots_of(bytes(data))
    assert shots.duration == pytest.approx(199 / RATE)
    assert "damaged" in shots.warning


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts", "avi"])
def test_random_damage_gives_shots_or_a_refusal(format):
    whole, random, decoded = np.frombuffer(encode(pan(1, 20), format=format), np.uint8), np.random.default_rng(1), 0
    for _ in range(25):
        data = whole.copy()
        data[random.integers(len(data), size=20)] = random.integers(256, size=20)
        try:
            decoded += bool(shots_of(data.tobytes()).spans)
        except UnreadableVideo:
            continue
    assert decoded


def test_a_wild_duration_in_the_header_is_ignored():
    data = bytearray(encode(TWO_SHOTS))
    for box in (b"mvhd", b"mdhd"):
        data[data.index(box) + 20 : data.index(box) + 24] = b"\x7f\xff\xff\xff"
    assert shots_of(bytes(data)).duration == pytest.approx(99 / RATE)


def test_a_recording_whose_header_states_no_length_is_measured():
    data = encode(TWO_SHOTS, format="matroska", muxing={"live": "1"})
    with av.open(io.BytesIO(data)) as unmeasured:
        assert unmeasured.duration is None
    assert shots_of(data) == shots_of(encode(TWO_SHOTS, format="matroska"))


def test_sound_that_outlasts_the_pictures_is_no_damage():
    shots = shots_of(encode(TWO_SHOTS, setup=with_sound))
    assert (shots.duration, shots.warning) == (pytest.approx(99 / RATE), "")


@pytest.mark.parametrize("extension", [".jpg", ".png", ".webp", ".bmp", ".tiff"])
def test_a_still_is_one_shot_of_no_length(extension):
    shots = shots_of(photograph(scene(1), extension))
    assert (shots.duration, shots.spans, shots.warning) == (0, [(0, 0)], "")


def test_a_stream_of_photographs_is_a_video():
    assert boundaries(b"".join(map(photograph, TWO_SHOTS))) == [50]


def test_a_photograph_with_a_second_picture_inside_is_a_still():
    assert shots_of(photograph(scene(1)) + photograph(scene(2))).duration == 0


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "not a video"),
        (b"Notes on the shoot\n" * 500, "not a video"),
        (song_with_cover_art(), "audio and no video"),
        (encode(TWO_SHOTS)[:3000], "complete"),
    ],
    ids=["empty", "text", "song", "no index"],
)
def test_files_without_video_are_refused_with_the_reason(data, reason):
    with pytest.raises(UnreadableVideo, match=reason):
        shots_of(data)


class FailingShare(io.BytesIO):
    """Fails once, at the nth call of one method."""

    def __init__(self, data, method, calls):
        super().__init__(data)
        self.error = OSError(errno.EIO, "the share went away")
        working, count = getattr(self, method), iter(range(10**6))

        def failing(*arguments):
            if next(count) == calls:
                raise self.error
            return working(*arguments)

        setattr(self, method, failing)


@pytest.mark.parametrize("method", ["read", "seek"])
@pytest.mark.parametrize("calls", [0, 1, 3])
def test_a_failed_read_is_not_the_videos_fault(method, calls):
    stream = FailingShare(encode(TWO_SHOTS * 3, options={"qp": "0"}, format="matroska"), method, calls)
    with pytest.raises(OSError, match="went away") as raised:
        find_shots(stream, on_progress=lambda: None)
    assert raised.value is stream.error


@pytest.mark.parametrize("pixel_format", ["yuv420p10le", "yuv444p", "yuv411p", "gray", "bgr0"])
def test_cuts_are_found_in_any_pixel_format(pixel_format):
    def setup(_, track):
        track.pix_fmt = pixel_format

    assert boundaries(encode(TWO_SHOTS[30:70], codec="ffv1", format="matroska", setup=setup)) == [20]


def test_a_colour_matrix_that_the_scaler_does_not_know():
    def setup(_, track):
        track.pix_fmt, track.codec_context.colorspace = "yuv411p", 8

    frames = [av.VideoFrame.from_ndarray(picture.copy()).reformat(format="yuv411p") for picture in TWO_SHOTS[30:70]]
    assert boundaries(encode(frames, codec="ffv1", format="matroska", setup=setup)) == [20]


def test_every_file_of_the_zoo_has_the_right_length(real_data):
    rows = [json.loads(line) for line in next(real_data.rglob("zoo.jsonl")).read_text().splitlines()]
    assert len(rows) == len(list((real_data / "zoo").iterdir()))
    for row in rows:
        data = (real_data / "zoo" / row["path"]).read_bytes()
        if not row["frames"]:
            with pytest.raises(UnreadableVideo, match="cover art"):
                shots_of(data)
            continue
        shots = shots_of(data)
        assert shots.duration == pytest.approx(row["first_to_last_frame_s"], abs=0.011), row["path"]
        assert shots.warning == "", row["path"]
