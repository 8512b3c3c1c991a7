"""Settling which encoder a library uses."""

from vidann.core.errors import LibraryError
from vidann.features.encoders import ENCODER_NAMES, encoder_identity
from vidann.pipeline.services import Services
from vidann.settings import DEFAULT_ENCODER
from vidann.storage.catalog import library_state
from vidann.storage.encoders import use_encoder


def settle_encoder(services: Services) -> str:
    """The identity of the library's encoder, after changing it if the settings ask for another."""
    asked = services.settings.encoder
    with services.catalog.read() as db:
        current: str | None = library_state(db).encoder
    wanted = encoder_identity(asked or DEFAULT_ENCODER) if asked or not current else current
    if wanted != current:
        with services.catalog.write() as db:
            use_encoder(db, wanted)
    return wanted


def encoder_name(identity: str) -> str:
    """The installed encoder that makes exactly these vectors."""
    for name in ENCODER_NAMES:
        if encoder_identity(name) == identity:
            return name
    raise LibraryError(
        f"The library's vectors were made by {identity}, which this version of vidann does not have. "
        f"To extract them again, run `vidann extract --encoder {identity.rpartition('-')[0]}`."
    )
