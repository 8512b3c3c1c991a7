"""However a picture was stored, it comes out as the plain copy does."""

import io
from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
import pytest

from tests.media import clips
from tests.media.clips import HEIGHT, WIDTH, photograph, scene
from vidann.media.decode import decode
from vidann.media.hdr import HLG, PQ
from vidann.media.picture import PictureMaker

PLAIN = scene(1)
encode = partial(clips.encode, options={"qp": "1"})
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


def pictures_of(data):
    with decode(io.BytesIO(data), on_progress=lambda: None) as video:
        maker = PictureMaker(video.pixel_aspect)
        return [maker.picture(frame) for _, frame in video.frames()]


def assert_plain(data):
    picture = pictures_of(data)[0]
    assert picture.shape == pytest.approx(PLAIN.shape, abs=2)
    assert np.abs(cv2.resize(picture, (WIDTH, HEIGHT)).astype(int) - PLAIN).mean() < 4


def with_bars(picture, top, left):
    return np.pad(picture, ((top, top), (left, left), (0, 0)))


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_rotation_flag(turns):
    assert_plain(encode([np.rot90(PLAIN, -turns)], setup=lambda _, track: track.set_display_rotation(90 * turns)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_opencv(orientation):
    data = photograph(PLAIN, orientation=orientation)
    expected = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert np.abs(pictures_of(data)[0].astype(int) - expected).mean() < 3


def test_wide_pixels():
    def setup(_, track):
        track.codec_context.sample_aspect_ratio = Fraction(2)

    assert_plain(encode([cv2.resize(PLAIN, (WIDTH // 2, HEIGHT))], setup=setup))


@pytest.mark.parametrize(("top", "left"), [(24, 0), (0, 40), (0, 200), (16, 30)])
def test_black_bars(top, left):
    assert_plain(encode([with_bars(PLAIN, top, left)]))


def test_a_dark_scene_keeps_the_bars_found_before_it():
    night = np.zeros_like(PLAIN)
    night[50:58, 90:98] = 200
    day_picture, night_picture = pictures_of(encode([with_bars(PLAIN, 24, 0), with_bars(night, 24, 0)]))
    assert day_picture.shape == night_picture.shape


def test_a_subject_on_black_is_not_cropped():
    moon = cv2.circle(np.zeros_like(PLAIN), (WIDTH // 2, HEIGHT // 2), 25, (220, 220, 220), -1)
    assert pictures_of(encode([moon]))[0].shape == PLAIN.shape


def tagged(frame, **colour):
    def setup(_, track):
        track.pix_fmt = frame.format.name
        for name, value in colour.items():
            setattr(track.codec_context, name, value)

    return encode([frame], setup=setup)


@pytest.mark.parametrize("colour_range", [1, 2])
@pytest.mark.parametrize(("matrix", "number"), [("ITU601", 6), ("ITU709", 1)])
def test_colour_range_and_matrix(colour_range, matrix, number):
    frame = av.VideoFrame.from_ndarray(PLAIN)
    frame = frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=colour_range)
    assert_plain(tagged(frame, color_range=colour_range, colorspace=number))


def pq_signal(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg_signal(nits):
    light = nits / 1000 * (nits / 1000 @ [0.2627, 0.6780, 0.0593])[..., None] ** (-0.2 / 1.2)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-6)) + 0.55991073
    return np.where(light <= 1 / 12, np.sqrt(3 * light), logarithmic)


@pytest.mark.parametrize(("curve", "signal"), [(PQ, pq_signal), (HLG, hlg_signal)])
def test_hdr(curve, signal):
    nits = 203 * (PLAIN / 255) ** 2.4 @ BT709_TO_BT2020.T
    frame = av.VideoFrame.from_ndarray((65535 * signal(nits)).astype(np.uint16), "rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range=1)
    assert_plain(tagged(frame, color_range=1, colorspace=9, color_primaries=9, color_trc=curve))
