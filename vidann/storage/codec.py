"""Arrays as bytes, in the safetensors format. Reading copies nothing, so a mapped file stays on disk."""

import json
import mmap
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from vidann.core.arrays import Arrays

_KINDS = {"F": "f", "I": "i", "U": "u"}
_DTYPES = {f"{name}{bits}": f"<{kind}{bits // 8}" for name, kind in _KINDS.items() for bits in (8, 16, 32, 64)}
_DTYPES["BOOL"] = "?"


def encode(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def decode(data: bytes | bytearray | mmap.mmap) -> dict[str, NDArray[Any]]:
    # The library's own reader copies every array, which would defeat memory-mapping.
    body = 8 + int.from_bytes(data[:8], "little")
    everything = np.frombuffer(data, np.uint8, offset=body)
    return {
        name: everything[slice(*entry["data_offsets"])].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in json.loads(data[8:body]).items()
    }
