"""SigLIP (Zhai et al. 2023): a frame's vector lies near those of the texts that describe it."""

from functools import partial
from pathlib import Path

import numpy as np

from vidann.features.encoders import PICTURES, ModelPlaces
from vidann.features.graph import Affine, Block, Graph
from vidann.features.runtime import FrameEncoder, open_model
from vidann.features.weights import Weights

LAYERS = 12
GELU = "FastGelu"
_FRAME_SIZE = 224
_HASHES = {
    "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    "tokenizer.json": "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
}
_BLOCK_LAYERS = (
    *("layer_norm1", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj"),
    *("layer_norm2", "mlp.fc1", "mlp.fc2"),
)


def load(threads: int, places: ModelPlaces, *, commit: str) -> FrameEncoder:
    return FrameEncoder(open_model(places.cache / PICTURES, partial(convert, places, commit=commit), threads))


def convert(places: ModelPlaces, int8: bool, *, commit: str) -> bytes:
    return picture_model(weights(commit).file("model.safetensors", places.weights), int8)


def weights(commit: str) -> Weights:
    return Weights("google/siglip-base-patch16-224", commit, _HASHES)


def block(graph: Graph, tower: str, layer: int) -> Block:
    return Block(*(graph.affine(f"{tower}.encoder.layers.{layer}.{name}") for name in _BLOCK_LAYERS))


def picture_model(safetensors: Path, int8: bool) -> bytes:
    graph = Graph(safetensors, int8=int8)
    tokens = graph.patches(_FRAME_SIZE, graph.affine("vision_model.embeddings.patch_embedding"), [0.5] * 3, [0.5] * 3)
    tokens = graph.op("Add", tokens, graph.tensor("vision_model.embeddings.position_embedding.weight"))
    for layer in range(LAYERS):
        # Rounding in the first MLP would cause more error than all the rest.
        tokens = graph.block(tokens, block(graph, "vision_model", layer), GELU, exact_mlp=layer == 0)
    return graph.finish(_pooled(graph, graph.norm(tokens, graph.affine("vision_model.post_layernorm"))))


def _pooled(graph: Graph, tokens: str) -> str:
    """A learnt probe attends to the patches. It costs little, so it stays in float32."""
    head = "vision_model.head"
    stacked = (np.split(graph.tensor(f"{head}.attention.in_proj_{part}"), 3) for part in ("weight", "bias"))
    query, key, value = map(Affine, *stacked)
    probe = graph.tensor(f"{head}.probe") @ query.weight.T + query.bias
    attended = graph.probe(tokens, probe.ravel(), key, value)
    token = graph.linear(attended, graph.affine(f"{head}.attention.out_proj"))
    hidden = graph.linear(graph.norm(token, graph.affine(f"{head}.layernorm")), graph.affine(f"{head}.mlp.fc1"))
    return graph.op("Add", token, graph.linear(graph.op(GELU, hidden), graph.affine(f"{head}.mlp.fc2")))
