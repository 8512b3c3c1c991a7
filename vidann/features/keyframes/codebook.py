"""Visual words: learning them by k-means, and counting the patches that fall on each."""

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from vidann.core.arrays import Ints
from vidann.features.keyframes.sift import WIDTH, Descriptors
from vidann.features.runtime import open_graph

WORDS = 2000
SAMPLE_PATCHES = 50 * WORDS
"""Enough to place each word, and a few seconds of k-means."""
_ROUNDS = 10
_BLOCK = 128  # patches whose scores stay in the processor's cache between the product and the search
_OFFSET = 64


class Codebook:
    """Words are rounded down to even numbers, so that their halves, less an offset, lie within 64 of zero.

    An int8 product then cannot overflow the 16-bit sums of a processor without VNNI: the search is exact everywhere.
    """

    def __init__(self, words: Descriptors) -> None:
        halves = (words // 2).astype(np.int32)
        self.words = (2 * halves).astype(np.uint8)
        # The nearest word 2h has the largest x.h - h.h. The offset lowers all of a patch's scores alike.
        self._product = open_graph(_product_with((halves.T - _OFFSET).astype(np.int8)))
        self._squares = np.square(halves).sum(axis=1, dtype=np.int32)

    def nearest(self, descriptors: Descriptors) -> Ints:
        found = np.empty(len(descriptors), np.int64)
        for start in range(0, len(descriptors), _BLOCK):
            (scores,) = self._product.run(None, {"patches": descriptors[start : start + _BLOCK]})
            scores -= self._squares
            found[start : start + _BLOCK] = scores.argmax(axis=1)
        return found

    def count(self, descriptors: Descriptors) -> NDArray[np.uint16]:
        return np.bincount(self.nearest(descriptors), minlength=len(self.words)).astype(np.uint16)


def _product_with(matrix: NDArray[np.int8]) -> bytes:
    """As an ONNX graph, because NumPy has no quick product of integers."""
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["patches", "words"], ["scores"])],
        "codebook",
        [helper.make_tensor_value_info("patches", TensorProto.UINT8, [None, WIDTH])],
        [helper.make_tensor_value_info("scores", TensorProto.INT32, None)],
        [numpy_helper.from_array(matrix, "words")],
    )
    return bytes(helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString())


def descriptors_from(data: bytes) -> Descriptors:
    return np.frombuffer(data, np.uint8).reshape(-1, WIDTH)


def learn_codebook(descriptors: Descriptors) -> Codebook:
    """It depends on neither their order nor their repeats. With fewer patches than words, some words go unused."""
    from sklearn.cluster import KMeans

    distinct = np.unique(descriptors, axis=0)
    if len(distinct) <= WORDS:
        return Codebook(np.resize(distinct, (WORDS, distinct.shape[1])))
    kmeans = KMeans(WORDS, init="random", n_init=1, max_iter=_ROUNDS, random_state=0)
    centres = kmeans.fit(distinct.astype(np.float32)).cluster_centers_
    return Codebook((2 * np.rint(centres / 2)).clip(0, 255).astype(np.uint8))
