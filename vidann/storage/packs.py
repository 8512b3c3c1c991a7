"""Packs: the features of many videos in one object, so that a rebuild reads few objects.

A pack holds every video's rows, then every video's fingerprints, then every video's thumbnails. The catalog has the
place of each piece, and each piece ends in its own checksum.
"""

import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args
from uuid import uuid4

from sqlalchemy import Connection, insert, select

from vidann.core.errors import LibraryError
from vidann.storage.catalog import Catalog, Record, pages
from vidann.storage.objects import MissingObject, ObjectStore
from vidann.storage.schema import features, packs, videos

Section = Literal["rows", "fingerprints", "thumbnails"]
SECTIONS: tuple[Section, ...] = get_args(Section)
Pieces = Mapping[Section, bytes]

FORMAT = 1
CHECKSUM_BYTES = 4
MAX_GAP_BYTES = 256 << 10
"""Reading through a gap this small costs less than another request."""


@dataclass(frozen=True, slots=True)
class Pack:
    key: str
    size: int
    places: list[dict[str, Any]]
    """For each video, the columns of `features` that say where its pieces are."""


def write_pack(objects: ObjectStore, contents: Sequence[Pieces]) -> Pack:
    key = f"packs/{uuid4().hex}.v{FORMAT}.pack"
    data = bytearray()
    places: list[dict[str, Any]] = [{"pack": key} for _ in contents]
    for section in SECTIONS:
        for place, pieces in zip(places, contents, strict=True):
            place[f"{section}_start"] = len(data)
            data += pieces[section] + _checksum(pieces[section])
            place[f"{section}_end"] = len(data)
    objects.put(key, bytes(data))
    return Pack(key, len(data), places)


def register(db: Connection, pack: Pack) -> None:
    db.execute(insert(packs).values(key=pack.key, size=pack.size))


def read_pieces(
    catalog: Catalog, objects: ObjectStore, encoder: str, section: Section, keys: Collection[int]
) -> Iterator[tuple[Record, bytes]]:
    """Each video's row of `features`, with its `content`, and one of its pieces. Videos with none are left out."""
    for page in pages(keys):
        unread, missing = set(page), set()
        while unread:
            with catalog.read() as db:
                rows = db.execute(
                    select(features, videos.c.content, videos.c.id)
                    .join_from(features, videos)
                    .where(features.c.encoder == encoder, features.c.video.in_(unread))
                ).all()
            try:
                for row, piece in read_places(objects, section, rows):
                    unread.remove(row.video)
                    yield row, piece
                break
            except MissingObject as error:
                # Compaction may have moved the pieces since the catalog was read.
                if error.key in missing:
                    raise
                missing.add(error.key)


def read_places(objects: ObjectStore, section: Section, rows: Sequence[Record]) -> Iterator[tuple[Record, bytes]]:
    places = sorted((row.pack, row._mapping[f"{section}_start"], row._mapping[f"{section}_end"], row) for row in rows)
    runs: list[list[tuple[str, int, int, Record]]] = []
    for place in places:
        if not runs or place[0] != runs[-1][-1][0] or place[1] - runs[-1][-1][2] > MAX_GAP_BYTES:
            runs.append([])
        runs[-1].append(place)
    for run in runs:
        key, first = run[0][:2]
        data = objects.get(key, first, run[-1][2])
        for _, start, end, row in run:
            body = end - first - CHECKSUM_BYTES
            piece = data[start - first : body]
            if _checksum(piece) != data[body : end - first]:
                raise DamagedPack(key, objects.name)
            yield row, piece


class DamagedPack(LibraryError):
    def __init__(self, key: str, store: str) -> None:
        super().__init__(
            f"{key} in {store} is damaged. Restore it from a backup, or run `vidann doctor --repair` "
            "to extract its videos again."
        )


def _checksum(piece: bytes) -> bytes:
    return zlib.crc32(piece).to_bytes(CHECKSUM_BYTES, "little")
