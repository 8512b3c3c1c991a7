import io
import tracemalloc

import numpy as np
import pytest

from tests.media.clips import HEIGHT, RATE, WIDTH, dissolved, encode, pan, photograph, scene, shots_of
from vidann.features.keyframes import colour_texture, motion
from vidann.features.keyframes.codebook import Codebook
from vidann.features.keyframes.extract import extract_keyframes
from vidann.features.keyframes.layout import MAX_KEYFRAMES, representatives

BOOK = Codebook(np.random.default_rng(0).integers(90, size=(16, 128), dtype=np.uint8))
QUICK = {"preset": "ultrafast"}


def extracted(data):
    return extract_keyframes(io.BytesIO(data), BOOK, on_progress=lambda: None)


def test_bic_finds_the_clusters_that_there_are_and_a_frame_of_each():
    rng = np.random.default_rng(0)
    for count in range(1, 6):
        members = np.sort(np.arange(60) % count)
        layouts = rng.normal(0, 20, (count, 12))[members] + rng.normal(0, 1, (60, 12))
        assert members[representatives(layouts.astype(np.float32))].tolist() == list(range(count))
    assert len(representatives(rng.normal(0, 50, (64, 12)).astype(np.float32))) <= MAX_KEYFRAMES


def test_a_still_shot_gets_one_keyframe_a_pan_several_and_a_blank_one_none():
    rng = np.random.default_rng(0)
    noisy = [(scene(1) + rng.normal(0, 4, (HEIGHT, WIDTH, 3))).astype(np.uint8) for _ in range(75)]
    blue = [np.full((HEIGHT, WIDTH, 3), (0, 0, 200), np.uint8)] * 50
    data = encode([*noisy, *blue, *dissolved(pan(2, 100, 3), [scene(3)] * 60, 20)])
    found = extracted(data)
    assert list(map(tuple, found.shots)) == shots_of(data).spans
    still, blank, panning, after = np.histogram(found.keyframes.times, [*found.shots[:, 0], np.inf])[0]
    assert (still, blank, after) == (1, 0, 1)
    assert 2 <= panning <= MAX_KEYFRAMES
    assert (np.diff(found.keyframes.times) > 0).all()


def test_a_blank_video_has_no_keyframes():
    found = extracted(encode([np.zeros((HEIGHT, WIDTH, 3), np.uint8)] * 10)).keyframes
    assert (found.words.shape, found.motion.shape) == ((0, 16), (0, motion.WIDTH))


def test_a_photograph_is_turned_upright_and_is_still():
    upright = extracted(photograph(scene(4))).keyframes
    turned = extracted(photograph(np.rot90(scene(4)), orientation=6)).keyframes
    sideways = extracted(photograph(np.rot90(scene(4)))).keyframes
    near, far = (np.linalg.norm(each.colour_texture - upright.colour_texture) for each in (turned, sideways))
    assert near < far
    assert np.allclose(upright.motion.reshape(-1, motion.TILE_BINS)[:, 0] ** 2, 1 / 12)


def test_memory_does_not_grow_with_a_shots_length():
    peaks = []
    for seconds in (70, 140):
        data = encode([scene(5)] * (8 * seconds), rate=8, options=QUICK)
        tracemalloc.start()
        extracted(data)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def mean_motion(pictures, **options):
    return extracted(encode(pictures, **options)).keyframes.motion.mean(axis=0)


@pytest.mark.parametrize(
    ("step", "options"),
    [(1, {"codec": "mpeg4", "format": "avi"}), (1, {"codec": "libvpx", "format": "webm"}), (2, {}), (5, {})],
)
def test_motion_means_the_same_for_every_codec_and_frame_rate(step, options):
    pictures = pan(6, 60)
    usual = mean_motion(pictures, rate=30)
    other = mean_motion(pictures[::step], rate=30 // step, **options)
    assert np.linalg.norm(usual - other) < 0.4 * np.linalg.norm(usual - mean_motion(pictures, rate=10))


def test_motion_is_in_picture_widths_a_second():
    pictures = pan(7, 20, 3)
    flow = motion.velocities(motion.glimpse(1, pictures[0]), motion.glimpse(1 + 3 / RATE, pictures[3]))
    assert np.median(flow, axis=(0, 1)) == pytest.approx([-3 * RATE / WIDTH, 0], abs=0.01)
    tall = [np.ascontiguousarray(picture.swapaxes(0, 1)) for picture in pictures]
    flow = motion.velocities(motion.glimpse(0, tall[0]), motion.glimpse(3 / RATE, tall[3]))
    assert np.median(flow, axis=(0, 1)) == pytest.approx([0, -3 * RATE / HEIGHT], abs=0.02)


def test_colour_and_texture_weigh_the_same_and_texture_tells_stripes_apart():
    def usual_texture(period, contrast, *, upright=True):
        line = 128 + contrast * (np.arange(256) // (period // 2) % 2 - 0.5)
        stripes = np.broadcast_to(line[None, :, None] if upright else line[:, None, None], (256, 256, 3))
        found = colour_texture.colour_texture(np.ascontiguousarray(stripes, np.uint8))
        colour, texture = np.split(found, [colour_texture.COLOUR_BINS])
        assert np.linalg.norm(colour) == pytest.approx(np.linalg.norm(texture), rel=1e-5)
        return np.unravel_index(texture.argmax(), colour_texture.TEXTURE_SHAPE)

    assert usual_texture(4, 100)[0] < usual_texture(32, 100)[0]
    assert usual_texture(4, 10)[1] < usual_texture(4, 100)[1]
    assert (usual_texture(4, 100)[2], usual_texture(4, 100, upright=False)[2]) == (0, 4)
