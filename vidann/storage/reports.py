"""The latest evaluation's report, kept where every server finds it."""

import re

from sqlalchemy import Connection, delete, insert, select, update

from vidann.storage.catalog import Now, Record
from vidann.storage.schema import reports

_WORDS = re.compile(r'<section id="words">.*?</section>', re.DOTALL)
_NO_WORDS = "<p>The table of words was taken out when a video was made private or removed. Evaluate again for it.</p>"


def save(db: Connection, page: str) -> None:
    db.execute(delete(reports))
    db.execute(insert(reports).values(made_at=Now(), page=page))


def latest(db: Connection) -> Record | None:
    return db.execute(select(reports)).first()


def made_at(db: Connection) -> float | None:
    return db.execute(select(reports.c.made_at)).scalar_one_or_none()


def forget_words(db: Connection) -> None:
    """Its table of words is all that the report quotes of the videos, and does not say which had each."""
    if (report := latest(db)) and _WORDS.search(report.page):
        db.execute(update(reports).values(page=_WORDS.sub(_NO_WORDS, report.page)))
