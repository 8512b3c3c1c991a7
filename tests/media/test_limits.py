import io
import struct
import zlib

import numpy as np
import pytest

from tests.media.clips import RATE, encode, pan, photograph, scene, shots_of
from vidann.core.errors import UnreadableVideo
from vidann.media import limits
from vidann.media.shots import find_shots

TOO_LARGE, TOO_LONG = f"{limits.MAX_PIXELS // 10**6} megapixels", f"{limits.MAX_HOURS} hours"
SMALL = pan(1, 10)
LARGE = [np.tile(picture, (3, 3, 1)) for picture in pan(2, 40)]


def frames_read_until_refused(data, reason):
    steps = []
    with pytest.raises(UnreadableVideo, match=reason):
        find_shots(io.BytesIO(data), on_progress=lambda: steps.append(1))
    return len(steps)


def jpeg_that_claims(side):
    data = bytearray(photograph(scene(1)))
    size_field = data.index(b"\xff\xc0") + 5
    data[size_field : size_field + 4] = side.to_bytes(2) * 2
    return bytes(data)


def png_that_claims(side):
    data = bytearray(photograph(scene(1), ".png"))
    data[16:24] = side.to_bytes(4) * 2
    data[29:33] = zlib.crc32(data[12:29]).to_bytes(4)
    return bytes(data)


@pytest.mark.parametrize("side", [12_000, 65_000])
@pytest.mark.parametrize("still", [jpeg_that_claims, png_that_claims])
def test_a_huge_still_is_refused(still, side):
    frames_read_until_refused(still(side), TOO_LARGE)


@pytest.fixture
def small_limit(monkeypatch):
    """Encoding frames past the real one takes seconds, and a gigabyte."""
    monkeypatch.setattr(limits, "MAX_PIXELS", 100_000)


@pytest.mark.usefixtures("small_limit")
@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg2video"])
def test_pictures_that_grow_too_large_are_refused_as_soon_as_they_do(codec):
    options = {"preset": "ultrafast", "x265-params": "log-level=none"}
    data = b"".join(encode(part, format="mpegts", codec=codec, options=options) for part in (SMALL, LARGE))
    assert frames_read_until_refused(data, f"pictures are past .* {TOO_LARGE}") < len(SMALL) + 10


def claiming_size(data, width, height):
    size_field = data.index(b"avc1", data.index(b"stsd")) + 28
    return data[:size_field] + struct.pack(">HH", width, height) + data[size_field + 4 :]


@pytest.mark.usefixtures("small_limit")
def test_the_pictures_count_and_not_the_size_in_the_header():
    assert frames_read_until_refused(encode(LARGE), TOO_LARGE) < 10
    assert frames_read_until_refused(claiming_size(encode(LARGE), 64, 64), TOO_LARGE) < 10
    assert shots_of(claiming_size(encode(SMALL), 16_000, 16_000)).duration == pytest.approx(9 / RATE)


def test_one_frame_that_claims_to_be_huge_is_only_damage():
    shots = shots_of(photograph(scene(1)) * 10 + jpeg_that_claims(12_000) + photograph(scene(1)) * 10)
    assert shots.duration == pytest.approx(20 / RATE)
    assert "damaged in 1 place" in shots.warning


def lasting(seconds, **options):
    ticks = np.linspace(0, seconds, 50).astype(int).tolist()
    return encode([scene(1)] * len(ticks), rate=1, ticks=ticks, options={"g": "10", "bf": "0"}, **options)


@pytest.mark.parametrize("format", ["mp4", "matroska", "flv"])
def test_a_video_that_is_too_long_is_refused_before_any_of_it_is_decoded(format):
    assert frames_read_until_refused(lasting(limits.MAX_SECONDS + 1, format=format), TOO_LONG) == 0
    assert shots_of(lasting(limits.MAX_SECONDS, format=format)).duration == limits.MAX_SECONDS


def claiming_length(data, seconds):
    field = data.index(b"\x44\x89\x88") + 3
    return data[:field] + struct.pack(">d", 1000 * seconds) + data[field + 8 :]


def test_the_timestamps_count_and_not_the_length_in_the_header():
    frames_read_until_refused(claiming_length(lasting(limits.MAX_SECONDS + 1, format="matroska"), 60), TOO_LONG)
    shots = shots_of(claiming_length(lasting(60, format="matroska"), 10 * limits.MAX_SECONDS))
    assert (shots.duration, shots.warning) == (60, "")
