"""Array types, and the one form in which indexes and models save themselves."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Arrays = Mapping[str, NDArray[Any]]
"""Plain numeric arrays by name. Once loaded they are read-only and may be memory-mapped."""


def pack_json(value: object) -> NDArray[np.uint8]:
    """Text and parameters as an array, so that nothing needs pickle."""
    return np.frombuffer(json.dumps(value, ensure_ascii=False).encode(), dtype=np.uint8)


def unpack_json(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())


def nest(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}
