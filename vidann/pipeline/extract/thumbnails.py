"""A video's stored shots, each with its thumbnail."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidann.pipeline.services import Services
from vidann.storage import identities
from vidann.storage.catalog import pages
from vidann.storage.encoders import serving_encoder
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import shots_from, thumbnails_from


@dataclass(frozen=True, slots=True)
class Pictures:
    shots: NDArray[np.float64]
    jpegs: Sequence[bytes]

    def at(self, seconds: float | None) -> bytes:
        """By default, the longest shot's."""
        if seconds is None:
            return self.jpegs[int(np.diff(self.shots).argmax())]
        # Times that users see are rounded, and a shot's start must not fall in the shot before.
        return self.jpegs[max(0, int(np.searchsorted(self.shots[:, 0], seconds + 0.001, side="right")) - 1)]


def read_pictures(services: Services, ids: Collection[str]) -> Iterator[tuple[str, Pictures]]:
    """A video that has not been extracted is left out."""
    with services.catalog.read() as db:
        encoder = serving_encoder(db)
        keys = [key for page in pages(ids) for key in identities.find(db, "id", page)]
    for stored, piece in read_pieces(services.catalog, services.objects, encoder, "thumbnails", keys):
        yield stored.id, Pictures(shots_from(piece), thumbnails_from(piece))
