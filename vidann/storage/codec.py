"""Arrays as bytes, in the safetensors format. Reading copies nothing, so a mapped file stays on disk."""

import json
import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays

_KINDS = {"F": "f", "I": "i", "U": "u"}
_DTYPES = {f"{name}{bits}": f"<{kind}{bits // 8}" for name, kind in _KINDS.items() for bits in (8, 16, 32, 64)}
_DTYPES["BOOL"] = "?"
del _DTYPES["F8"]
_NAMES = {np.dtype(dtype): name for name, dtype in _DTYPES.items()}
_CACHE_LINE = 64


def encode(arrays: Arrays) -> bytes:
    return b"".join(segments(arrays))


def segments(arrays: Arrays) -> list[memoryview]:
    """What `encode` joins. They share the arrays' memory, where the library's writer would hold three copies."""
    header, body, end = {}, [], 0
    # The format allows no gaps. In this order each array is aligned, and the index's tiles start on a cache line.
    for name in sorted(arrays, key=lambda name: (-math.gcd(arrays[name].nbytes, _CACHE_LINE), name)):
        array = np.asarray(arrays[name], order="C")
        header[name] = {"dtype": _NAMES[array.dtype], "shape": array.shape, "data_offsets": (end, end + array.nbytes)}
        body.append(array.reshape(-1).view(np.uint8).data)
        end += array.nbytes
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % _CACHE_LINE)
    return [memoryview(len(text).to_bytes(8, "little") + text), *body]


def decode(data: bytes | bytearray | mmap.mmap) -> dict[str, NDArray[Any]]:
    # The library's own reader copies every array, which would defeat memory-mapping.
    body = 8 + int.from_bytes(data[:8], "little")
    everything = np.frombuffer(data, np.uint8, offset=body)
    return {
        name: everything[slice(*entry["data_offsets"])].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in json.loads(data[8:body]).items()
    }
