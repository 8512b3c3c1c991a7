"""Puts a transformer's ONNX graph together from its safetensors file, so that PyTorch is never needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from vidann.core.arrays import Floats

_RUNTIME_OPS = {"FastGelu", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_RUNTIME_DOMAIN = "com.microsoft"
_FLOAT = 1  # ONNX's code for float32
_HEAD_WIDTH = 64
_NORM_EPSILON = 1e-6
# Without VNNI, a processor adds two products in 16 bits. 2 * 255 * 64 fits, so every processor gets the same sums.
_WEIGHT_LEVELS = 64
# The byte that stands for zero. A GELU's output is never under -0.17, so it needs few levels below that.
_ZERO, _ZERO_AFTER_GELU = 128, 16
_GELU_FLOOR = 0.17
_TINY = 1e-12

Value = str | NDArray[Any]
"""A node's output by name, or a constant."""


@dataclass(frozen=True, slots=True)
class Affine:
    """A linear layer's (outputs, inputs) weight, or a layer norm's gain, with its bias."""

    weight: Floats
    bias: Floats

    def scaled(self, gain: Floats) -> "Affine":
        return Affine(self.weight * gain[:, None], self.bias * gain)


@dataclass(frozen=True, slots=True)
class Block:
    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    attention_out: Affine
    mlp_norm: Affine
    mlp_in: Affine
    mlp_out: Affine


