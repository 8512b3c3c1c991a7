import io
import tracemalloc

import cv2
import numpy as np
import pytest

from tests.media.clips import RATE, dissolved, encode, faded_in, faded_out, pan, photograph, scene, shots_of
from vidann.features.encoders import load_encoder
from vidann.features.extract import extract_features

JEC = load_encoder("jec")
BLACK = np.zeros_like(scene(0))


def features_of(data, encoder=JEC):
    return extract_features(io.BytesIO(data), encoder, on_progress=lambda: None)


def vector_of(data):
    return features_of(data).rows.vectors[0]


def unit(fingerprints):
    return fingerprints / np.linalg.norm(fingerprints.astype(float), axis=1, keepdims=True)


def test_each_shot_has_its_own_row_and_thumbnail():
    lengths = {1: 40, 2: 4, 3: 55, 4: 300, 5: 3, 6: 30}
    data = encode([picture for seed, frames in lengths.items() for picture in [scene(seed)] * frames])
    features = features_of(data)
    assert features.shots.tolist() == [list(span) for span in shots_of(data).spans]
    assert features.rows.shots.tolist() == list(range(6))
    assert features.rows.spans == pytest.approx(features.shots)

    stills = np.stack([vector_of(photograph(scene(seed))) for seed in lengths])
    assert np.linalg.norm(features.rows.vectors[:, None] - stills, axis=2).argmin(axis=1).tolist() == list(range(6))
    for seed, jpeg in zip(lengths, features.thumbnails, strict=True):
        thumbnail = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
        assert np.abs(thumbnail.astype(int) - scene(seed)).mean() < 6


def test_a_dissolve_leaks_into_neither_shot():
    vectors = features_of(encode(dissolved([scene(1)] * 70, [scene(2)] * 70, 25))).rows.vectors
    stills = np.stack([vector_of(encode([scene(seed)])) for seed in (1, 2)])
    assert np.linalg.norm(vectors - stills, axis=1).max() < 0.25 * np.linalg.norm(stills[0] - stills[1])


def test_blank_shots_have_no_rows_and_match_nothing():
    features = features_of(encode([BLACK] * 50 + pan(1, 50)))
    assert (len(features.shots), len(features.thumbnails), features.rows.shots.tolist()) == (2, 2, [1])
    assert features.fingerprints.any(axis=1).tolist() == (features.fingerprint_times >= 2).tolist()
    assert len(features_of(encode([BLACK] * 10)).rows) == 0


@pytest.mark.parametrize("fade", [4, 12, 25])
def test_the_dim_end_of_a_fade_gives_a_black_shot_no_row(fade):
    features = features_of(encode([BLACK] * 50 + faded_in(faded_out(pan(1, 120), fade), fade) + [BLACK] * 50))
    assert (len(features.shots), set(features.rows.shots.tolist())) == (3, {1})


def test_a_long_take_has_several_rows_that_tile_it():
    rows = features_of(encode(pan(1, 300, speed=2), rate=10)).rows
    assert 5 <= len(rows) <= 12
    assert rows.shots.tolist() == [0] * len(rows)
    assert rows.spans.ravel()[1:-1:2].tolist() == rows.spans.ravel()[2::2].tolist()
    assert (rows.spans[0, 0], rows.spans[-1, 1]) == pytest.approx((0, 29.9))


def test_an_hour_of_one_slide_is_cheap_and_has_a_fingerprint_every_second():
    features = features_of(encode([scene(1)] * 361, rate=1, ticks=range(0, 3601, 10)))
    assert (len(features.shots), features.duration) == (1, 3600)
    assert 2 <= len(features.rows) <= 6
    assert features.fingerprint_times[-1] == 3600
    assert np.diff(features.fingerprint_times).max() <= 1
    assert features.fingerprints.any(axis=1).all()


def test_memory_does_not_grow_with_length():
    def peak(repeats):
        data = encode((pan(1, 125) + pan(2, 125)) * repeats, options={"preset": "ultrafast"})
        tracemalloc.start()
        features_of(data)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(10) < 1.2 * peak(2)


def test_a_still_is_one_row_of_no_length():
    features = features_of(photograph(scene(1)))
    assert (features.duration, features.rows.spans.tolist(), features.rows.vectors.shape) == (0, [[0, 0]], (1, 100))


@pytest.mark.parametrize("size", [(1, 1), (3, 2000), (2000, 3)])
def test_odd_sizes_are_read(size):
    picture = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    assert len(features_of(photograph(picture, ".png")).thumbnails) == 1


@pytest.mark.parametrize(
    "copy",
    [
        lambda pictures: encode([np.pad(picture, ((30, 30), (0, 0), (0, 0))) for picture in pictures]),
        lambda pictures: encode(map(np.rot90, pictures), setup=lambda _, track: track.set_display_rotation(-90)),
        lambda pictures: encode(faded_in(pictures, 8)),
    ],
    ids=["letterboxed", "rotated", "faded in"],
)
def test_a_copy_gets_nearly_the_same_vector(copy):
    plain, other = vector_of(encode(pan(1, 60))), vector_of(encode(pan(2, 60)))
    assert np.linalg.norm(vector_of(copy(pan(1, 60))) - plain) < 0.3 * np.linalg.norm(other - plain)


def test_fingerprints_find_a_rescaled_excerpt():
    pictures = [picture for seed in range(1, 5) for picture in pan(seed, 100)]
    excerpt = [cv2.resize(picture, (128, 72), interpolation=cv2.INTER_AREA) for picture in pictures[153:278]]
    whole, part = features_of(encode(pictures)), features_of(encode(excerpt, options={"crf": "32"}))
    similarity = unit(part.fingerprints) @ unit(whole.fingerprints).T
    offsets = whole.fingerprint_times[similarity.argmax(axis=1)] - part.fingerprint_times
    assert offsets == pytest.approx(153 / RATE, abs=0.5)
    assert np.median(similarity.max(axis=1)) > 0.9
    assert similarity[:, whole.fingerprint_times < 4].max() < 0.6


def test_container_tags_have_lower_case_keys_and_survive_bad_bytes():
    tags = {"title": "Caf? tour", "KEYWORDS": "寿司"}
    data = encode(pan(1, 3), format="matroska", setup=lambda container, _: container.metadata.update(tags))
    found = features_of(data.replace(b"Caf?", b"Caf\xe9")).container_tags
    assert (found["title"], found["keywords"]) == ("Caf\ufffd tour", "寿司")


def test_an_encoder_gets_the_frames_it_asks_for():
    class MeanColour:
        frame_size, frames_per_row, width = 224, 1, 3

        def encode(self, frames):
            assert (frames.shape, frames.dtype) == ((1, 224, 224, 3), np.uint8)
            return frames.mean(axis=(0, 1, 2))

    vectors = features_of(encode([scene(1)] * 9), MeanColour()).rows.vectors
    assert vectors.tolist() == [pytest.approx(scene(1).mean(axis=(0, 1)), abs=3)]
