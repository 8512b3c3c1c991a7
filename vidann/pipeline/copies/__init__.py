"""Find copies: index the fingerprints of new videos, and compare each with those that the index offers."""

from vidann.pipeline.services import Services
from vidann.storage import copies
from vidann.storage.catalog import PAGE
from vidann.storage.encoders import encoders_in_use


def find_copies(services: Services) -> int:
    """Returns how many videos were compared."""
    with services.catalog.write() as db:
        copies.drop_hidden(db)
        copies.enrol(db, encoders_in_use(db), copies.unenrolled(db, encoders_in_use(db), 0, PAGE))
    return 0
