"""Encoders by name. Importing this loads nothing numeric.

To add one, write a module whose `load(threads, **parameters)` returns an Encoder, and list it in `_ENCODERS`.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from vidann.core.errors import UsageError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from vidann.core.arrays import Floats


class Encoder(Protocol):
    @property
    def frame_size(self) -> int:
        """Each picture is stretched to a square of this side."""

    @property
    def frames_per_row(self) -> int:
        """How many evenly spaced frames make one vector."""

    @property
    def width(self) -> int:
        """The length of a vector."""

    def encode(self, frames: "NDArray[np.uint8]") -> "Floats":
        """One row's vector, from RGB frames of shape (frames_per_row, frame_size, frame_size, 3)."""


@dataclass(frozen=True, slots=True)
class _Entry:
    module: str
    revision: str  # change it whenever the same picture would get another vector
    parameters: Mapping[str, int | str]


_ENCODERS = {
    "jec": _Entry("vidann.features.jec", "1", {"frames_per_row": 3, "width": 100, "seed": 0}),
}
ENCODER_NAMES = tuple(_ENCODERS)


def encoder_identity(name: str) -> str:
    """Such as `jec-1a2b3c4d`. Vectors may be compared only when their identities are equal."""
    entry = _entry(name)
    recipe = json.dumps([entry.revision, entry.parameters], sort_keys=True)
    return f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"


def load_encoder(name: str, threads: int = 1) -> Encoder:
    entry = _entry(name)
    encoder: Encoder = import_module(entry.module).load(threads, **entry.parameters)
    return encoder


def _entry(name: str) -> _Entry:
    if name not in _ENCODERS:
        raise UsageError(f"There is no encoder named {name!r}. Choose one of: {', '.join(ENCODER_NAMES)}.")
    return _ENCODERS[name]
