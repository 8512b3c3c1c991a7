"""Collection: compact the packs, drop old snapshots, and delete what nothing names."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from vidann.pipeline.copies.step import purge
from vidann.pipeline.services import Services
from vidann.storage import codebooks, features, journal, originals, ownership, packs, prints, snapshots, uploads
from vidann.storage.catalog import PAGE, Record, pages
from vidann.storage.encoders import drop_unused_work, encoders_in_use
from vidann.storage.leases import discard_stray_locks, expire_leases
from vidann.storage.objects import COLLECTED_AREAS

PACK_BYTES = 32 << 20
"""Large enough that a rebuild reads few objects, and small enough to rewrite for one removal."""
MIN_SMALL_PACKS = 16
"""Fewer small packs than this are not worth merging."""


@dataclass(frozen=True, slots=True)
class Collected:
    expired_leases: int
    dropped_snapshots: int
    compacted_packs: int
    deleted_objects: int


def collect(services: Services) -> Collected:
    settings = services.settings
    ownership.require(services.catalog, services.objects)
    expired = expire_leases(services.catalog)
    discard_stray_locks(services.catalog, time.time() - settings.grace_seconds)
    with services.catalog.write() as db:
        dropped = snapshots.drop_surplus(db, settings.keep_snapshots, settings.grace_seconds)
        kept = {*encoders_in_use(db), *snapshots.named(db).values(), *codebooks.forget_replaced(db)}
        features.forget_other_encoders(db, kept)
        uploads.forget_removed(db)
    for snapshot in dropped:
        discard_scratch(services, snapshot)
    purge(services)
    collected = Collected(expired, len(dropped), _compact(services), _sweep(services))
    services.catalog.scrub()
    logging.getLogger(__name__).info(
        "Collected: %s.", ", ".join(f"{n:,} {what.replace('_', ' ')}" for what, n in asdict(collected).items())
    )
    return collected


def discard_scratch(services: Services, snapshot: str) -> None:
    _delete_under(services, f"scratch/{snapshot}/")


def discard_snapshot(services: Services, snapshot: str) -> None:
    """Delete a snapshot if it was never finished, and so has no reader."""
    with services.catalog.write() as db:
        unfinished = snapshots.forget_unfinished(db, snapshot)
    if unfinished:
        _delete_under(services, f"snapshots/{snapshot}/")


def _delete_under(services: Services, prefix: str) -> None:
    services.objects.delete([stored.key for stored in services.objects.list(prefix)])


def _compact(services: Services) -> int:
    """Rewrite each pack that holds bytes of a removed or replaced video, and merge the small ones."""
    with services.catalog.read() as db:
        in_use = [pack for pack in features.pack_use(db) if pack.used]
    small = {pack.key for pack in in_use if pack.size < PACK_BYTES // 4}
    merge = len(small) >= MIN_SMALL_PACKS
    due = {pack.key: pack for pack in in_use if pack.used < pack.size or (merge and pack.key in small)}
    with services.catalog.read() as db:
        chosen = [due[key] for key in features.in_order(db, due)]
    done = 0
    for keys in _fill(chosen):
        services.progress("Compacting", done, len(chosen))
        _merge(services, keys)
        done += len(keys)
    # A pack that rows no longer name is never named again, and a reader that misses it asks the catalog anew.
    with services.catalog.write() as db:
        empty = features.forget_empty_packs(db)
        drop_unused_work(db)  # Damage may have queued an earlier encoder's features, which nothing extracts.
    services.objects.delete(empty)
    return len(chosen)


def _fill(chosen: Sequence[Record]) -> Iterator[list[str]]:
    keys, size = [], 0
    for pack in chosen:
        keys.append(pack.key)
        size += pack.used
        if size >= PACK_BYTES or len(keys) == PAGE:
            yield keys
            keys, size = [], 0
    if keys:
        yield keys


def _merge(services: Services, keys: list[str]) -> None:
    with services.catalog.read() as db:
        rows = features.in_packs(db, keys)
    whole = packs.read_whole(services.objects, rows)
    # A damaged pack stays until its videos have new features.
    damaged = packs.still_in_place(services.catalog, set(rows) - whole.keys())
    packs.extract_again(services.catalog, services.objects, damaged)
    if whole:
        pack = packs.write_pack(services.objects, list(whole.values()))
        with services.catalog.write() as db:
            packs.register(db, pack)
            features.move(db, list(whole), pack)


def _sweep(services: Services) -> int:
    """Delete the objects that no row names, sparing those so young that their row may be yet to come."""
    catalog, objects = services.catalog, services.objects
    cutoff = time.time() - services.settings.grace_seconds
    deleted = 0
    for area in COLLECTED_AREAS:
        for page in pages(stored.key for stored in objects.list(f"{area}/") if stored.written_at < cutoff):
            with catalog.read() as db:
                spared = features.known_packs(db, page) | set(snapshots.named(db, building_only=area == "scratch"))
                spared |= {run.name for run in prints.runs(db)}
            garbage = [key for key in page if key not in spared and key.split("/")[1] not in spared]
            objects.delete(garbage)
            deleted += len(garbage)
    for page in pages(stored.key for stored in objects.list(f"{originals.AREA}/")):
        with catalog.read() as db:
            garbage = originals.unused(db, page)
        if journal.unknown(catalog, originals.leases_of(garbage)):  # Such a file may be its video's only copy.
            raise journal.older_than(catalog, objects)
        objects.delete(garbage)
        deleted += len(garbage)
    return deleted
