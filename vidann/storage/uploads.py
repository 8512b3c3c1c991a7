"""The `uploads` table, which a site writes at any moment. Rows that it holds locked are never waited for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Text, cast, delete, false, func, select, update

from vidann.core.uploads import METADATA_FIELDS
from vidann.storage.catalog import Record
from vidann.storage.schema import removals, uploads

FIELDS = ("id", "path", *METADATA_FIELDS)

_UNTAKEN = uploads.c.taken == false()


class Verdict(NamedTuple):
    taken: bool
    """False if the row should be tried again."""
    problem: str | None = None


def any_untaken(db: Connection) -> bool:
    return db.scalar(select(uploads.c.id).where(_UNTAKEN).limit(1)) is not None


def troubled(db: Connection) -> int:
    return db.execute(select(func.count()).where(uploads.c.problem.is_not(None))).scalar_one()


def begin(db: Connection, now: float, limit: int, *, again: bool) -> Sequence[Record]:
    """Mark and return some rows to take: new and updated ones, or `again` those that have had to wait."""
    waited = uploads.c.problem.is_not(None) & (uploads.c.tried_revision == uploads.c.revision)
    # As text, because SQLite stores whatever it is given, and one bad cell must not spoil the page.
    columns = (cast(uploads.c[name], Text).label(name) for name in FIELDS)
    rows = db.execute(
        select(*columns, *uploads.c["backfill", "revision", "problem"])
        .where(_UNTAKEN, waited if again else ~waited)
        .order_by(*uploads.c[("tried_at",) if again else ("backfill", "id")])
        .limit(limit)
        .with_for_update(skip_locked=True)
    ).all()
    db.execute(update(uploads).where(uploads.c.id.in_([row.id for row in rows])).values(tried_at=now))
    return rows


def finish(db: Connection, begun_at: float, rows: Sequence[Record], verdicts: Mapping[str, Verdict]) -> None:
    """A row that was updated, replaced or begun by another meanwhile is left to be taken afresh."""
    revisions = {row.id: row.revision for row in rows}
    now = select(*uploads.c["id", "revision", "tried_at"]).where(uploads.c.id.in_(revisions))
    alike: dict[Verdict, list[str]] = {}
    for row in db.execute(now.with_for_update(skip_locked=True)).all():
        same = (row.revision, row.tried_at) == (revisions[row.id], begun_at)
        alike.setdefault(verdicts[row.id] if same else Verdict(taken=False), []).append(row.id)
    for verdict, ids in alike.items():
        values = verdict._asdict() | {"tried_revision": uploads.c.revision}
        db.execute(update(uploads).where(uploads.c.id.in_(ids)).values(values))


def forget_removed(db: Connection) -> None:
    """A row that was taken holds its video's text. One with a problem stays, for the site to read."""
    rows = select(uploads.c.id).join(removals, removals.c.id == uploads.c.id)
    rows = rows.where(~_UNTAKEN, uploads.c.problem.is_(None)).with_for_update(of=uploads, skip_locked=True)
    db.execute(delete(uploads).where(uploads.c.id.in_(rows.correlate(None))))
