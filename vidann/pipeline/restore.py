"""Restore: make a catalog and an object store that came from a backup fit to run."""

from dataclasses import dataclass

from vidann.core.errors import LibraryError
from vidann.pipeline.services import Services
from vidann.storage import backups, changes, features, journal, ownership, snapshots
from vidann.storage.encoders import queue_extractions
from vidann.storage.replay import replay


@dataclass(frozen=True, slots=True)
class Restored:
    removed: int
    made_private: int
    lost_packs: int
    lost_snapshots: int


def restore(services: Services, *, repair: bool = False) -> Restored:
    """All of it or none of it is done, and it can be repeated."""
    catalog, objects = services.catalog, services.objects
    with catalog.read() as db:
        packs, kept = features.pack_use(db), snapshots.kept(db)
    sizes = {stored.key: stored.size for area in ("packs/", "snapshots/") for stored in objects.list(area)}
    lost_packs = [pack.key for pack in packs if pack.used and sizes.get(pack.key) != pack.size]
    lost_snapshots = [
        snapshot.id
        for snapshot in kept
        if any(snapshots.part_key(snapshot.id, *part) not in sizes for part in snapshot.checksums.items())
    ]
    if (lost_packs or lost_snapshots) and not repair:
        raise LibraryError(
            f"{objects.name} lacks {len(lost_packs):,} packs and {len(lost_snapshots):,} snapshots that the catalog "
            f"names, among them {[*lost_packs, *lost_snapshots][0]}. Copy the backup's objects there, or run "
            "`vidann restore --repair` to extract and rebuild them again."
        )
    entries = journal.lost(catalog, objects)
    with catalog.write() as db:
        changes.announce_all(db)
        removed, made_private = replay(db, entries)
        features.forget_packs(db, lost_packs)
        snapshots.forget_lost(db, lost_snapshots)
        queue_extractions(db)
        backups.note_restored(db)
    ownership.take(catalog, objects)
    journal.save(catalog, objects)
    return Restored(removed, made_private, len(lost_packs), len(lost_snapshots))
