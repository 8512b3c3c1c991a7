"""The picture side of a search: the query's vector, every video's estimated score, and a few videos' exact ones."""

import os
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import numpy as np

from vidann.core.arrays import Floats
from vidann.core.errors import InputError
from vidann.features.summaries import pooled, unit
from vidann.pipeline.extract.one_file import extract_file
from vidann.pipeline.services import Services
from vidann.processes.decoder import about
from vidann.processes.quota import usable_processes
from vidann.search.scan import Probe, Summaries
from vidann.sources import locations
from vidann.storage import identities, packs, searching
from vidann.storage.pieces import rows_from

READERS = 8
"""Requests to a bucket that are open at once. boto3 keeps ten connections."""


@dataclass(frozen=True, slots=True)
class Sighting:
    score: float
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class PictureQuery:
    encoder: str
    vector: Floats
    whole: bool = True
    """Whether a video's mean counts beside its best row. For a single picture it does not."""
    of_words: bool = False
    source: int | None = None
    """The library's video that it was taken from."""

    @classmethod
    def of_file(cls, services: Services, encoder: str, file: str | os.PathLike[str]) -> Self:
        location = locations.source_address(os.fspath(file))
        found = extract_file(services, encoder, location, usable_processes(services.settings))
        rows = rows_from(found.pieces["rows"])
        if not len(rows):
            raise InputError(about(location, "it is blank, so there is nothing to search for. Choose another."))
        return cls(encoder, unit(unit(rows.vectors).sum(axis=0)), whole=len(rows) > 1)

    @classmethod
    def of_stretch(cls, services: Services, encoder: str, video_id: str, start: float, end: float) -> Self:
        with services.catalog.read() as db:
            key, _ = identities.require(db, locations.as_id(video_id))
        for _, piece in packs.read_pieces(services.catalog, services.objects, encoder, "rows", [key]):
            rows = rows_from(piece)
            firsts, lasts = rows.spans.T
            # A row counts by its share of the stretch, so that one which barely touches it hardly does.
            overlaps = np.minimum(lasts, end) - np.maximum(firsts, start)
            weights = np.maximum(overlaps, 0) if (overlaps > 0).any() else (overlaps == 0).astype(np.float32)
            if weights.any():
                vector = unit(weights @ unit(rows.vectors))
                return cls(encoder, vector, whole=bool(weights.max() < 0.9 * weights.sum()), source=key)
            raise InputError(f"No picture of {video_id!r} was kept from that time. Choose a longer stretch.")
        raise InputError(f"{video_id!r} has no pictures: it is text only, or not extracted. See `vidann show`.")

    def estimates(self, blocks: Collection[Summaries], size: int) -> Floats:
        """By key. NaN for a video with no pictures."""
        scores, probe = np.full(size, np.nan, np.float32), Probe.of(self.vector)
        for block in blocks:
            scores[block.keys] = block.estimates(probe, whole=self.whole) - self.of_words * block.hubness
        return scores

    def sightings(self, services: Services, keys: Sequence[int]) -> dict[int, Sighting]:
        """From the videos' real rows."""

        def read(some: Sequence[int]) -> list[tuple[int, bytes]]:
            pieces = packs.read_pieces(services.catalog, services.objects, self.encoder, "rows", some)
            return [(row.video, piece) for row, piece in pieces]

        readers = READERS if services.settings.object_store else 1
        with ThreadPoolExecutor(readers) as threads:
            shares = list(threads.map(read, [keys[first::readers] for first in range(readers)]))
        with services.catalog.read() as db:
            hubs = searching.hubness_of(db, self.encoder, keys) if self.of_words else {}
        found = {}
        for key, rows in ((key, rows_from(piece)) for share in shares for key, piece in share):
            if len(rows):
                vectors = unit(rows.vectors)
                cosines = vectors @ self.vector
                score = pooled(vectors, self.vector) if self.whole else cosines.max()
                found[key] = Sighting(float(score) - hubs.get(key, 0.0), *rows.spans[cosines.argmax()].tolist())
        return found
