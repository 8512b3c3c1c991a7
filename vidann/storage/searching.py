"""What search reads from the catalog, and the two tables that it keeps there."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Text, cast, delete, exists, func, insert, select

from vidann.storage.catalog import Record, advance
from vidann.storage.schema import features, removals, suggestions, videos, work
from vidann.storage.schema.search import summaries, terms

if TYPE_CHECKING:
    from vidann.features.summaries import Summary

_OF_FEATURES = (summaries.c.video == features.c.video) & (summaries.c.encoder == features.c.encoder)
_UNSUMMARISED = select(features.c.video).where(features.c.row_count > 0, ~exists().where(_OF_FEATURES))


def add_summaries(db: Connection, made: Mapping[tuple[int, str], "Summary"]) -> None:
    """By video and encoder."""
    if made:
        revised = advance(db)
        rows = [asdict(each) | {"video": key[0], "encoder": key[1], "revised": revised} for key, each in made.items()]
        db.execute(insert(summaries), rows)


def unsummarised(db: Connection, encoder: str) -> Sequence[int]:
    return db.scalars(_UNSUMMARISED.where(features.c.encoder == encoder).order_by(features.c.video)).all()


def still_unsummarised(db: Connection, encoder: str, packs: Mapping[int, str]) -> list[int]:
    """Those of the videos whose rows are still in the packs that they were read from."""
    rows = _UNSUMMARISED.add_columns(features.c.pack).where(features.c.encoder == encoder, features.c.video.in_(packs))
    return [video for video, pack in db.execute(rows) if packs[video] == pack]


def summarised_since(db: Connection, encoder: str, counter: int) -> Sequence[int]:
    newer = select(summaries.c.video).where(summaries.c.encoder == encoder, summaries.c.revised > counter)
    return db.scalars(newer).all()


def summaries_of(db: Connection, encoder: str, keys: Collection[int]) -> Sequence[Record]:
    # The encoder is compared here, or SQLite would walk its whole index for each page.
    rows = select(*summaries.c["video", "hubness", "mean", "codes", "encoder"]).where(summaries.c.video.in_(keys))
    return [row for row in db.execute(rows) if row[-1] == encoder]


def hubness_of(db: Connection, encoder: str, keys: Collection[int]) -> dict[int, float]:
    rows = select(*summaries.c["video", "hubness", "encoder"]).where(summaries.c.video.in_(keys))
    return {video: hubness for video, hubness, own in db.execute(rows) if own == encoder}


def reworded_since(db: Connection, counter: int) -> Sequence[int]:
    """A video with words to find is one that teaches, so `revised` follows its edits, decisions and privacy."""
    return db.scalars(select(videos.c.key).where(videos.c.revised > counter)).all()


def stored_terms(db: Connection, keys: Collection[int]) -> dict[int, bytes]:
    current = (terms.c.video == videos.c.key) & (terms.c.revised == videos.c.revised)
    rows = select(terms.c.video, terms.c.hashes).join_from(terms, videos, current).where(terms.c.video.in_(keys))
    return dict(db.execute(rows).all())


def wordings(db: Connection, keys: Collection[int]) -> Sequence[Record]:
    columns = videos.c["key", "revised", "title", "description", "tags"]
    return db.execute(select(*columns).where(videos.c.key.in_(keys), videos.c.teaches)).all()


def store_terms(db: Connection, made: Mapping[int, tuple[int, bytes]]) -> None:
    """By video, the `revised` that they were made at and the terms. Those that are out of date are left out."""
    now = db.execute(select(videos.c.key, videos.c.revised).where(videos.c.key.in_(made)))
    rows = [
        {"video": key, "revised": revised, "hashes": made[key][1]} for key, revised in now if revised == made[key][0]
    ]
    db.execute(delete(terms).where(terms.c.video.in_(made)))
    if rows:
        db.execute(insert(terms), rows)


def removal_count(db: Connection) -> int:
    return db.execute(select(func.count()).select_from(removals)).scalar_one()


def removed_keys(db: Connection) -> Sequence[int]:
    return db.scalars(select(removals.c.video).where(removals.c.video > 0)).all()


def in_category(db: Connection, category: str) -> Sequence[int]:
    # As one value, since making a row of each key would take most of a search's time.
    keys = select(func.aggregate_strings(cast(videos.c.key, Text), " ")).where(videos.c.category == category)
    return [int(key) for key in (db.scalar(keys) or "").split()]


def suggested(db: Connection, tags: Collection[str]) -> dict[str, tuple[list[int], list[float]]]:
    """By a tag's key, the videos that it is suggested for and its scores."""
    found: dict[str, tuple[list[int], list[float]]] = {}
    rows = select(*suggestions.c["key", "video", "score"]).where(suggestions.c.key.in_(list(tags)))
    for key, video, score in db.execute(rows):
        keys, scores = found.setdefault(key, ([], []))
        keys.append(video)
        scores.append(score)
    return found


def visible(db: Connection, encoder: str | None, keys: Collection[int]) -> dict[int, Record]:
    """The `id`, `title` and `duration` of those that are neither removed nor private."""
    extracted = (features.c.video == videos.c.key) & (features.c.encoder == encoder)
    rows = select(*videos.c["key", "id", "title", "private"], features.c.duration).outerjoin(features, extracted)
    return {row.key: row for row in db.execute(rows.where(videos.c.key.in_(keys))) if not row.private}


def awaits_extraction(db: Connection, encoder: str) -> bool:
    """Whether a video that has another encoder's summary is queued for this one."""
    ends = (db.scalar(select(end(summaries.c.encoder))) for end in (func.min, func.max))
    if all(end in (encoder, None) for end in ends):  # The usual case, which an index answers at once.
        return False
    others = exists().where(summaries.c.video == work.c.video, summaries.c.encoder != encoder)
    queued = select(work.c.video).where(work.c.step == encoder, ~work.c.set_aside, others)
    return db.scalar(queued.limit(1)) is not None


def fullest_encoder(db: Connection) -> str | None:
    counted = select(summaries.c.encoder).group_by(summaries.c.encoder)
    fullest: str | None = db.scalar(counted.order_by(func.count().desc(), summaries.c.encoder).limit(1))
    return fullest
