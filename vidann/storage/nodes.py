"""Shard nodes in the catalog: which are alive, what they hold, and which snapshots they should hold."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, case, delete, insert, select, update

from vidann.storage.catalog import Now
from vidann.storage.schema import library, nodes, snapshots
from vidann.storage.snapshots import Snapshot, live

Holdings = Mapping[str, Sequence[int]]
"""The shards that a node has loaded, by snapshot, and under `damaged_key` those that it found damaged."""


def damaged_key(snapshot: str) -> str:
    return f"{snapshot} damaged"


def heartbeat(db: Connection, name: str, holdings: Holdings, seconds: float) -> None:
    values = {"expires_at": Now() + seconds, "shards": holdings}
    if not db.execute(update(nodes).where(nodes.c.name == name).values(values)).rowcount:
        # Nodes whose names never come back would otherwise leave a row each.
        dead = select(nodes.c.name).where(nodes.c.expires_at <= Now()).with_for_update(skip_locked=True)
        db.execute(delete(nodes).where(nodes.c.name.in_(dead)))
        db.execute(insert(nodes).values(name=name, **values))


def deregister(db: Connection, name: str) -> None:
    db.execute(delete(nodes).where(nodes.c.name == name))


def living_nodes(db: Connection) -> dict[str, Holdings]:
    """What each living node holds, by its name."""
    rows = select(nodes.c.name, nodes.c.shards).where(nodes.c.expires_at > Now()).order_by(nodes.c.name)
    return dict(db.execute(rows).all())


def holders(living: Mapping[str, Holdings], snapshot: Snapshot) -> dict[int, list[str]]:
    """For each of the snapshot's shards, those of the nodes that have loaded it."""
    found: dict[int, list[str]] = {shard: [] for shard in range(snapshot.shards)}
    for name, holdings in living.items():
        for shard in holdings.get(snapshot.id, ()):
            found[shard].append(name)
    return found


def damaged(living: Mapping[str, Holdings], snapshot: Snapshot) -> set[int]:
    """The shards that a node found damaged, and that no other has."""
    found = {shard for holdings in living.values() for shard in holdings.get(damaged_key(snapshot.id), ())}
    return found.difference(*(holdings.get(snapshot.id, ()) for holdings in living.values()))


def shard_coverage(db: Connection) -> float:
    """The share of the live snapshot's shards that a living node holds, or 1.0 if there is no snapshot."""
    snapshot = live(db)
    return sum(map(bool, holders(living_nodes(db), snapshot).values())) / snapshot.shards if snapshot else 1.0


def want(db: Connection, snapshot: str, seconds: float) -> bool:
    """Have the nodes hold a snapshot for at least this long. False if it no longer exists."""
    until = case((snapshots.c.wanted_until > Now() + seconds, snapshots.c.wanted_until), else_=Now() + seconds)
    return db.execute(update(snapshots).where(snapshots.c.id == snapshot).values(wanted_until=until)).rowcount > 0


def wanted_snapshots(db: Connection) -> list[Snapshot]:
    """The live snapshot, and then any other that is being searched or is about to be published."""
    is_live = snapshots.c.id.in_(select(library.c.snapshot).where(library.c.snapshot.is_not(None)))
    rows = select(snapshots).where(is_live | (snapshots.c.wanted_until > Now()))
    return [Snapshot(*row) for row in db.execute(rows.order_by(is_live.desc(), snapshots.c.started_at))]
