"""SigLIP's text tower."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from vidann.core.arrays import Floats
from vidann.features import siglip
from vidann.features.encoders import TEXT, ModelPlaces
from vidann.features.graph import Graph
from vidann.features.runtime import Session, open_model

WIDTH = 768
PROMPT = "a photo of {}"
_TOKENS = 64  # it was trained on texts padded to this length, and reads its answer from the last place
_END = 1  # the token that ends a text, and pads it
_DROPPED = str.maketrans("", "", "/<>")  # training dropped all punctuation, but tokenizer.json keeps these
_BATCH = 8  # more would leave the processor's cache


class SiglipText:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._tokenizer = Tokenizer.from_str(session.get_modelmeta().custom_metadata_map["tokenizer"]).compile()

    def embed(self, texts: Sequence[str]) -> Floats:
        vectors = np.empty((len(texts), WIDTH), np.float32)
        for start in range(0, len(texts), _BATCH):
            ids = np.array([self._ids(text) for text in texts[start : start + _BATCH]], np.int64)
            vectors[start : start + _BATCH] = self._session.run(None, {"ids": ids})[0]
        return vectors

    def _ids(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(text.translate(_DROPPED), add_special_tokens=False).ids[: _TOKENS - 1]
        return ids + [_END] * (_TOKENS - len(ids))


def load(threads: int, places: ModelPlaces, *, commit: str) -> SiglipText:
    return SiglipText(open_model(places.cache / TEXT, partial(convert, places, commit=commit), threads))


def convert(places: ModelPlaces, int8: bool, *, commit: str) -> bytes:
    file = partial(siglip.weights(commit).file, folder=places.weights)
    return text_model(file("model.safetensors"), file("tokenizer.json"), int8)


def text_model(safetensors: Path, tokenizer: Path, int8: bool) -> bytes:
    graph = Graph(safetensors, int8=int8)
    ids = graph.input("ids", np.int64, ["batch", _TOKENS])
    tokens = graph.op("Gather", graph.tensor("text_model.embeddings.token_embedding.weight"), ids)
    tokens = graph.op("Add", tokens, graph.tensor("text_model.embeddings.position_embedding.weight"))
    for layer in range(siglip.LAYERS):
        only = -1 if layer == siglip.LAYERS - 1 else None
        tokens = graph.block(tokens, siglip.block(graph, "text_model", layer), siglip.GELU, only=only)
    token = graph.linear(
        graph.norm(tokens, graph.affine("text_model.final_layer_norm")), graph.affine("text_model.head")
    )
    return graph.finish(token, tokenizer=tokenizer.read_text("utf-8"))