class Graph:
    """Tokens have the shape (batch, tokens, width)."""

    def __init__(self, weights: Path, *, int8: bool) -> None:
        self._weights: Any = safe_open(weights, "numpy")
        self._int8 = int8
        self._inputs: list[tuple[str, type[np.generic], Sequence[int | str]]] = []
        self._nodes: list[tuple[str, list[str], str, dict[str, Any]]] = []
        self._constants: dict[str, NDArray[Any]] = {}

    def tensor(self, name: str) -> Floats:
        return np.asarray(self._weights.get_tensor(name), np.float32)

    def affine(self, name: str) -> Affine:
        return Affine(self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def input(self, name: str, dtype: type[np.generic], shape: Sequence[int | str]) -> str:
        self._inputs.append((name, dtype, shape))
        return name

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        output = f"{kind}{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append((kind, names, output, attributes))
        return output

    def patches(self, size: int, embedding: Affine, mean: Sequence[float], deviation: Sequence[float]) -> str:
        """Declares the input `frames`, of RGB bytes, and gives a token for each patch of it."""
        frames = self.op("Cast", self.input("frames", np.uint8, [1, size, size, 3]), to=_FLOAT)
        width, _, side, _ = embedding.weight.shape
        grid = self.op("Reshape", frames, np.array([size // side, side, size // side, side * 3], np.int64))
        flat = self.op("Reshape", self.op("Transpose", grid, perm=[0, 2, 1, 3]), np.array([1, -1, side * side * 3]))
        # The scaling of the pixels is folded into the weights.
        weight = embedding.weight.transpose(0, 2, 3, 1) / np.array(deviation, np.float32)
        bias = embedding.bias - (weight * np.array(mean, np.float32)).sum(axis=(1, 2, 3))
        return self.linear(flat, Affine(np.asarray(weight.reshape(width, -1) / 255, np.float32), bias))

    def norm(self, tokens: str, layer: Affine) -> str:
        return self.op("LayerNormalization", tokens, layer.weight, layer.bias, epsilon=_NORM_EPSILON)

    def linear(self, tokens: str, layer: Affine) -> str:
        return self.op("Add", self.op("MatMul", tokens, layer.weight.T), layer.bias)

    def probe(self, tokens: str, query: Floats, key: Affine, value: Affine) -> str:
        """Attention from one fixed query. It is folded into the keys' layer, and the values' comes after the sum."""
        heads = len(query) // _HEAD_WIDTH
        keys, values = (layer.weight.reshape(heads, _HEAD_WIDTH, -1) for layer in (key, value))
        # The keys' bias would add the same to every token's score.
        scorers = np.einsum("hd,hdw->wh", query.reshape(heads, -1) / _HEAD_WIDTH**0.5, keys)
        shares = self.op("Softmax", self.op("Transpose", self.op("MatMul", tokens, scorers), perm=[0, 2, 1]))
        sums = self.op("Reshape", self.op("MatMul", shares, tokens), np.array([heads, 1, -1], np.int64))
        attended = self.op("MatMul", sums, values.transpose(0, 2, 1))
        return self.op("Add", self.op("Reshape", attended, np.array([1, 1, -1], np.int64)), value.bias)

    def block(self, tokens: str, block: Block, gelu: str, *, only: int | None = None, exact_mlp: bool = False) -> str:
        """A pre-norm block. With `only`, gives that token alone, which saves most of the work of a last block."""
        normed = self.norm(tokens, block.attention_norm)
        if only is None:
            query, key, value = self._quick_linears(normed, [block.query, block.key, block.value])
        else:
            place = np.array([only], np.int64)
            key, value = self._quick_linears(normed, [block.key, block.value])
            (query,) = self._quick_linears(self.op("Gather", normed, place, axis=1), [block.query])
            tokens = self.op("Gather", tokens, place, axis=1)
        attended = self.op("MultiHeadAttention", query, key, value, num_heads=len(block.query.bias) // _HEAD_WIDTH)
        tokens = self.op("Add", tokens, *self._quick_linears(attended, [block.attention_out]))
        normed = self.norm(tokens, block.mlp_norm)
        if exact_mlp:
            return self.op("Add", tokens, self.linear(self.op(gelu, self.linear(normed, block.mlp_in)), block.mlp_out))
        hidden = self.op(gelu, *self._quick_linears(normed, [block.mlp_in]))
        return self.op("Add", tokens, *self._quick_linears(hidden, [block.mlp_out], after_gelu=True))

    def finish(self, token: str, **metadata: str) -> bytes:
        """The model whose output is the token, at unit length."""
        from onnx import helper, numpy_helper  # slower to import than a cached model is to load

        output = self.op("LpNormalization", self.op("Flatten", token))
        nodes = [
            helper.make_node(kind, inputs, [name], domain=_RUNTIME_DOMAIN if kind in _RUNTIME_OPS else "", **attributes)
            for kind, inputs, name, attributes in self._nodes
        ]
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
            for name, dtype, shape in self._inputs
        ]
        model = helper.make_model(
            helper.make_graph(nodes, "vidann", declared, [helper.make_tensor_value_info(output, _FLOAT, [None, None])]),
            ir_version=8,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)],
        )
        while self._constants:  # one at a time, so that the weights are never held twice
            name, array = self._constants.popitem()
            model.graph.initializer.append(numpy_helper.from_array(array, name))
        helper.set_model_props(model, metadata)
        return bytes(model.SerializeToString())

    def _quick_linears(self, tokens: str, layers: Sequence[Affine], after_gelu: bool = False) -> list[str]:
        """Each token has its own scale, so neither one loud token nor the rest of a batch coarsens the others."""
        if not self._int8:
            return [self.linear(tokens, layer) for layer in layers]
        if after_gelu:
            zero, peak, least = _ZERO_AFTER_GELU, tokens, _GELU_FLOOR / _ZERO_AFTER_GELU
        else:
            zero, peak, least = _ZERO, self.op("Abs", tokens), _TINY
        step = self.op("Div", self.op("ReduceMax", peak, axes=[-1]), np.array(255 - zero, np.float32))
        step = self.op("Max", step, np.array(least, np.float32))
        one, zero_point = np.array(1, np.float32), np.array(zero, np.uint8)
        # With the tokens as rows, the operator divides by their steps itself, which saves a pass over them.
        rows, row_steps = self.op("Flatten", tokens, axis=2), self.op("Reshape", step, np.array([-1], np.int64))
        row_zeros = self.op("Expand", zero_point, self.op("Shape", row_steps))
        levels = self.op("QuantizeLinear", rows, row_steps, row_zeros, axis=0)
        levels = self.op("Reshape", levels, self.op("Shape", tokens))
        outputs = []
        for layer in layers:
            steps = np.maximum(np.abs(layer.weight).max(axis=1) / _WEIGHT_LEVELS, _TINY)
            weight = np.rint(layer.weight / steps[:, None]).astype(np.int8).T
            product = self.op("MatMulIntegerToFloat", levels, weight, one, steps, zero_point)
            outputs.append(self.op("Add", self.op("Mul", product, step), layer.bias))
        return outputs

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants[name] = array
        return name
