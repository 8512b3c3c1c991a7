"""DINOv2-small (Oquab et al. 2023): a quarter of SigLIP's size, and with no text tower."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from vidann.features.encoders import PICTURES, ModelPlaces
from vidann.features.graph import Block, Graph
from vidann.features.runtime import FrameEncoder, open_model
from vidann.features.weights import Weights

_LAYERS = 12
_FRAME_SIZE = 224
_PATCHES_A_SIDE, _TRAINED_PATCHES_A_SIDE = 16, 37
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_HASHES = {"model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"}


def load(threads: int, places: ModelPlaces, *, commit: str) -> FrameEncoder:
    return FrameEncoder(open_model(places.cache / PICTURES, partial(convert, places, commit=commit), threads))


def convert(places: ModelPlaces, int8: bool, *, commit: str) -> bytes:
    return picture_model(weights(commit).file("model.safetensors", places.weights), int8)


def weights(commit: str) -> Weights:
    return Weights("facebook/dinov2-small", commit, _HASHES)


def picture_model(safetensors: Path, int8: bool) -> bytes:
    graph = Graph(safetensors, int8=int8)
    positions = graph.tensor("embeddings.position_embeddings")
    grid = positions[0, 1:].T.reshape(-1, _TRAINED_PATCHES_A_SIDE, _TRAINED_PATCHES_A_SIDE)
    resized = [cv2.resize(plane, (_PATCHES_A_SIDE,) * 2, interpolation=cv2.INTER_CUBIC).ravel() for plane in grid]
    patches = graph.patches(_FRAME_SIZE, graph.affine("embeddings.patch_embeddings.projection"), _MEAN, _DEVIATION)
    class_token = graph.tensor("embeddings.cls_token") + positions[:, :1]
    tokens = graph.op("Concat", class_token, graph.op("Add", patches, np.array(resized).T), axis=1)
    for layer in range(_LAYERS):
        only = 0 if layer == _LAYERS - 1 else None
        tokens = graph.block(tokens, _block(graph, f"encoder.layer.{layer}"), "Gelu", only=only, exact_mlp=layer == 0)
    return graph.finish(graph.norm(tokens, graph.affine("layernorm")))


def _block(graph: Graph, name: str) -> Block:
    return Block(
        attention_norm=graph.affine(f"{name}.norm1"),
        query=graph.affine(f"{name}.attention.attention.query"),
        key=graph.affine(f"{name}.attention.attention.key"),
        value=graph.affine(f"{name}.attention.attention.value"),
        attention_out=graph.affine(f"{name}.attention.output.dense").scaled(
            graph.tensor(f"{name}.layer_scale1.lambda1")
        ),
        mlp_norm=graph.affine(f"{name}.norm2"),
        mlp_in=graph.affine(f"{name}.mlp.fc1"),
        mlp_out=graph.affine(f"{name}.mlp.fc2").scaled(graph.tensor(f"{name}.layer_scale2.lambda1")),
    )
