"""The latest evaluation's report, kept where every server finds it."""

from sqlalchemy import Connection, delete, insert, select

from vidann.storage.catalog import Now, Record
from vidann.storage.schema import reports


def save(db: Connection, page: str) -> None:
    db.execute(delete(reports))
    db.execute(insert(reports).values(made_at=Now(), page=page))


def latest(db: Connection) -> Record | None:
    return db.execute(select(reports)).first()
