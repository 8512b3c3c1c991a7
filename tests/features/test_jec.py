import json

import av
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.media.clips import scene
from vidann.features import jec
from vidann.features.encoders import load_encoder

ENCODER = load_encoder("jec")
SIZE = ENCODER.frame_size


def still(picture):
    return ENCODER.encode(np.stack([picture] * ENCODER.frames_per_row))


def stripes(period):
    line = 128 + 60 * np.sin(2 * np.pi * np.arange(SIZE) / period)
    return np.broadcast_to(line[:, None, None], (SIZE, SIZE, 3)).astype(np.uint8)


def test_the_projection_is_orthonormal():
    projection = jec._projection(frames=3, frame_width=195, width=100, seed=0)
    assert projection @ projection.T == pytest.approx(np.eye(100), abs=1e-5)


def test_the_projection_keeps_distances_between_stills():
    pictures = [scene(seed, SIZE, SIZE) for seed in range(30)]
    ratios = pdist([still(picture) for picture in pictures]) / pdist([jec.describe(picture) for picture in pictures])
    assert ratios.std() / ratios.mean() < 0.07


def test_stored_vectors_stay_comparable():
    """If this fails on purpose, change the encoder's revision too."""
    rows, columns = np.indices((SIZE, SIZE))
    picture = np.stack([2 * rows, 2 * columns, rows * columns % 256], axis=2).astype(np.uint8)
    assert still(picture)[:4] == pytest.approx([0.074, -0.421, -0.674, 0.197], abs=0.01)


def test_every_frame_of_a_row_counts_in_its_place():
    a, b = scene(1, SIZE, SIZE), scene(2, SIZE, SIZE)
    vectors = [ENCODER.encode(np.stack(frames)) for frames in ([a, a, a], [b, a, a], [a, b, a], [a, a, b])]
    assert pdist(vectors).min() > 0.1


def test_texture_tells_apart_what_colour_cannot():
    lying, standing = jec.blocks(stripes(12)), jec.blocks(stripes(12).transpose(1, 0, 2).copy())
    hsv, lab, haar, gabor = (np.linalg.norm(one - other) for one, other in zip(lying, standing, strict=True))
    assert hsv == lab == 0
    assert min(haar, gabor) > 1


def test_a_shifted_picture_stays_close():
    wide = scene(1, SIZE + 5, SIZE)
    vector = still(wide[:, :SIZE])
    assert np.linalg.norm(still(wide[:, 5:]) - vector) < 0.3 * np.linalg.norm(still(scene(2, SIZE, SIZE)) - vector)


def test_the_four_blocks_count_equally_on_real_frames(real_data):
    descriptions = []
    for line in (real_data / "msrvtt" / "manifest.jsonl").read_text().splitlines()[::8]:
        with av.open(real_data / "msrvtt" / json.loads(line)["path"]) as container:
            frame = next(container.decode(video=0)).to_ndarray(width=SIZE, height=SIZE, format="rgb24")
        descriptions.append(jec.describe(frame))
    edges = np.cumsum([len(block) for block in jec.blocks(frame)])[:-1]
    distances = [pdist(block).mean() for block in np.split(np.array(descriptions), edges, axis=1)]
    assert max(distances) < 1.35 * min(distances)
