"""Making the summaries that search scans."""

from functools import cache

import numpy as np

from vidann.core.arrays import Floats
from vidann.features.encoders import ENCODER_NAMES, encoder_identity, starter_vectors_path
from vidann.features.summaries import Summary, summarise
from vidann.pipeline.services import Services
from vidann.storage import packs, searching
from vidann.storage.catalog import pages
from vidann.storage.pieces import rows_from


def summarise_piece(encoder: str, piece: bytes) -> Summary:
    return summarise(rows_from(piece).vectors, query_bank(encoder))


def fill_summaries(services: Services, encoder: str) -> None:
    """Make from the packs any that the catalog lacks. Extraction leaves none lacking."""
    catalog = services.catalog
    with catalog.read() as db:
        lacking = searching.unsummarised(db, encoder)
    done = 0
    for page in pages(lacking):
        services.progress("Indexing for search", done, len(lacking))
        made, read_from = {}, {}
        for row, piece in packs.read_pieces(catalog, services.objects, encoder, "rows", page):
            if row.row_count:
                made[row.video], read_from[row.video] = summarise_piece(encoder, piece), row.pack
        with catalog.write() as db:
            unchanged = searching.still_unsummarised(db, encoder, read_from)
            searching.add_summaries(db, {(key, encoder): made[key] for key in unchanged})
        done += len(page)


@cache
def query_bank(encoder: str) -> Floats | None:
    """The starter tags' vectors, which ship with an encoder that reads text."""
    for name in ENCODER_NAMES:
        if encoder_identity(name) == encoder and starter_vectors_path(name).exists():
            with np.load(starter_vectors_path(name)) as shipped:
                return np.asarray(shipped["vectors"], np.float32)
    return None
