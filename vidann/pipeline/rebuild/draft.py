"""A snapshot while it is being built, up to its index."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from vidann.core.errors import VidannError
from vidann.pipeline.care.collect import discard_scratch, discard_snapshot
from vidann.pipeline.copies.grouping import record_groups
from vidann.pipeline.copies.step import catch_up
from vidann.pipeline.dispatch import run_all, run_one
from vidann.pipeline.services import Services
from vidann.storage import features, ownership, snapshots
from vidann.storage.leases import hold_lease
from vidann.storage.snapshots import Snapshot

SHARD_ROWS = 2_000_000
"""Building a shard of this many rows takes about a gigabyte."""


@contextmanager
def indexed_snapshot(services: Services, encoder: str) -> Iterator[tuple[Snapshot, list[Any]]]:
    """A new snapshot with its index, and the chunks of its teachers."""
    catch_up(services)
    with new_snapshot(services, encoder) as snapshot:
        record_groups(services, snapshot.id)
        chunks = run_one(services, "Listing the tagged videos", "list_teachers", snapshot=snapshot.id)
        with services.catalog.read() as db:
            anything = chunks or features.background(db, encoder)
        yield _build_index(services, snapshot, chunks) if anything else snapshot, chunks


@contextmanager
def new_snapshot(services: Services, encoder: str) -> Iterator[Snapshot]:
    """Unless it is finished, it is then discarded."""
    ownership.require(services.catalog, services.objects)
    with hold_lease(services.catalog, services.settings.lease_seconds) as lease:
        with services.catalog.write() as db:
            snapshot = snapshots.begin(db, lease, encoder)
        try:
            yield snapshot
        finally:
            with suppress(VidannError):  # What an outage leaves behind goes at the next collection.
                discard_scratch(services, snapshot.id)
                discard_snapshot(services, snapshot.id)


def _build_index(services: Services, snapshot: Snapshot, chunks: list[Any]) -> Snapshot:
    """The paper's MapReduce: sample, root tree, bin the vectors, group the bins by shard, build each shard."""
    name, rows = snapshot.id, sum(chunk["rows"] for chunk in chunks)
    shards = max(services.settings.shards, -(-rows // SHARD_ROWS))
    pictured = [{"chunk": chunk} for chunk in chunks if chunk["rows"]]
    samples = run_all(services, "Sampling the vectors", "sample", pictured, snapshot=name, total_rows=rows)
    checksums = run_one(
        services, "Building the root tree", "train_root", snapshot=name, samples=samples, total_rows=rows, shards=shards
    )
    with services.catalog.write() as db:
        snapshots.amend(db, snapshot, checksums=checksums, videos=sum(chunk["videos"] for chunk in chunks))
    bins = defaultdict(list)
    for binned in run_all(services, "Binning the vectors", "bin", pictured, snapshot=name):
        for shard, key in binned:
            bins[shard].append(key)
    each = [{"shard": shard, "bins": bins[shard]} for shard in range(shards)]
    for built in run_all(services, "Building the shards", "build_shard", each, snapshot=name):
        checksums |= built
    with services.catalog.write() as db:
        return snapshots.amend(db, snapshot, checksums=checksums, shards=shards)
