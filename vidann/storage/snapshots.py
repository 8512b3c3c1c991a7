"""Snapshots: immutable parts in the object store, named by a row that one compare-and-swap publishes."""

import hashlib
import mmap
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal
from uuid import uuid4

from sqlalchemy import Connection, delete, exists, insert, select, update

from vidann.core.errors import LibraryError
from vidann.storage import backups
from vidann.storage.catalog import Now, library_state
from vidann.storage.encoders import use_encoder
from vidann.storage.objects import MissingObject, ObjectStore
from vidann.storage.schema import library, removals, snapshots

FORMAT = 1
ROLLBACK_SECONDS = 7 * 24 * 3600
"""How long a snapshot that learnt from a removed video is kept for a rollback, once another has replaced it."""

State = Literal["building", "built", "withdrawn", "dropped"]


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: str
    format: int
    state: State
    encoder: str
    counter: int
    lease: str | None
    started_at: float
    published_at: float | None
    dropped_at: float | None
    refusal: str | None
    wanted_until: float | None = field(compare=False)
    videos: int
    shards: int
    checksums: dict[str, str]
    summary: dict[str, Any]
    revisions: int = field(default=0, repr=False)

    def __hash__(self) -> int:
        return hash(self.id)


def begin(db: Connection, lease: str, encoder: str) -> Snapshot:
    now = db.execute(select(Now())).scalar_one()
    name = f"{datetime.fromtimestamp(now, UTC):%Y%m%d-%H%M%S}-{uuid4().hex[:6]}"
    state = library_state(db)
    values = {"format": FORMAT, "state": "building", "encoder": encoder, "counter": state.counter, "lease": lease}
    values |= {"checksums": {}, "summary": {}, "revisions": state.revisions}
    db.execute(insert(snapshots).values(id=name, started_at=now, videos=0, shards=0, **values))
    return get(db, name)


def amend(db: Connection, snapshot: Snapshot, **columns: object) -> Snapshot:
    """Record a stage of the build, provided that it has not been given up for dead."""
    building = (snapshots.c.id == snapshot.id, snapshots.c.state == "building")
    if not db.execute(update(snapshots).where(*building).values(columns)).rowcount:
        raise LibraryError(f"The build of snapshot {snapshot.id} stalled and was given up. Run the rebuild again.")
    return get(db, snapshot.id)


def get(db: Connection, name: str) -> Snapshot:
    row = db.execute(select(snapshots).where(snapshots.c.id == name, snapshots.c.state != "dropped")).first()
    if not row:
        raise LibraryError(f"There is no snapshot {name}. `vidann snapshots list` shows those that are kept.")
    return Snapshot(*row)


def live(db: Connection) -> Snapshot | None:
    name = library_state(db).snapshot
    return get(db, name) if name else None


def kept(db: Connection) -> list[Snapshot]:
    """The finished snapshots, newest first."""
    rows = select(snapshots).where(snapshots.c.state.in_(["built", "withdrawn"]))
    return [Snapshot(*row) for row in db.execute(rows.order_by(snapshots.c.started_at.desc()))]


def publish_if_unchanged(db: Connection, snapshot: Snapshot, expected: str | None) -> bool:
    """Publish, unless since the build began another has been, a rollback has, or the encoder has changed."""
    state = library_state(db)
    if state.held or state.snapshot != expected or state.encoder != snapshot.encoder:
        return False
    publish(db, snapshot, hold=False)
    return True


def publish(db: Connection, snapshot: Snapshot, *, hold: bool) -> None:
    before = live(db)
    db.execute(update(library).values(snapshot=snapshot.id, held=hold, barren_at=None))
    db.execute(
        update(snapshots).where(snapshots.c.id == snapshot.id).values(state="built", published_at=Now(), refusal=None)
    )
    if not before or before.encoder != snapshot.encoder:
        use_encoder(db, snapshot.encoder)


def publish_target(db: Connection, name: str | None) -> Snapshot:
    """The named snapshot, or else the newest that was not withdrawn."""
    for snapshot in kept(db):
        if snapshot.id == name if name else snapshot.state == "built":
            return snapshot
    raise LibraryError("There is no such snapshot to publish. See `vidann snapshots list`, or run `vidann rebuild`.")


def publish_by_hand(db: Connection, name: str) -> Snapshot:
    publish(db, publish_target(db, name), hold=False)
    return get(db, name)


