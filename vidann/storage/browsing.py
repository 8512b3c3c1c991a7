"""The lists that reviewers page through. Each is read from an index, and goes on from its last row's place."""

from collections.abc import Collection, Iterable, Sequence
from math import isqrt
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, exists, false, literal, select, tuple_

from vidann.storage import tallies
from vidann.storage.catalog import Record
from vidann.storage.schema import annotations, changes, decisions, hits, suggestions, videos

Place = Sequence[float]


class Wanted(NamedTuple):
    among: Collection[int] | None
    category: str | None
    tag: Collection[str] | None
    """Its keys."""
    min_score: float
    since: int | None
    private: bool


def queue(
    db: Connection, *, newest: bool, category: str | None, key: str | None, reviewed: bool, after: Place, limit: int
) -> Sequence[Record]:
    decided = select(decisions.c.video)
    rows = select(*videos.c["key", "id", "title", "category", "private"], annotations.c.worth)
    rows = rows.join_from(videos, annotations, isouter=newest)
    rows = rows.where(
        videos.c.key.in_(decided) if reviewed else ~exists(decided.where(decisions.c.video == videos.c.key))
    )
    # A filter's few videos are found and sorted. Past this many, a page of them comes sooner in the queue's own order.
    few = isqrt(limit * tallies.count(db, "videos")) if category or key else 0
    if category is not None:
        same = videos.alias()
        common = not newest and tallies.count(db, "category", category) > few
        met = exists().where(same.c.key == videos.c.key, same.c.category == category)
        rows = rows.where(met if common else videos.c.category == category)
    if key is not None:
        offered = select(suggestions.c.video).where(suggestions.c.key == key)
        common = db.scalar(offered.offset(few).limit(1)) is not None
        has_it = literal(key).in_(select(suggestions.c.key).where(suggestions.c.video == videos.c.key))
        rows = rows.where(has_it if common else videos.c.key.in_(offered))
    return _page(db, rows, [videos.c.key] if newest else annotations.c["worth", "video"], after, limit)


def suggested(db: Connection, key: str, *, lowest_first: bool, after: Place, limit: int) -> Sequence[Record]:
    rows = select(videos.c.id, videos.c.title, suggestions).join_from(suggestions, videos)
    return _page(db, rows.where(suggestions.c.key == key), suggestions.c["score", "video"], after, limit, lowest_first)


def sighted(db: Connection, concept: str, *, after: Place, limit: int) -> Sequence[Record]:
    rows = select(videos.c.id, videos.c.title, hits).join_from(hits, videos)
    rows = rows.where(hits.c.concept == concept, ~videos.c.private)
    return _page(db, rows, hits.c["score", "video", "start_seconds"], after, limit)


def chosen(db: Connection, wanted: Wanted, after: int, limit: int) -> Sequence[int]:
    """A page of keys, in their order."""
    rows = select(videos.c.key).where(videos.c.key > after)
    if wanted.among is not None:
        rows = rows.where(videos.c.key.in_(wanted.among))
    if wanted.category is not None:
        rows = rows.where(videos.c.category == wanted.category)
    if wanted.tag is not None:
        offered = suggestions.c.key.in_(wanted.tag) & (suggestions.c.score >= wanted.min_score)
        accepted = decisions.c.key.in_(wanted.tag) & decisions.c.accepted
        rows = rows.where(
            exists().where(suggestions.c.video == videos.c.key, offered)
            | exists().where(decisions.c.video == videos.c.key, accepted)
        )
    if wanted.since is not None:
        rows = rows.where(exists().where(changes.c.id == videos.c.id, changes.c.cursor > wanted.since))
    if not wanted.private:
        rows = rows.where(~videos.c.private)
    return db.scalars(rows.order_by(videos.c.key).limit(limit)).all()


def withheld(db: Connection, after: int, limit: int, *, private: bool) -> Sequence[Record]:
    """A page of the feed's removed videos, and if asked of its private ones."""
    hidden = exists().where(videos.c.id == changes.c.id, videos.c.private) if private else false()
    rows = select(changes).where(changes.c.cursor > after, changes.c.removed | hidden)
    return db.execute(rows.order_by(changes.c.cursor).limit(limit)).all()


def categories(db: Connection, limit: int) -> Sequence[str]:
    return list(tallies.by_name(db, "category", limit))


def _page(
    db: Connection,
    rows: Select[*tuple[Any, ...]],
    order: Iterable[ColumnElement[Any]],
    after: Place,
    limit: int,
    rising: bool = False,
) -> Sequence[Record]:
    """Each row ends in the columns of its place."""
    columns = list(order)
    if after:
        place = tuple_(*columns)
        rows = rows.where(place > tuple_(*after) if rising else place < tuple_(*after))
    places = (column.label(f"place_{number}") for number, column in enumerate(columns))
    ordered = rows.add_columns(*places).order_by(*(column if rising else column.desc() for column in columns))
    return db.execute(ordered.limit(limit)).all()
