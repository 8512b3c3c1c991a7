"""Running totals for monitoring. They are kept with the results that they count, so every process adds to one set."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, exists, insert, select, update

from vidann.storage.catalog import Now
from vidann.storage.schema import annotations, counters, videos
from vidann.storage.work import Claim, lane

WAIT_BUCKETS = (5, 15, 30, 60, 90, 180, 600, 3600, 86400, float("inf"))
"""Seconds from a video's ingest to its first suggestions."""


def add(db: Connection, amounts: Mapping[str, float]) -> None:
    for name, amount in amounts.items():
        if not db.execute(
            update(counters).where(counters.c.name == name).values(value=counters.c.value + amount)
        ).rowcount:
            db.execute(insert(counters).values(name=name, value=amount))


def read(db: Connection) -> defaultdict[str, float]:
    return defaultdict(float, db.execute(select(counters.c.name, counters.c.value)).all())


def count_annotations(db: Connection, claims: Sequence[Claim]) -> None:
    """Call it before the suggestions are stored, while a first annotation can still be told from a later one."""
    lanes = {claim.video: lane(claim.priority) for claim in claims}
    amounts: defaultdict[str, float] = defaultdict(float)
    for name in lanes.values():
        amounts[f"annotated:{name}"] += 1
    first = videos.c.key.in_(lanes) & ~exists().where(annotations.c.video == videos.c.key)
    for key, waited in db.execute(select(videos.c.key, Now() - videos.c.added_at).where(first)):
        amounts[f"waited:{lanes[key]}"] += waited
        amounts[f"waited:{lanes[key]}:{next(bound for bound in WAIT_BUCKETS if waited <= bound)}"] += 1
    add(db, amounts)
