"""The work that waits: a row for each video and step, deleted in the transaction that stores its result."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, exists, false, func, insert, literal, select, update

from vidann.storage import tallies
from vidann.storage.catalog import Now, advance, library_state
from vidann.storage.schema import leases, library, videos, work

ANNOTATE = "annotate"
"""Every other step is an extraction, and goes by its encoder's or its codebook's identity."""
KEYFRAMES = "keyframes-"
"""How a codebook's identity starts."""
FOR_KEYFRAMES = work.c.step.startswith(KEYFRAMES)
_FREE = work.c.lease.is_(None) & (work.c.set_aside == false())
RETRY_SECONDS = 600
"""A file that could not be read waits this long, unless a new run is asked for."""


class Priority(IntEnum):
    LIVE = 0
    LIVE_HITS = 1
    """A live upload's second annotation, once it has keyframes. It counts as a refresh."""
    WITHDRAWN = 2
    """Suggestions of a snapshot that was rolled back. They may be the whole library's, so live uploads go first."""
    FLOOD = 3
    """Many uploads at once, as after an outage. They count as a backfill, but do not wait for an archive."""
    BACKFILL = 4
    STALE = 5


def lane(priority: int) -> str:
    """What users call work of this priority."""
    return {Priority.LIVE: "live", Priority.FLOOD: "backfill", Priority.BACKFILL: "backfill"}.get(
        Priority(priority), "refresh"
    )


@dataclass(frozen=True, slots=True)
class Claim:
    video: int
    step: str
    version: int
    priority: int
    tries: int
    lease: str

    @property
    def is_for_keyframes(self) -> bool:
        return self.step.startswith(KEYFRAMES)


def queue(db: Connection, step: str, keys: Collection[int], priority: int) -> None:
    """Start a step afresh for these videos, which voids any claim on it."""
    if keys:
        db.execute(delete(work).where(work.c.step == step, work.c.video.in_(keys)))
        queue_missing(db, step, select(videos.c.key, Now()).where(videos.c.key.in_(keys)), priority)


def queue_again(db: Connection, step: str, key: int, priority: int) -> None:
    """Like `queue`, but work that already waits keeps its place if that is the better one."""
    waits = db.execute(select(work).where(work.c.step == step, work.c.video == key)).first()
    if not waits or waits.lease or waits.priority > priority:
        queue(db, step, [key], min(priority, waits.priority) if waits else priority)


def drop_keyframes(db: Connection, key: int) -> None:
    db.execute(delete(work).where(work.c.video == key, FOR_KEYFRAMES))


def queue_missing(db: Connection, step: str, wanted: Select[*tuple[Any, ...]], priority: int) -> int:
    """Queue the (video, waiting since) rows of `wanted` that have no such work yet, and return how many."""
    fixed = {"step": step, "version": advance(db), "priority": int(priority), "tries": 0, "tried_at": 0.0}
    rows = wanted.add_columns(*map(literal, fixed.values()), false()).where(
        ~is_queued(wanted.selected_columns[0], step)
    )
    statement = insert(work).from_select(["video", "queued_at", *fixed, "set_aside"], rows)
    return db.execute(statement, execution_options={"preserve_rowcount": True}).rowcount


def is_queued(video: ColumnElement[int], step: str) -> ColumnElement[bool]:
    queued = work.alias()
    return exists().where(queued.c.video == video, queued.c.step == step)


def hurry(db: Connection, step: str, keys: Collection[int], priority: int) -> None:
    later = (work.c.step == step, work.c.video.in_(keys), work.c.priority > int(priority))
    db.execute(update(work).where(*later).values(priority=int(priority)))


def claim(db: Connection, lease: str, step: str, count: int, since: float, live_only: bool = False) -> list[Claim]:
    """Claim the most urgent work, leaving out what has already had to wait since the time `since`."""
    # Locked, so that the lease cannot be ended without this claim being freed.
    if not db.scalar(select(leases.c.token).where(leases.c.token == lease).with_for_update(read=True)):
        return []
    chosen = db.execute(
        select(work.c.video, work.c.step, work.c.version, work.c.priority, work.c.tries)
        .where(_claimable(db, [step], since, live_only))
        .order_by(work.c.priority, work.c.tries, work.c.queued_at, work.c.video)
        .limit(count)
        .with_for_update(skip_locked=True, of=work)
    ).all()
    if chosen:
        keys = [row.video for row in chosen]
        db.execute(update(work).where(work.c.step == step, work.c.video.in_(keys)).values(lease=lease))
    return [Claim(row.video, row.step, row.version, row.priority, row.tries, lease) for row in chosen]


