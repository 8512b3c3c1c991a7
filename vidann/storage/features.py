"""The catalog's record of features: what each video has from each encoder, and in which pack."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, insert, select, update

from vidann.storage import backups, copies, tallies
from vidann.storage.catalog import Record, pages
from vidann.storage.packs import Pack
from vidann.storage.schema import features, packs, videos, work
from vidann.storage.schema import tallies as tallies_table
from vidann.storage.work import KEYFRAMES

BACKGROUND_VIDEOS = 2000
FEW_EXTRACTED = 10 * BACKGROUND_VIDEOS
"""Up to this many are sorted sooner than they are found among a backfill's videos."""
HAS_FEATURES = exists().where(features.c.video == videos.c.key, ~features.c.encoder.startswith(KEYFRAMES))
"""Of an encoder. Keyframes are no ground for tags."""


def is_ready(encoder: str) -> ColumnElement[bool]:
    """Whether a video has all that this encoder's snapshots need of it."""
    return videos.c.location.is_(None) | HAS_FEATURES.where(features.c.encoder == encoder)


def add(db: Connection, video: int, encoder: str, **columns: object) -> None:
    """In place of any that are damaged. Copies that came meanwhile could not be compared with those."""
    if db.execute(delete(features).where(features.c.video == video, features.c.encoder == encoder)).rowcount:
        copies.compare_again(db, video)
    db.execute(insert(features), {"video": video, "encoder": encoder, **columns})


def has_any(db: Connection, video: int) -> bool:
    return bool(db.scalar(select(videos.c.key).where(videos.c.key == video, HAS_FEATURES)))


def count_damaged(db: Connection, encoder: str) -> tuple[int, int]:
    """How many videos have features and yet wait to be extracted, and how many of those teach."""
    waiting = select(work.c.video).where(work.c.step == encoder)
    rows = select(func.count(), func.count().filter(videos.c.teaches)).join_from(features, videos)
    damaged, teaching = db.execute(rows.where(features.c.encoder == encoder, features.c.video.in_(waiting))).one()
    return damaged, teaching


def of_videos(db: Connection, encoder: str, keys: Collection[int]) -> dict[int, Record]:
    rows = db.execute(select(features).where(features.c.encoder == encoder, features.c.video.in_(keys)))
    return {row.video: row for row in rows}


def background(db: Connection, encoder: str) -> Sequence[int]:
    """A sample of the videos with pictures that are not private. Their hashes choose it, not the order they came in."""
    pictured = HAS_FEATURES.where(features.c.encoder == encoder, features.c.row_count > 0)
    rows = select(videos.c.key).where(videos.c.content.is_not(None), pictured, ~videos.c.private)
    if tallies.count(db, "extracted", encoder) <= FEW_EXTRACTED:
        rows = rows.where(videos.c.key.in_(select(features.c.video).where(features.c.encoder == encoder)))
    return db.scalars(rows.order_by(videos.c.content).limit(BACKGROUND_VIDEOS)).all()


def in_packs(db: Connection, keys: Collection[str]) -> Sequence[Record]:
    """By encoder, so that a rebuild need not read through keyframes in a merged pack."""
    rows = select(features).where(features.c.pack.in_(keys))
    return db.execute(rows.order_by(features.c.encoder, features.c.video)).all()


def pack_use(db: Connection) -> Sequence[Record]:
    """Each pack's `key`, `size` and the bytes that are `used`."""
    packed = (tallies_table.c.kind == "packed") & (tallies_table.c.name == packs.c.key)
    rows = select(packs.c.key, packs.c.size, func.coalesce(tallies_table.c.value, 0).label("used"))
    return db.execute(rows.outerjoin(tallies_table, packed).order_by(packs.c.key)).all()


def in_order(db: Connection, keys: Collection[str]) -> list[str]:
    """Those of the packs that are in use, in the order of their encoders and videos."""
    firsts = select(func.min(features.c.encoder), func.min(features.c.video), features.c.pack).group_by(features.c.pack)
    found = [tuple(row) for page in pages(keys) for row in db.execute(firsts.where(features.c.pack.in_(page)))]
    return [key for _, _, key in sorted(found)]


def known_packs(db: Connection, keys: Collection[str]) -> set[str]:
    return set(db.scalars(select(packs.c.key).where(packs.c.key.in_(keys))))


def move(db: Connection, rows: Sequence[Record], pack: Pack) -> None:
    """Point rows at their copies in a new pack, unless they have been replaced or moved meanwhile."""
    unmoved = (features.c[name] == bindparam(f"old_{name}") for name in ("video", "encoder", "pack"))
    moves = [
        {"old_video": row.video, "old_encoder": row.encoder, "old_pack": row.pack, **place}
        for row, place in zip(rows, pack.places, strict=True)
    ]
    db.execute(update(features).where(*unmoved), moves)


def forget_empty_packs(db: Connection) -> list[str]:
    """None during a backup, whose dump may name them."""
    if backups.any_open(db):
        return []
    tallies.forget_zeros(db)
    empty = ~exists().where(features.c.pack == packs.c.key)
    return list(db.scalars(delete(packs).where(empty).returning(packs.c.key)))


def forget_other_encoders(db: Connection, kept: Collection[str]) -> None:
    db.execute(delete(features).where(features.c.encoder.in_(tallies.by_name(db, "extracted").keys() - kept)))


def forget_packs(db: Connection, keys: Collection[str]) -> None:
    db.execute(delete(features).where(features.c.pack.in_(keys)))
