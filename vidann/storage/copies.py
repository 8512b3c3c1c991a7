"""Which videos have been compared, and the copies that were found."""

from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    true,
    tuple_,
    union,
    union_all,
    update,
)

from vidann.storage.catalog import Record, library_state, pages
from vidann.storage.schema import features, library, videos
from vidann.storage.schema.copies import overlaps, printed

_GONE = select(printed.c.serial).where(printed.c.video.is_(None))
_PRIVATE = select(videos.c.key).where(videos.c.private == true())


class Stage(IntEnum):
    NEW = 0
    INDEXED = 1
    COMPARED = 2


def unenrolled(db: Connection, encoders: Collection[str], after: int, limit: int) -> Sequence[int]:
    """The keys of videos that could be compared, and have no serial yet."""
    state = library_state(db)
    if state.enrolled_at == state.counter:
        return []
    rows = select(videos.c.key).where(videos.c.key > after, _is_unenrolled(encoders))
    return db.scalars(rows.order_by(videos.c.key).limit(limit)).all()


def note_enrolled(db: Connection, counter: int) -> None:
    """None was lacking at `counter`, which every extraction and every change of privacy advances."""
    db.execute(update(library).values(enrolled_at=counter))


def enrol(db: Connection, encoders: Collection[str], keys: Collection[int]) -> None:
    rows = select(videos.c.key, literal(int(Stage.NEW))).where(videos.c.key.in_(keys), _is_unenrolled(encoders))
    db.execute(insert(printed).from_select(["video", "stage"], rows.order_by(videos.c.key)))


def _is_unenrolled(encoders: Collection[str]) -> ColumnElement[bool]:
    extracted = exists().where(features.c.video == videos.c.key, features.c.encoder.in_(encoders))
    return ~exists().where(printed.c.video == videos.c.key) & ~videos.c.private & extracted


def forget(db: Connection, key: int) -> None:
    """The video's file was replaced."""
    db.execute(update(printed).where(printed.c.video == key).values(video=None))


def compare_again(db: Connection, key: int) -> None:
    compared = (printed.c.video == key) & (printed.c.stage == int(Stage.COMPARED))
    db.execute(update(printed).where(compared).values(stage=int(Stage.INDEXED)))


def drop_hidden(db: Connection) -> None:
    """Forget removed, replaced and private videos. Their partners are compared again, to be paired with each other."""
    db.execute(update(printed).where(printed.c.video.in_(_PRIVATE)).values(video=None))
    partners = union(
        select(overlaps.c.copy).where(overlaps.c.source.in_(_GONE)),
        select(overlaps.c.source).where(overlaps.c.copy.in_(_GONE)),
    )
    compared = printed.c.serial.in_(partners) & (printed.c.stage == int(Stage.COMPARED))
    db.execute(update(printed).where(compared).values(stage=int(Stage.INDEXED)))
    for side in (overlaps.c.copy, overlaps.c.source):
        db.execute(delete(overlaps).where(side.in_(_GONE)))


def gone(db: Connection) -> Sequence[int]:
    """The serials that the index may still hold, and must not use."""
    return db.scalars(_GONE).all()


def delete_gone(db: Connection, serials: Collection[int]) -> None:
    for page in pages(serials):
        db.execute(delete(printed).where(printed.c.serial.in_(page)))


def at_stage(
    db: Connection, stage: Stage, first: int = 0, last: int | None = None, limit: int | None = None
) -> list[int]:
    rows = select(printed.c.serial).where(printed.c.stage == int(stage), printed.c.video.is_not(None))
    rows = rows.where(printed.c.serial >= first if last is None else printed.c.serial.between(first, last))
    return list(db.scalars(rows.order_by(printed.c.serial).limit(limit)))


def advance(db: Connection, serials: Collection[int], stage: Stage) -> None:
    for page in pages(serials):
        waiting = printed.c.serial.in_(page) & (printed.c.stage == stage - 1)
        db.execute(update(printed).where(waiting).values(stage=int(stage)))


def describe(db: Connection, serials: Collection[int]) -> dict[int, Record]:
    """The `key` and `content` of those that are still a video's."""
    rows = select(printed.c.serial, videos.c.key, videos.c.content).join_from(printed, videos)
    return {row.serial: row for page in pages(serials) for row in db.execute(rows.where(printed.c.serial.in_(page)))}


def with_contents(db: Connection, contents: Collection[str], most: int) -> dict[str, list[int]]:
    """The first serials of each."""
    place = func.row_number().over(partition_by=videos.c.content, order_by=printed.c.serial).label("place")
    rows = select(videos.c.content, printed.c.serial, place).join_from(videos, printed)
    ranked = rows.where(videos.c.content.in_(contents)).subquery()
    found: dict[str, list[int]] = {content: [] for content in contents}
    for content, serial, _ in db.execute(select(ranked).where(ranked.c.place <= most).order_by(ranked.c.serial)):
        found[content].append(serial)
    return found


def store(db: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Rows of `overlaps`. They replace what their pairs had."""
    present = describe(db, {row[side] for row in rows for side in ("copy", "source")})
    rows = [row for row in rows if row["copy"] in present and row["source"] in present]
    for page in pages({(row["copy"], row["source"]) for row in rows}):
        pairs = tuple_(overlaps.c.copy, overlaps.c.source).in_(page)
        db.execute(delete(overlaps).where(overlaps.c.copy.in_({copy for copy, _ in page}), pairs))
    if rows:
        db.execute(insert(overlaps), rows)


def page(db: Connection, after: str | None, limit: int) -> Sequence[Record]:
    """At least `limit` overlaps if there are as many, from the copy's side, and all those of the last id."""
    rows = _shown("copy", "source")
    video_id = rows.selected_columns.id
    if after is not None:
        rows = rows.where(video_id > after)
    last = db.scalar(rows.with_only_columns(video_id).order_by(video_id).offset(limit - 1).limit(1))
    if last is not None:
        rows = rows.where(video_id <= last)
    return db.execute(rows.order_by("id", "other", "start")).all()


def of_video(db: Connection, video_id: str) -> Sequence[Record]:
    sides = (_shown("copy", "source"), _shown("source", "copy"))
    both = union_all(*(rows.where(rows.selected_columns.id == video_id) for rows in sides))
    return db.execute(both.order_by("other", "start")).all()


def _shown(near: str, far: str) -> Select[*tuple[Any, ...]]:
    columns: list[ColumnElement[Any]] = []
    joined: Any = overlaps
    for side, name, prefix in ((near, "id", ""), (far, "other", "other_")):
        serial, video = printed.alias(), videos.alias()
        joined = joined.join(serial, serial.c.serial == overlaps.c[side])
        joined = joined.join(video, (video.c.key == serial.c.video) & ~video.c.private)
        columns += [video.c.id.label(name), *(overlaps.c[f"{side}_{e}"].label(prefix + e) for e in ("start", "end"))]
    return select(*columns, overlaps.c.score).select_from(joined)
