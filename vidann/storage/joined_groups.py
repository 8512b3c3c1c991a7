"""The groups that a snapshot gave to copies, and what they are worked out from."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, func, insert, literal, select, union

from vidann.storage.catalog import PAGE, Record
from vidann.storage.schema import videos
from vidann.storage.schema.copies import joined_groups, overlaps, printed

_NAMED = videos.c.group != ""


def links(db: Connection) -> Iterable[Record]:
    """The keys of each pair, and their overlap's share of the longer video."""
    copy, source = printed.alias(), printed.alias()
    joined = overlaps.join(copy, copy.c.serial == overlaps.c.copy).join(source, source.c.serial == overlaps.c.source)
    rows = select(copy.c.video, source.c.video, overlaps.c.share).select_from(joined).distinct()
    return db.execute(rows.where(copy.c.video.is_not(None), source.c.video.is_not(None)))


def linked_videos(db: Connection) -> Iterable[Record]:
    linked = printed.c.serial.in_(union(select(overlaps.c.copy), select(overlaps.c.source)))
    return db.execute(select(videos.c.key, videos.c.id, videos.c.group).join_from(videos, printed).where(linked))


def sizes(db: Connection) -> Iterable[Record]:
    rows = select(videos.c.group, func.count()).where(_NAMED).group_by(videos.c.group)
    return db.execute(rows.execution_options(yield_per=PAGE))


def members(db: Connection) -> Iterable[Record]:
    return db.execute(select(videos.c.key, videos.c.group).where(_NAMED).execution_options(yield_per=PAGE))


def store(db: Connection, snapshot: str, numbers: Sequence[tuple[int, int]]) -> None:
    db.execute(insert(joined_groups), [{"snapshot": snapshot, "video": key, "number": n} for key, n in numbers])


def inherit(db: Connection, snapshot: str, source: str) -> None:
    rows = select(literal(snapshot), *joined_groups.c["video", "number"]).where(joined_groups.c.snapshot == source)
    db.execute(insert(joined_groups).from_select(["snapshot", "video", "number"], rows))


def of_videos(db: Connection, snapshot: str, keys: Collection[int]) -> dict[int, int]:
    rows = select(joined_groups.c.video, joined_groups.c.number).where(joined_groups.c.snapshot == snapshot)
    return dict(db.execute(rows.where(joined_groups.c.video.in_(keys))).all())
