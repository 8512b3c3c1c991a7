"""Encoders by name. Importing this loads nothing numeric.

To add one, write a module whose `load(threads, places, **parameters)` returns an Encoder, and list it in `_ENCODERS`.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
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
class ModelPlaces:
    cache: Path
    """For converted models and tag vectors. Anything in it can be made again."""
    weights: Path | None = None
    """The user's copy of the hub's files, for offline use."""

    @classmethod
    def default(cls) -> "ModelPlaces":
        return cls(Path.home() / ".cache" / "vidann")


@dataclass(frozen=True, slots=True)
class _Entry:
    module: str
    revision: str  # change it whenever the same picture would get another vector
    parameters: Mapping[str, int | str]


_ENCODERS = {
    "siglip": _Entry("vidann.features.siglip", "1", {"commit": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"}),
    "jec": _Entry("vidann.features.jec", "1", {"frames_per_row": 3, "width": 100, "seed": 0}),
}
ENCODER_NAMES = tuple(_ENCODERS)


def encoder_identity(name: str) -> str:
    """Such as `jec-1a2b3c4d`. Vectors may be compared only when their identities are equal."""
    entry = _entry(name)
    recipe = json.dumps([entry.revision, entry.parameters], sort_keys=True)
    return f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"


def load_encoder(name: str, threads: int = 1, places: ModelPlaces | None = None) -> Encoder:
    """Downloads and converts the model on first use. Raises Unavailable if it cannot."""
    entry = _entry(name)
    encoder: Encoder = import_module(entry.module).load(threads, _own(name, places), **entry.parameters)
    return encoder


def _own(name: str, places: ModelPlaces | None) -> ModelPlaces:
    """Each identity has its own folder in the cache."""
    places = places or ModelPlaces.default()
    return replace(places, cache=places.cache / encoder_identity(name))


def _entry(name: str) -> _Entry:
    if name not in _ENCODERS:
        raise UsageError(f"There is no encoder named {name!r}. Choose one of: {', '.join(ENCODER_NAMES)}.")
    return _ENCODERS[name]
