"""The task that compares videos with those that the index offers, and stores their overlaps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from vidann.core.arrays import Ints
from vidann.features.fingerprint import TICK_SECONDS
from vidann.index.prints.alignment import Stretch, alignments
from vidann.index.prints.cells import Codes
from vidann.index.prints.runs import candidates
from vidann.index.prints.verdict import copied, is_whole, same_picture
from vidann.pipeline.copies.indexing import open_runs
from vidann.pipeline.copies.reading import fingerprints, pieces
from vidann.pipeline.services import Services
from vidann.storage import copies, prints
from vidann.storage.catalog import pages
from vidann.storage.copies import Stage
from vidann.storage.pieces import shots_from, thumbnails_from

MOST_PARTNERS = 5
"""A video is paired with this many of the earliest videos that hold a stretch of it, and not with every one."""
_CANDIDATES = 16
_MOMENTS_PER_CANDIDATE = 10  # a compilation has a source for every few seconds
_READ_TOGETHER = 32
_RECURRING = 3  # a small part that so many other videos also have is a title sequence or an advertisement


@dataclass(frozen=True, slots=True)
class _Video:
    serial: int
    content: str
    duration: float
    codes: Codes


def compare_prints(services: Services, first: int, last: int) -> int | None:
    """Returns how many videos it compared, or None if the index has to be seen to first."""
    with services.catalog.read() as db:
        waiting = copies.at_stage(db, Stage.INDEXED, first, last)
        runs, gone = prints.runs(db), copies.gone(db)
        contents = {video.content for video in copies.describe(db, waiting).values()}
        twins = copies.with_contents(db, contents, MOST_PARTNERS + 1)
    if (parts := open_runs(services, runs)) is None:
        return None
    found: dict[tuple[int, int], list[dict[str, Any]]] = {}
    compared = []
    for video in _videos(services, waiting):
        most = _CANDIDATES + len(video.codes) // _MOMENTS_PER_CANDIDATE
        offered = candidates(video.codes, parts, np.array([video.serial, *gone]), most)
        offered |= {twin: np.arange(len(video.codes)) for twin in twins.get(video.content, ()) if twin != video.serial}
        for other, stretches in _partners(services, video, offered):
            rows = _rows(video, other, stretches)
            found.setdefault((rows[0]["copy"], rows[0]["source"]), rows)
        compared.append(video.serial)
    with services.catalog.write() as db:
        copies.store(db, [row for rows in found.values() for row in rows])
        copies.advance(db, compared, Stage.COMPARED)
    return len(compared)


def _videos(services: Services, serials: Sequence[int]) -> Iterator[_Video]:
    """In order."""
    for page in pages(serials, _READ_TOGETHER):
        read = [_Video(serial, row.content, row.duration, codes) for serial, row, codes in fingerprints(services, page)]
        yield from sorted(read, key=lambda video: video.serial)


def _partners(services: Services, video: _Video, offered: dict[int, Ints]) -> Iterator[tuple[_Video, list[Stretch]]]:
    whole_in, part_in = np.zeros((2, len(video.codes)), np.intp)
    partial_partners = []
    for other in _videos(services, sorted(offered)):
        if np.min(whole_in[offered[other.serial]], initial=MOST_PARTNERS) >= MOST_PARTNERS:
            continue
        if _is_identical(video, other):
            stretches = [Stretch(0, 0, len(video.codes), len(video.codes), 1.0, 0.0, 1.0, 1.0)]
        else:
            sides = alignments(video.codes, other.codes, offered[other.serial])
            looks_same = partial(_looks_same, services, video, other)
            stretches = next(filter(None, (copied(side, video.codes, other.codes, looks_same) for side in sides)), [])
        if not stretches:
            continue
        whole = is_whole(stretches, video.codes, other.codes)
        for stretch in stretches:
            (whole_in if whole else part_in)[stretch.start : stretch.start + stretch.length] += 1
        if whole:
            yield other, stretches
        else:
            partial_partners.append((other, stretches))
    for other, stretches in partial_partners:
        if any(np.median(part_in[each.start : each.start + each.length]) < _RECURRING for each in stretches):
            yield other, stretches


def _is_identical(video: _Video, other: _Video) -> bool:
    """A large file's hash is of samples, so the fingerprints must agree too."""
    return video.content == other.content and np.array_equal(video.codes, other.codes)


def _looks_same(services: Services, video: _Video, other: _Video, stretch: Stretch) -> bool:
    """By the thumbnails of the shots at its start, middle and end."""
    starts = {video.serial: stretch.start, other.serial: stretch.other_start}
    places = defaultdict(list)
    for serial, _, piece in pieces(services, starts, "thumbnails"):
        jpegs, shots = thumbnails_from(piece), shots_from(piece)
        for share in (0.2, 0.5, 0.8):
            time = (starts[serial] + share * (stretch.length - 1)) * TICK_SECONDS
            places[share].append(jpegs[max(0, int(shots[:, 0].searchsorted(time, "right")) - 1)])
    return bool(places) and all(len(pair) == 2 and same_picture(*pair) for pair in places.values())


def _rows(video: _Video, other: _Video, stretches: Sequence[Stretch]) -> list[dict[str, Any]]:
    if (len(video.codes), -video.serial) > (len(other.codes), -other.serial):
        return _rows(other, video, [each.turned() for each in stretches])
    share = min(1.0, sum(each.length for each in stretches) / len(other.codes))
    rows = {}
    for each in stretches:
        seconds = min(
            each.length * TICK_SECONDS,
            video.duration - each.start * TICK_SECONDS,
            other.duration - each.other_start * TICK_SECONDS,
        )
        row: dict[str, Any] = {"score": round(each.likeness, 4), "share": share}
        for side, own, start in (("copy", video, each.start), ("source", other, each.other_start)):
            begin = start * TICK_SECONDS
            row |= {side: own.serial, f"{side}_start": begin, f"{side}_end": round(begin + max(seconds, 0), 3)}
        rows[each.start] = row
    return list(rows.values())
