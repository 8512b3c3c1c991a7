"""The fingerprints and thumbnails of videos, by their serial numbers."""

import logging
from collections.abc import Collection, Iterator

from vidann.index.prints.cells import Codes
from vidann.pipeline.services import Services
from vidann.storage import copies
from vidann.storage.catalog import Record
from vidann.storage.encoders import encoders_in_use
from vidann.storage.objects import MissingObject
from vidann.storage.packs import DamagedPack, Section, read_pieces
from vidann.storage.pieces import fingerprints_from


def fingerprints(services: Services, serials: Collection[int]) -> Iterator[tuple[int, Record, Codes]]:
    for serial, stored, piece in pieces(services, serials, "fingerprints"):
        yield serial, stored, fingerprints_from(piece)[1]


def pieces(services: Services, serials: Collection[int], section: Section) -> Iterator[tuple[int, Record, bytes]]:
    """From any encoder, since all store the same. A video whose piece is damaged is left out, and holds up no other."""
    with services.catalog.read() as db:
        unread = {video.key: serial for serial, video in copies.describe(db, serials).items()}
        encoders = encoders_in_use(db)
    try:
        for encoder in encoders:
            for stored, piece in read_pieces(services.catalog, services.objects, encoder, section, list(unread)):
                yield unread.pop(stored.video), stored, piece
    except (DamagedPack, MissingObject) as error:
        if len(rest := list(unread.values())) == 1:
            logging.getLogger(__name__).warning("%s", error)
            return
        yield from pieces(services, rest[: len(rest) // 2], section)
        yield from pieces(services, rest[len(rest) // 2 :], section)
