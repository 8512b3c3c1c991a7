"""The videos that a snapshot learns from, listed once so that every task of its build sees the same ones."""

import json
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict
from uuid import uuid4

from vidann.core.features import Rows
from vidann.core.groups import group_number
from vidann.core.uploads import METADATA_FIELDS, Metadata
from vidann.models.videos import Lesson, Video
from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.storage import decisions, joined_groups, snapshots, teaching, videos
from vidann.storage.catalog import PAGE, to_json
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import rows_from, stored_rows

# A chunk's vectors are held in memory by one task.
CHUNK_VIDEOS = 10_000
CHUNK_ROWS = 100_000


class Chunk(TypedDict):
    key: str
    first: int
    last: int
    videos: int
    rows: int
    rejecting: int
    """How many of the videos have a rejected tag."""


class Teacher(NamedTuple):
    """A line of a chunk, as a JSON array."""

    key: int
    group: int
    mark: int
    row_count: int
    content: str | None
    metadata: list[Any]
    rejected: list[str]

    def lesson(self) -> Lesson:
        return Lesson(self.key, self.group, self.mark, self._said(), self.row_count, frozenset(self.rejected))

    def video(self, rows: Rows) -> Video:
        return Video(self.key, self.group, self._said(), rows, frozenset(self.rejected))

    def _said(self) -> Metadata:
        title, description, tags, *rest = self.metadata
        return Metadata(title, description, tuple(tags), *rest)


def put_scratch(services: Services, snapshot: str, name: str, data: bytes) -> str:
    """Hand data to a later task of the same build. The key is new each time, so a repeated task disturbs nothing."""
    key = f"scratch/{snapshot}/{name}.{uuid4().hex[:12]}"
    services.objects.put(key, data)
    return key


def list_teachers(services: Services, snapshot: str) -> list[Chunk]:
    """The task."""
    with services.catalog.read() as db:
        encoder = snapshots.get(db, snapshot).encoder
    rules = current_rules(services.catalog)
    chunks: list[Chunk] = []
    lines: list[str] = []
    first = last = rows = rejecting = 0
    while True:
        with services.catalog.read() as db:
            page = teaching.teachers(db, encoder, last, PAGE)
            decided = decisions.of_videos(db, [video.key for video in page])
            joined = joined_groups.of_videos(db, snapshot, [video.key for video in page])
        for video in page:
            group = joined.get(video.key, group_number(video.group, video.id))
            metadata, rejected = rules.apply(videos.metadata_of(video), decided[video.key])
            fields = [getattr(metadata, name) for name in METADATA_FIELDS]
            first, last = first if lines else video.key, video.key
            mark, row_count = group_number("", video.id), video.row_count or 0
            lines.append(to_json(Teacher(video.key, group, mark, row_count, video.content, fields, sorted(rejected))))
            rows += row_count
            rejecting += bool(rejected)
        if lines and (not page or len(lines) >= CHUNK_VIDEOS or rows >= CHUNK_ROWS):
            key = put_scratch(services, snapshot, "teachers", zlib.compress("\n".join(lines).encode(), 1))
            chunks.append(Chunk(key=key, first=first, last=last, videos=len(lines), rows=rows, rejecting=rejecting))
            lines, rows, rejecting = [], 0, 0
        if not page:
            return chunks


class StoredTeachers:
    def __init__(self, services: Services, encoder: str, chunks: Sequence[Chunk]) -> None:
        self._services = services
        self._encoder = encoder
        self._chunks = chunks

    def lessons(self) -> Iterator[Lesson]:
        return (teacher.lesson() for chunk in self._chunks for teacher in self._read(chunk))

    def rejecting(self) -> Iterator[Lesson]:
        teachers = (teacher for chunk in self._chunks if chunk["rejecting"] for teacher in self._read(chunk))
        return (teacher.lesson() for teacher in teachers if teacher.rejected)

    def videos(self, keys: Sequence[int]) -> Iterator[Video]:
        wanted = sorted(map(int, keys))
        for chunk in self._chunks:
            if chosen := set(wanted[bisect_left(wanted, chunk["first"]) : bisect_left(wanted, chunk["last"] + 1)]):
                teachers = {teacher.key: teacher for teacher in self._read(chunk, chosen)}
                for key, piece in self._pieces(teachers):
                    yield teachers.pop(key).video(rows_from(piece))
                yield from (teacher.video(Rows.none()) for teacher in teachers.values())

    def rows(self) -> Iterator[tuple[Teacher, Rows]]:
        """Each video that has any, with its rows as they are stored."""
        for chunk in self._chunks:
            teachers = {teacher.key: teacher for teacher in self._read(chunk)}
            yield from ((teachers[key], stored_rows(piece)) for key, piece in self._pieces(teachers))

    def _read(self, chunk: Chunk, keys: set[int] | None = None) -> Iterator[Teacher]:
        """Each line opens with its key, so that only those wanted are parsed."""
        lines = zlib.decompress(self._services.objects.get(chunk["key"])).decode().split("\n")
        return (Teacher(*json.loads(line)) for line in lines if keys is None or int(line[1 : line.index(",")]) in keys)

    def _pieces(self, teachers: Mapping[int, Teacher]) -> Iterator[tuple[int, bytes]]:
        pictured = [teacher.key for teacher in teachers.values() if teacher.row_count]
        pieces = read_pieces(self._services.catalog, self._services.objects, self._encoder, "rows", pictured)
        # A video that was replaced after the listing teaches its words alone, like one that was removed.
        return ((stored.video, piece) for stored, piece in pieces if stored.content == teachers[stored.video].content)
