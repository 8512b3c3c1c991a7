"""Keyframes for the detectors that need them: the library's codebook, and having every video's extracted."""

import logging
from collections.abc import Collection

from sqlalchemy import Connection

from vidann.core.errors import InputError, Outage, Unavailable
from vidann.core.keyframes import Keyframes
from vidann.pipeline.dispatch import run_one
from vidann.pipeline.extract.step import extract
from vidann.pipeline.services import Services
from vidann.processes.decoder import about
from vidann.storage import codebooks, features, videos
from vidann.storage.catalog import library_state
from vidann.storage.encoders import queue_extractions
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import keyframes_from

log = logging.getLogger(__name__)

SAMPLE_VIDEOS = 200
GROWTH = 4
"""Words learnt from fewer videos are learnt again once there are this many times as many. Every video's keyframes
are then extracted again, but only a quarter as many were extracted in vain."""


def ensure_keyframes(services: Services) -> str:
    """Have new uploads get keyframes, extract those that are missing, and return their identity."""
    identity = request_keyframes(services)
    extract(services, vectors=False)
    return identity


def request_keyframes(services: Services) -> str:
    """The same, but those that are missing are only queued."""
    with services.catalog.read() as db:
        due = codebook_is_due(db)
    if due:
        run_one(services, "Learning visual words", "learn_words")
    with services.catalog.write() as db:
        codebooks.set_in_use(db, True)
        queue_extractions(db)
        identity = keyframes_identity(db)
    assert identity, "the current codebook is never deleted"
    return identity


def has_pictures(services: Services) -> bool:
    """Whether there is anything to learn visual words from."""
    with services.catalog.read() as db:
        return bool(_sample(db))


def release_keyframes(db: Connection) -> None:
    """No detector needs them now, so new uploads get none. Those that are stored are kept."""
    codebooks.set_in_use(db, False)
    queue_extractions(db)


def keyframes_identity(db: Connection) -> str | None:
    """That of the keyframes to train on, or None unless they are in use."""
    codebook = codebooks.current(db)
    return codebook.identity if codebook and codebook.in_use else None


def read_keyframes(services: Services, identity: str, keys: Collection[int]) -> dict[int, Keyframes]:
    """Videos that lack them so far are left out."""
    pieces = read_pieces(services.catalog, services.objects, identity, "rows", keys)
    return {stored.video: keyframes_from(piece) for stored, piece in pieces}


def codebook_is_due(db: Connection) -> bool:
    """There is none, or the library has outgrown it."""
    codebook = codebooks.current(db)
    return not codebook or len(_sample(db)) >= max(1, GROWTH * codebook.videos)


def learn_words(services: Services) -> None:
    """The task."""
    from vidann.features.keyframes.codebook import SAMPLE_PATCHES, descriptors_from, learn_codebook

    with services.catalog.read() as db:
        sample = videos.describe(db, _sample(db)).values()
    found, unavailable = [], []
    with services.decoders.borrow() as decoder:
        decoder.prepare(keyframes=True)
        for video in sample:
            try:
                found.append(decoder.patches(video.location, video.content, SAMPLE_PATCHES // len(sample)))
            except Outage:
                raise
            except (InputError, Unavailable) as error:
                log.warning("No visual words are learnt from %s", about(video.location, error))
                if isinstance(error, Unavailable):
                    unavailable.append(about(video.location, error))
    if 2 * len(unavailable) > len(sample):
        raise Unavailable(f"Most of the videos to learn visual words from cannot be read, among them {unavailable[0]}")
    words = learn_codebook(descriptors_from(b"".join(found))).words
    with services.catalog.write() as db:
        if codebook_is_due(db):  # Otherwise another run has been quicker.
            codebooks.add(db, words.tobytes(), len(sample))


def _sample(db: Connection) -> list[int]:
    return list(features.background(db, library_state(db).encoder)[:SAMPLE_VIDEOS])