def finish(db: Connection, claims: Sequence[Claim]) -> list[Claim]:
    """End the claims that still hold, and return them: only their results may be stored."""
    mine = db.execute(
        select(work.c.video, work.c.step, work.c.version, work.c.lease).where(
            work.c.video.in_([claim.video for claim in claims])
        )
    )
    current = set(map(tuple, mine))
    held = [claim for claim in claims if (claim.video, claim.step, claim.version, claim.lease) in current]
    for step in {claim.step for claim in held}:
        keys = [claim.video for claim in held if claim.step == step]
        db.execute(delete(work).where(work.c.step == step, work.c.video.in_(keys)))
    return held


def give_up(db: Connection, claim: Claim, reason: str, *, set_aside: bool) -> bool:
    """Set a video aside, or let it wait for a later run. False if the claim no longer holds."""
    held = (
        work.c.video == claim.video,
        work.c.step == claim.step,
        work.c.version == claim.version,
        work.c.lease == claim.lease,
    )
    values = {"lease": None, "tries": claim.tries + 1, "tried_at": Now(), "set_aside": set_aside, "reason": reason}
    return db.execute(update(work).where(*held).values(values)).rowcount == 1


def retry(db: Connection, keys: Collection[int] | None = None) -> int:
    """Queue set-aside videos again, all of them by default, and return how many."""
    statement = update(work).where(work.c.reason.is_not(None), work.c.set_aside)
    statement = statement.values(set_aside=False, reason=None, tries=0, tried_at=0.0)
    return db.execute(statement if keys is None else statement.where(work.c.video.in_(keys))).rowcount


def waiting(db: Connection, steps: Collection[str], since: float, at_most: int, live_only: bool = False) -> int:
    rows = select(work.c.video).where(_claimable(db, steps, since, live_only))
    # In the index's order, or PostgreSQL may hope to find them sooner by reading the table.
    rows = rows.order_by(work.c.step, work.c.priority).limit(at_most)
    return db.execute(select(func.count()).select_from(rows.subquery())).scalar_one()


def remaining(db: Connection, steps: Collection[str]) -> int:
    """How much work is not set aside or paused, whether or not it is claimed."""
    paused = _is_paused(db, steps)
    return sum(n for step, priority, n in _queues(db) if step in steps and (priority == Priority.LIVE or not paused))


def untried(db: Connection, step: str) -> int:
    """How many videos wait for a step with nothing known against them."""
    return tallies.count(db, "untried", step)


def holders(db: Connection, steps: Collection[str]) -> int:
    """How many tasks hold claims on these steps."""
    held = select(func.count(work.c.lease.distinct())).where(work.c.lease.is_not(None), work.c.step.in_(steps))
    return db.execute(held).scalar_one()


def backlog(db: Connection) -> dict[tuple[str, str], tuple[int, float]]:
    """By step (`extract` or `annotate`) and lane, how many videos wait for tags, and for how long the oldest has."""
    found: dict[tuple[str, str], tuple[int, float]] = {}
    now = db.execute(select(Now())).scalar_one()
    for step, priority, count in _queues(db):
        if not step.startswith(KEYFRAMES):
            key = (ANNOTATE if step == ANNOTATE else "extract", lane(priority))
            counted, oldest = found.get(key, (0, 0.0))
            found[key] = (counted + count, max(oldest, now - min(_heads(db, step, priority), default=now)))
    return found


def pause_backfill(db: Connection, paused: bool) -> None:
    db.execute(update(library).values(backfill_paused=paused))


def _queues(db: Connection) -> Iterator[tuple[str, int, int]]:
    """The step, priority and length of each."""
    for name, count in tallies.by_name(db, "backlog").items():
        priority, step = name.split(" ", 1)
        yield step, int(priority), count


def _heads(db: Connection, step: str, priority: int) -> Iterator[float]:
    """When the claimed work was queued, and the oldest of the rest for each number of tries: the index's order."""
    rows = select(work.c.queued_at, work.c.tries).where(work.c.step == step, work.c.priority == priority)
    yield from db.scalars(rows.where(work.c.lease.in_(select(leases.c.token)), work.c.lease.is_not(None)))
    rows, tries = rows.where(_FREE).order_by(work.c.tries, work.c.queued_at).limit(1), -1
    while head := db.execute(rows.where(work.c.tries > tries)).first():
        tries = head.tries
        yield head.queued_at


def _is_paused(db: Connection, steps: Collection[str]) -> bool:
    return ANNOTATE not in steps and library_state(db).backfill_paused


def _claimable(db: Connection, steps: Collection[str], since: float, live_only: bool) -> ColumnElement[bool]:
    free = work.c.step.in_(steps) & _FREE & (work.c.tried_at < since)
    return free & (work.c.priority == int(Priority.LIVE)) if live_only or _is_paused(db, steps) else free
