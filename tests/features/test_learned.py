"""The real models, against vectors from transformers (`benchmarks/encoders.py DATA references`)."""

from importlib import import_module
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest

from vidann.core.errors import UsageError
from vidann.features import encoders, runtime
from vidann.features.encoders import ModelPlaces, load_encoder, load_text_tower, tag_vectors
from vidann.features.extract import extract_features

PLACES = ModelPlaces.default()
THEIRS = dict(np.load(Path(__file__).with_name("transformers.npz")))
PHOTOGRAPHS = {name: files("vidann.demo") / "photos" / name for name in THEIRS["photographs"].tolist()}
FRAMES = [
    cv2.resize(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), (224, 224), interpolation=cv2.INTER_AREA)[None]
    for path in PHOTOGRAPHS.values()
]
learned = pytest.mark.parametrize("name", ["siglip", "dinov2"])


def converted(name, int8):
    module = import_module(f"vidann.features.{name}")
    weights = module.weights(**encoders._ENCODERS[name].parameters)
    return module.picture_model(weights.file("model.safetensors", None), int8)


def cosines(ours, theirs):
    return (np.array(ours) * theirs).sum(axis=1)


@learned
def test_int8_is_near_transformers(name):
    encoder = load_encoder(name)
    vectors = [encoder.encode(frame) for frame in FRAMES]
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert cosines(vectors, THEIRS[f"{name} frames"]).min() > 0.985
    assert np.array_equal(encoder.encode(FRAMES[0]), vectors[0])
    assert load_encoder(name, threads=2).encode(FRAMES[0]) @ vectors[0] > 0.99


@learned
def test_the_graph_for_a_gpu_equals_transformers(name):
    encoder = runtime.FrameEncoder(runtime._session(converted(name, int8=False), ["CPUExecutionProvider"], 1))
    assert encoder.encode(FRAMES[1]) == pytest.approx(THEIRS[f"{name} frames"][1], abs=3e-4)


def test_no_sum_can_overflow_a_processor_without_vnni():
    constants = onnx.load_from_string(converted("dinov2", int8=True)).graph.initializer
    weights = [onnx.numpy_helper.to_array(each) for each in constants if each.data_type == onnx.TensorProto.INT8]
    assert len(weights) > 60
    assert max(2 * 255 * int(np.abs(each).max()) for each in weights) < 2**15


def test_texts_are_near_transformers_and_alike_in_any_batch():
    tower, texts = load_text_tower("siglip", PLACES), THEIRS["texts"].tolist()
    vectors = tower.embed(texts * 2)
    assert cosines(vectors[: len(texts)], THEIRS["siglip texts"]).min() > 0.99
    assert vectors[len(texts) :] == pytest.approx(vectors[: len(texts)], abs=1e-5)
    assert tower.embed(texts[1:2])[0] == pytest.approx(vectors[1], abs=1e-5)
    assert tower.embed([]).shape == (0, 768)


def test_photographs_lie_nearest_their_own_tags():
    encoder, vectors = load_encoder("siglip"), []
    tags = ["cat", "coffee", "rocket", "grass"]
    for tag in tags:
        with PHOTOGRAPHS[f"{tag}.jpg"].open("rb") as stream:
            vectors.append(extract_features(stream, encoder, on_progress=lambda: None).rows.vectors[0])
    assert (vectors @ tag_vectors("siglip", PLACES)(tags).T).argmax(axis=1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["jec", "dinov2"])
def test_an_encoder_without_a_text_tower_says_so(name):
    assert tag_vectors(name, PLACES) is None
    with pytest.raises(UsageError, match="Use siglip"):
        load_text_tower(name, PLACES)
