"""Making what search scans: a summary of each video's vectors, and the terms of its words."""

from collections.abc import Collection
from functools import cache

import numpy as np
from sqlalchemy import Connection

from vidann.core.arrays import Floats
from vidann.features.encoders import ENCODER_NAMES, encoder_identity, starter_vectors_path
from vidann.features.summaries import Summary, summarise
from vidann.pipeline.services import Services
from vidann.storage import decisions, packs, searching
from vidann.storage.catalog import pages
from vidann.storage.pieces import rows_from
from vidann.text.postings import Wording, terms_of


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


def make_terms(db: Connection, keys: Collection[int]) -> dict[int, tuple[int, bytes]]:
    """For each of these videos that has words to find, its `revised` and its terms."""
    if not (videos := searching.wordings(db, keys)):
        return {}
    decided = decisions.of_videos(db, keys)
    wordings = [
        Wording(title, description, [*tags, *decided[key].accepted], decided[key].rejected)
        for key, _, title, description, tags in videos
    ]
    return {video.key: (video.revised, own) for video, own in zip(videos, terms_of(wordings), strict=True)}


@cache
def query_bank(encoder: str) -> Floats | None:
    """The starter tags' vectors, which ship with an encoder that reads text."""
    for name in ENCODER_NAMES:
        if encoder_identity(name) == encoder and starter_vectors_path(name).exists():
            with np.load(starter_vectors_path(name)) as shipped:
                return np.asarray(shipped["vectors"], np.float32)
    return None