def rollback_target(db: Connection, name: str | None) -> Snapshot:
    """The named snapshot, or else the one published before the live one."""
    others = [snapshot for snapshot in kept(db) if snapshot.id != library_state(db).snapshot]
    for snapshot in sorted(others, key=lambda snapshot: snapshot.published_at or 0, reverse=True):
        if snapshot.id == name if name else snapshot.state == "built" and snapshot.published_at:
            return snapshot
    raise LibraryError("There is no such earlier snapshot to roll back to. See `vidann snapshots list`.")


def roll_back(db: Connection, name: str) -> Snapshot:
    target = rollback_target(db, name)
    db.execute(update(snapshots).where(snapshots.c.id == library_state(db).snapshot).values(state="withdrawn"))
    publish(db, target, hold=True)
    return get(db, name)


def note_barren(db: Connection, snapshot: Snapshot, min_count: int) -> None:
    db.execute(update(library).values(barren_at=snapshot.counter, barren_min_count=min_count))


def forget_barren(db: Connection) -> None:
    db.execute(update(library).where(library.c.barren_at.is_not(None)).values(barren_at=None))


def forget_unfinished(db: Connection, name: str) -> bool:
    unfinished = (snapshots.c.id == name) & snapshots.c.state.in_(["building", "dropped"])
    return db.execute(delete(snapshots).where(unfinished)).rowcount > 0


def forget_lost(db: Connection, names: Collection[str]) -> None:
    """Without the live one, a first rebuild is due."""
    db.execute(update(library).where(library.c.snapshot.in_(names)).values(snapshot=None, held=False, barren_at=None))
    db.execute(delete(snapshots).where(snapshots.c.id.in_(names)))


def drop_surplus(db: Connection, keep: int, grace_seconds: float) -> list[str]:
    """Drop dead builds and old snapshots. Their rows protect their objects until any reader has had time to finish."""
    current, finished = library_state(db).snapshot, kept(db)
    others = [snapshot for snapshot in finished if snapshot.id != current]
    # Counted apart, so that builds held back from publishing never push out the snapshots to roll back to.
    proven = [snapshot.id for snapshot in others if snapshot.state == "built" and snapshot.published_at]
    rest = [snapshot.id for snapshot in others if snapshot.id not in proven]
    dead = (snapshots.c.state == "building") & snapshots.c.lease.is_(None)
    long_ago = db.execute(select(Now())).scalar_one() - ROLLBACK_SECONDS
    unneeded = snapshots.c.id.in_([one.id for one in others if _idle_since(one, finished) < long_ago])
    outdated = unneeded & exists().where(removals.c.revised > snapshots.c.counter)
    surplus = update(snapshots).where(dead | outdated | snapshots.c.id.in_(proven[keep:] + rest[keep:]))
    dropped = list(db.scalars(surplus.values(state="dropped", dropped_at=Now()).returning(snapshots.c.id)))
    if not backups.any_open(db):
        db.execute(delete(snapshots).where(snapshots.c.dropped_at <= Now() - grace_seconds))
    return dropped


def _idle_since(snapshot: Snapshot, finished: Collection[Snapshot]) -> float:
    """When the next was published, or for one that never served, when it was built."""
    if not snapshot.published_at:
        return snapshot.started_at
    later = (one.published_at for one in finished if one.published_at and one.published_at > snapshot.published_at)
    return min(later, default=snapshot.published_at)


def named(db: Connection, *, building_only: bool = False) -> dict[str, str]:
    """The encoder of each snapshot that has a row."""
    rows = select(snapshots.c.id, snapshots.c.encoder)
    return dict(db.execute(rows.where(snapshots.c.state == "building") if building_only else rows).all())


def part_key(snapshot: str, part: str, checksum: str) -> str:
    # With the checksum in the key, a task that runs twice can never overwrite a part that is in use.
    return f"snapshots/{snapshot}/{part}.{checksum[:12]}.safetensors"


def save_part(objects: ObjectStore, snapshot: str, part: str, data: bytes) -> Mapping[str, str]:
    """Returns the entry for the snapshot's `checksums`."""
    checksum = hashlib.sha256(data).hexdigest()
    objects.put(part_key(snapshot, part, checksum), data)
    return {part: checksum}


def open_part(objects: ObjectStore, snapshot: Snapshot, part: str) -> mmap.mmap:
    if snapshot.format > FORMAT:
        raise LibraryError(f"Snapshot {snapshot.id} was built by a later version of vidann. Upgrade vidann.")
    key = part_key(snapshot.id, part, snapshot.checksums[part])
    with suppress(MissingObject), objects.path(key).open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() == snapshot.checksums[part]:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    objects.drop_copy(key)  # A restored object may have the same ETag as the damaged one.
    raise LibraryError(
        f"{key} in {objects.name} is missing or damaged. Run `vidann rebuild`, or `vidann snapshots rollback`."
    )
