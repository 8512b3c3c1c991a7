"""However a picture was stored, it comes out as the plain copy does."""

import io
from functools import partial

import cv2
import numpy as np
import pytest

from tests.media import clips, copies
from tests.media.clips import HEIGHT, WIDTH, photograph, scene
from tests.media.copies import with_bars
from vidann.media.decode import decode
from vidann.media.hdr import HLG, PQ
from vidann.media.picture import PictureMaker

PLAIN = scene(1)
EXACT = {"options": {"qp": "1"}}
encode = partial(clips.encode, **EXACT)


def pictures_of(data):
    with decode(io.BytesIO(data), on_progress=lambda: None) as video:
        maker = PictureMaker(video.pixel_aspect)
        return [maker.picture(frame) for _, frame in video.frames()]


def assert_plain(data):
    picture = pictures_of(data)[0]
    assert picture.shape == pytest.approx(PLAIN.shape, abs=2)
    assert np.abs(cv2.resize(picture, (WIDTH, HEIGHT)).astype(int) - PLAIN).mean() < 4


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_rotation_flag(turns):
    assert_plain(copies.turned([PLAIN], turns, **EXACT))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_opencv(orientation):
    data = photograph(PLAIN, orientation=orientation)
    expected = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert np.abs(pictures_of(data)[0].astype(int) - expected).mean() < 3


def test_wide_pixels():
    assert_plain(copies.with_wide_pixels([PLAIN], **EXACT))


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


@pytest.mark.parametrize("colour_range", [1, 2])
@pytest.mark.parametrize("matrix", ["ITU601", "ITU709"])
def test_colour_range_and_matrix(colour_range, matrix):
    assert_plain(copies.in_range([PLAIN], colour_range, matrix, **EXACT))


@pytest.mark.parametrize("curve", [PQ, HLG])
def test_hdr(curve):
    assert_plain(copies.hdr([PLAIN], curve, **EXACT))
