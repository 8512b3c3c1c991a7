"""Packs: the features of many videos in one object, so that a rebuild reads few objects.

A pack holds every video's rows, then every video's fingerprints, then every video's thumbnails. The catalog has the
place of each piece, and each piece ends in its own checksum.
"""

import logging
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args
from uuid import uuid4

from sqlalchemy import Connection, insert, select

from vidann.core.errors import LibraryError
from vidann.storage import work
from vidann.storage.catalog import Catalog, Now, Record, library_state, pages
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
    """Each video's row of `features`, with its `content`, and one of its pieces.

    A video that has none is left out. So is one whose piece is damaged, and it is queued to be extracted again.
    """
    for page in pages(keys):
        wanted = set(page)
        while wanted:
            with catalog.read() as db:
                rows = db.execute(
                    select(features, videos.c.content, videos.c.id)
                    .join_from(features, videos)
                    .where(features.c.encoder == encoder, features.c.video.in_(wanted))
                ).all()
            unread = {row.video: row for row in rows}
            for row, piece in _whole_pieces(objects, section, rows):
                del unread[row.video]
                yield row, piece
            damaged = still_in_place(catalog, unread.values())
            extract_again(catalog, objects, damaged)
            wanted = unread.keys() - {row.video for row in damaged}


def read_whole(objects: ObjectStore, rows: Sequence[Record]) -> dict[Record, Pieces]:
    """All the pieces of these rows of `features`, for those that have them all."""
    found: dict[Record, dict[Section, bytes]] = {row: {} for row in rows}
    for section in SECTIONS:
        for row, piece in _whole_pieces(objects, section, rows):
            found[row][section] = piece
    return {row: pieces for row, pieces in found.items() if len(pieces) == len(SECTIONS)}


def still_in_place(catalog: Catalog, unread: Collection[Record]) -> list[Record]:
    """Of rows whose pieces could not be read, the damaged ones. Compaction has moved the others meanwhile."""
    if not unread:
        return []
    places = select(features.c.video, features.c.encoder, features.c.pack)
    with catalog.read() as db:
        now = set(map(tuple, db.execute(places.where(features.c.pack.in_({row.pack for row in unread})))))
    return [row for row in unread if (row.video, row.encoder, row.pack) in now]


def extract_again(catalog: Catalog, objects: ObjectStore, damaged: Sequence[Record]) -> None:
    """Their rows stay until new ones replace them, so a pack that comes back from a backup is as good as before."""
    if not damaged:
        return
    with catalog.read() as db:
        live = library_state(db).snapshot
    expected = f"snapshots/{live}/" if live else "packs/"
    if not any(objects.list(expected)):
        raise LibraryError(
            f"{objects.name} has no whole {damaged[0].pack}, and nothing in {expected}. Check VIDANN_OBJECT_STORE, "
            "and that the disk is mounted. If they are lost for good, run `vidann restore --repair`."
        )
    queued = 0
    for page in pages(damaged):
        with catalog.write() as db:
            for encoder in {row.encoder for row in page}:
                keys = [row.video for row in page if row.encoder == encoder]
                lost = select(videos.c.key, Now()).where(videos.c.key.in_(keys))
                queued += work.queue_missing(db, encoder, lost, work.Priority.FLOOD)
    if queued:
        logging.getLogger(__name__).warning(
            "%s in %s is missing or damaged. Videos left out until `vidann extract` decodes them again: %d.",
            *(damaged[0].pack, objects.name, queued),
        )


def _whole_pieces(objects: ObjectStore, section: Section, rows: Sequence[Record]) -> Iterator[tuple[Record, bytes]]:
    places = sorted((row.pack, row._mapping[f"{section}_start"], row._mapping[f"{section}_end"], row) for row in rows)
    runs: list[list[tuple[str, int, int, Record]]] = []
    for place in places:
        if not runs or place[0] != runs[-1][-1][0] or place[1] - runs[-1][-1][2] > MAX_GAP_BYTES:
            runs.append([])
        runs[-1].append(place)
    for run in runs:
        key, first = run[0][:2]
        if int(key.split(".")[-2].removeprefix("v")) > FORMAT:
            raise LibraryError(f"{key} in {objects.name} was written by a later version of vidann. Upgrade vidann.")
        try:
            data = objects.get(key, first, run[-1][2])
        except MissingObject:
            continue
        for _, start, end, row in run:
            body = end - first - CHECKSUM_BYTES
            piece = data[start - first : body]
            if _checksum(piece) == data[body : end - first]:
                yield row, piece


def _checksum(piece: bytes) -> bytes:
    return zlib.crc32(piece).to_bytes(CHECKSUM_BYTES, "little")
