"""Encoders by name. Importing this loads nothing numeric.

To add one, write a module whose `load(threads, places, **parameters)` returns an Encoder, and list it in `_ENCODERS`.
One with weights also has `convert(places, int8, **parameters)`, which makes its ONNX file.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from vidann.core.errors import UsageError
from vidann.features.converted import ModelFile

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from vidann.core.arrays import Floats
    from vidann.features.tag_cache import TagCache

PICTURES, TEXT = "pictures", "text"
"""The towers, as their files are named."""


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


class TextTower(Protocol):
    """Its module has `load` as an encoder's has, the vectors' `WIDTH`, and a `PROMPT` with `{}` for a tag."""

    def embed(self, texts: Sequence[str]) -> "Floats":
        """Unit vectors in the space of the encoder's."""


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
    text_module: str | None = None
    has_weights: bool = True


_ENCODERS = {
    "siglip": _Entry(
        "vidann.features.siglip",
        "1",
        {"commit": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"},
        "vidann.features.siglip_text",
    ),
    "dinov2": _Entry("vidann.features.dinov2", "1", {"commit": "ed25f3a31f01632728cabb09d1542f84ab7b0056"}),
    "jec": _Entry("vidann.features.jec", "1", {"frames_per_row": 3, "width": 100, "seed": 0}, has_weights=False),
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


def model_files(name: str, places: ModelPlaces, int8: bool) -> list[ModelFile]:
    """The file of each of the encoder's towers, whether or not it has been made."""
    entry, own = _entry(name), _own(name, places)

    def convert(module: str, int8: bool) -> bytes:
        model: bytes = import_module(module).convert(own, int8, **entry.parameters)
        return model

    towers = {PICTURES: entry.module, TEXT: entry.text_module} if entry.has_weights else {}
    return [ModelFile(own.cache / tower, partial(convert, module), int8) for tower, module in towers.items() if module]


def tag_vectors(name: str, places: ModelPlaces, threads: int = 1) -> "TagCache | None":
    """None for an encoder with no text tower. The tower is loaded only when a tag is not in the cache."""
    from vidann.features.tag_cache import TagCache

    if not (text_module := _entry(name).text_module):
        return None
    module = import_module(text_module)
    tower = cache(lambda: load_text_tower(name, places, threads))
    folder = _own(name, places).cache / "tags"
    return TagCache(folder, starter_vectors_path(name), module.PROMPT, module.WIDTH, lambda texts: tower().embed(texts))


def reads_text(identity: str) -> bool:
    """Whether this version has a text tower for exactly these vectors."""
    return any(entry.text_module and encoder_identity(name) == identity for name, entry in _ENCODERS.items())


def starter_vectors_path(name: str) -> Path:
    return Path(__file__).with_name(f"starter-{encoder_identity(name)}.npz")


def load_text_tower(name: str, places: ModelPlaces, threads: int = 1) -> TextTower:
    entry = _entry(name)
    if not entry.text_module:
        able = ", ".join(other for other, each in _ENCODERS.items() if each.text_module)
        raise UsageError(f"The encoder {name} cannot read text. Use {able}.")
    tower: TextTower = import_module(entry.text_module).load(threads, _own(name, places), **entry.parameters)
    return tower


def _own(name: str, places: ModelPlaces | None) -> ModelPlaces:
    """Each identity has its own folder in the cache."""
    places = places or ModelPlaces.default()
    return replace(places, cache=places.cache / encoder_identity(name))


def _entry(name: str) -> _Entry:
    if name not in _ENCODERS:
        raise UsageError(f"There is no encoder named {name!r}. Choose one of: {', '.join(ENCODER_NAMES)}.")
    return _ENCODERS[name]
