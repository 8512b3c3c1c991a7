"""Restore: make a catalog and an object store that came from a backup fit to run."""

from dataclasses import dataclass

from vidann.core.errors import LibraryError
from vidann.pipeline.services import Services
from vidann.sources import content_hash
from vidann.storage import backups, changes, features, identities, journal, originals, ownership, snapshots
from vidann.storage.catalog import pages
from vidann.storage.encoders import queue_extractions
from vidann.storage.leases import expire_leases
from vidann.storage.replay import replay


@dataclass(frozen=True, slots=True)
class Restored:
    removed: int
    made_private: int
    lost_packs: int
    lost_snapshots: int
    lost_uploads: int
    """Videos whose uploaded file the store lacks."""
    unclaimed_uploads: int
    """Uploaded files that the catalog does not know, which were moved out of collection's way."""


def restore(services: Services, *, repair: bool = False) -> Restored:
    """It can be repeated, and a restored dump stays shut until all of it is done."""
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
    lost_uploads, unclaimed = _check_uploads(services)
    with catalog.write() as db:
        backups.note_restored(db)
    ownership.take(catalog, objects)
    objects.delete([journal.LATEST])  # Its entry may have been lost with the store.
    journal.save(catalog, objects)
    return Restored(removed, made_private, len(lost_packs), len(lost_snapshots), lost_uploads, unclaimed)


def _check_uploads(services: Services) -> tuple[int, int]:
    """How many are lost, and how many were moved. One that came after the backup may be its video's only copy."""
    catalog = services.catalog
    expire_leases(catalog)
    with catalog.read() as db:
        lost, moved = originals.count(db), 0
    for page in pages(services.objects.list(f"{originals.AREA}/")):
        sizes = {stored.key: stored.size for stored in page if originals.key_at(originals.location(stored.key))}
        with catalog.read() as db:
            named, writing = originals.named(db, sizes), originals.held(db, sizes)
        lost -= len(named)
        moved += sum(_keep_unclaimed(services, key, sizes[key]) for key in sizes.keys() - named - writing)
    return max(lost, 0), moved


def _keep_unclaimed(services: Services, key: str, size: int) -> bool:
    """A removed video's file is deleted."""
    with services.files.open(originals.location(key)) as stream:
        content = content_hash(stream, size)
        with services.catalog.read() as db:
            kept = not identities.removed(db, (), [content])
        if kept:
            stream.seek(0)
            services.objects.put_stream(key.replace(originals.AREA, originals.UNCLAIMED, 1), stream)
    services.objects.delete([key])
    return kept
