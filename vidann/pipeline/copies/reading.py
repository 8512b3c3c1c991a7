"""The fingerprints and thumbnails of videos, by their serial numbers."""

from collections.abc import Collection, Iterator

from vidann.index.prints.cells import Codes
from vidann.pipeline.services import Services
from vidann.storage import copies
from vidann.storage.catalog import Record
from vidann.storage.encoders import encoders_in_use
from vidann.storage.packs import Section, read_pieces
from vidann.storage.pieces import fingerprints_from


def fingerprints(services: Services, serials: Collection[int]) -> Iterator[tuple[int, Record, Codes]]:
    for serial, stored, piece in pieces(services, serials, "fingerprints"):
        yield serial, stored, fingerprints_from(piece)[1]


def pieces(services: Services, serials: Collection[int], section: Section) -> Iterator[tuple[int, Record, bytes]]:
    """From any encoder, since all store the same."""
    with services.catalog.read() as db:
        unread = {video.key: serial for serial, video in copies.describe(db, serials).items()}
        encoders = encoders_in_use(db)
    for encoder in encoders:
        for stored, piece in read_pieces(services.catalog, services.objects, encoder, section, list(unread)):
            yield unread.pop(stored.video), stored, piece
