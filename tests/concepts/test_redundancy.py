import io

import cv2
import numpy as np

from tests.media.clips import encode, pan
from vidann.concepts.redundancy import MIN_COSINE, TrainingPrints, repeated_shots
from vidann.features.sampling import Sampler
from vidann.media.decode import decode
from vidann.media.sketch import Sketcher


def codes(seed, count):
    return np.random.default_rng(seed).integers(-100, 100, (count, 64)).astype(np.int8)


def prints_of(data):
    with decode(io.BytesIO(data), on_progress=lambda: None) as video:
        sampler, sketcher = Sampler(video.pixel_aspect), Sketcher()
        for time, frame in video.frames():
            sampler.sample(time, frame, sketcher.sketch(frame))
    return sampler.fingerprints()


def test_a_rescaled_excerpt_is_repeated_and_other_footage_is_not():
    training = TrainingPrints.of([prints_of(encode(pan(1, 30), rate=10))[1]])
    pictures = [cv2.resize(picture, (128, 72)) for picture in pan(2, 20) + pan(1, 30)[5:25]]
    times, found = prints_of(encode(pictures, rate=10, options={"crf": "32"}))
    assert repeated_shots(np.array([[0.0, 2], [2, 4]]), times, found, training).tolist() == [False, True]


def test_half_of_the_pictured_moments_must_be_seen():
    seen, new, blank = codes(0, 4), codes(1, 4), np.zeros((4, 64), np.int8)
    video = np.vstack([seen[:2], new[:2], seen[:1], new[:3], seen[:1], blank[:3], blank])
    shots = np.array([[0, 2], [2, 4], [4, 6], [6, 8], [0.1, 0.2], [90, 91]])
    found = repeated_shots(shots, np.arange(16) / 2, video, TrainingPrints.of([seen, blank]))
    assert found.tolist() == [True, False, True, False, True, False]


def test_nothing_on_either_side():
    shots, none = np.array([[0.0, 1]]), codes(0, 0)
    assert not repeated_shots(shots, np.zeros(1), codes(0, 1), TrainingPrints.of([none])).any()
    assert not repeated_shots(shots, np.zeros(0), none, TrainingPrints.of([codes(0, 1)])).any()


def test_a_slow_change_is_kept_sparsely_but_all_of_it_is_found():
    video = np.linspace(*codes(0, 2), 1000).astype(np.int8)
    training = TrainingPrints.of([video])
    assert len(training.codes) < 30
    assert training.closeness(video).min() > 0.985


def test_memory_is_bounded_and_thinning_is_told():
    videos = [codes(seed, 100) for seed in range(30)]
    training = TrainingPrints.of(videos, most=1000)
    assert len(training.codes) <= 1000
    assert (training.stride, TrainingPrints.of(videos).stride) == (4, 1)
    assert all((training.closeness(video) > 0.99).sum() >= 24 for video in videos)


def test_cells_find_nearly_all_that_an_exact_search_does():
    prints = codes(0, 30_000)
    training = TrainingPrints.of(np.split(prints, 100))
    moments = (prints[::60] + codes(1, 500) // 4).astype(np.int8)
    ours, theirs = (table / np.linalg.norm(table, axis=1, keepdims=True) for table in (moments, prints))
    exact, found = (ours @ theirs.T).max(axis=1), training.closeness(moments)
    assert training.tables
    assert (exact >= MIN_COSINE).all()
    assert (found <= exact + 1e-5).all()
    assert (found >= MIN_COSINE).mean() > 0.98
