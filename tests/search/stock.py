"""Synthetic videos with chosen vectors, stored as extraction stores them."""

import time

import numpy as np

from vidann.core.features import Rows, VideoFeatures
from vidann.core.uploads import File, Metadata
from vidann.features.summaries import unit
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.extract.storing import store_extractions
from vidann.processes.decoder import Extraction
from vidann.storage import videos, work
from vidann.storage.identities import Identity
from vidann.storage.leases import hold_lease
from vidann.storage.pieces import to_pieces

ROW_SECONDS = 5.0


def random_rows(random, count, width=100):
    return unit(random.standard_normal((count, width)))


def stock(library, vectors, **metadata):
    """`vectors` and `metadata` are by id."""
    services = library.services
    encoder = settle_encoder(services)
    uploads = [
        (Identity(name, True, "stock", File(f"/{name}", 1, ""), name, name), metadata.get(name, Metadata()))
        for name in vectors
    ]
    with hold_lease(services.catalog, 60) as lease:
        with services.catalog.write() as db:
            rows = dict(zip(videos.add(db, uploads, work.Priority.LIVE), vectors.values(), strict=True))
            claims = work.claim(db, lease, encoder, len(rows), time.time())
        store_extractions(services, {claim: _extraction(rows[claim.video]) for claim in claims})


def _extraction(vectors):
    count = len(vectors)
    shots = (np.arange(count)[:, None] + np.arange(2)) * ROW_SECONDS
    rows = Rows(np.arange(count, dtype=np.int32), shots.astype(np.float32), vectors)
    unprinted = np.zeros(0, np.float32), np.zeros((0, 0), np.int8)
    features = VideoFeatures(count * ROW_SECONDS, shots, rows, *unprinted, (b"",) * count, {}, "")
    return Extraction("", features.duration, count, count, "", {}, to_pieces(features))


def ids(library, *words, **query):
    return [moment.id for moment in library.search(*words, **query).moments]
