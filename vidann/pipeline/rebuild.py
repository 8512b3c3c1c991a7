"""Rebuild: learn a snapshot from the whole library, and publish it."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import ceil
from typing import Any

from sqlalchemy import Connection

from vidann.core.errors import VidannError
from vidann.pipeline.collect import discard_scratch, discard_snapshot
from vidann.pipeline.copies import catch_up
from vidann.pipeline.copies.grouping import record_groups
from vidann.pipeline.dispatch import run_all, run_one
from vidann.pipeline.encoders import settle_encoder
from vidann.pipeline.services import Services
from vidann.storage import features, ownership, snapshots, videos, work
from vidann.storage.catalog import library_state
from vidann.storage.leases import hold_lease
from vidann.storage.snapshots import Snapshot

SHARD_ROWS = 2_000_000
"""Building a shard of this many rows takes about a gigabyte."""
DUE_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Rebuilt:
    message: str
    snapshot: str | None = None
    """The snapshot that was built, if one was."""
    published: bool = False
    refused: bool = False
    """Whether the gate found it clearly worse than the live snapshot."""
    concepts: dict[str, Any] | None = None
    """What each concept had to learn from, if the rebuild got as far as the detectors."""


def rebuild(services: Services, *, only_if_due: bool = False) -> Rebuilt:
    rebuilt = _rebuild(services, only_if_due)
    logging.getLogger(__name__).info("%s", rebuilt.message)
    return rebuilt


def _rebuild(services: Services, only_if_due: bool) -> Rebuilt:
    encoder = settle_encoder(services)
    with services.catalog.read() as db:
        live = snapshots.live(db)
        if live and live.encoder != encoder and (lacking := work.untried(db, encoder)):
            return Rebuilt(f"{lacking:,} videos have no {encoder} features yet. Run `vidann extract` first.")
        if only_if_due and not is_due(db, encoder, services.settings.min_count):
            return Rebuilt(
                f"No rebuild is due, and snapshot {live.id} serves on." if live else _nothing_to_learn(services)
            )
    from vidann.pipeline.concepts.building import build_detectors, retrained_since  # It brings in NumPy.

    with indexed_snapshot(services, encoder) as (snapshot, chunks):
        fitted = snapshot.shards and run_one(services, "Fitting the models", "fit", snapshot=snapshot.id, chunks=chunks)
        with services.catalog.read() as db:
            live = retrained_since(db, live)
        detectors, concepts = build_detectors(services, snapshot) if fitted else ({}, {})
        if fitted and not fitted["refusal"]:
            services.searchers.preload(snapshot)
        with services.catalog.write() as db:
            if not fitted or not (fitted["summary"]["vocabulary_size"] or detectors):
                snapshots.note_barren(db, snapshot, services.settings.min_count)
                return Rebuilt(_nothing_to_learn(services), concepts=concepts or None)
            fitted["checksums"] |= snapshot.checksums | detectors
            fitted["summary"]["concepts"] = concepts
            snapshot = snapshots.amend(db, snapshot, state="built", **fitted)
            expected = live.id if live else None
            published = not snapshot.refusal and snapshots.publish_if_unchanged(db, snapshot, expected)
            held = library_state(db).held
    source = (
        f"from {snapshot.videos:,} videos"
        if snapshot.videos
        else "known by their names alone, as no video has tags yet"
    )
    learnt = f"snapshot {snapshot.id}: {snapshot.summary['vocabulary_size']:,} tags {source}"
    if concepts:
        trained = sum(not tally["problem"] for tally in concepts.values())
        learnt += f", and detectors for {trained:,} of {len(concepts):,} concepts"
    if published:
        return Rebuilt(f"Published {learnt}.", snapshot.id, published=True, concepts=concepts)
    why = "A rollback holds publishing." if held else "The live snapshot or the encoder changed meanwhile."
    message = (
        f"Built, but did not publish, {learnt}. {snapshot.refusal or why} `vidann snapshots publish` overrides this."
    )
    return Rebuilt(message, snapshot.id, refused=bool(snapshot.refusal))


def switch_snapshot(services: Services, name: str | None, *, back: bool) -> Snapshot:
    """Roll back to a snapshot, or publish one by hand."""
    switch = snapshots.roll_back if back else snapshots.publish_by_hand
    with services.catalog.read() as db:
        target = (snapshots.rollback_target if back else snapshots.publish_target)(db, name)
    services.searchers.preload(target)
    with services.catalog.write() as db:
        return switch(db, target.id)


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


def is_due(db: Connection, encoder: str, min_count: int, share: float = DUE_SHARE) -> bool:
    state = library_state(db)
    barren = state.barren_at is not None and state.barren_min_count == min_count
    if barren and not videos.revised_since(db, state.barren_at, encoder, 1):
        return False
    # A snapshot that was held or refused is not built again until as much has changed.
    newest = next(iter(snapshots.kept(db)), None)
    latest = newest if newest and (state.held or newest.refusal) else snapshots.live(db)
    if not latest or latest.encoder != encoder or state.ruled_at > latest.counter:
        return True
    enough = max(1, ceil(share * latest.videos))
    return videos.revised_since(db, latest.counter, encoder, enough) >= enough or _pictures_have_doubled(db, latest)


def _pictures_have_doubled(db: Connection, snapshot: Snapshot) -> bool:
    """Zero-shot scores are relative to a sample of the library's pictures, tagged or not, until that sample is full."""
    sampled = snapshot.summary["background"]
    if sampled is None or 2 * sampled > features.BACKGROUND_VIDEOS:
        return False
    return len(features.background(db, snapshot.encoder)) >= max(1, 2 * sampled)


def _nothing_to_learn(services: Services) -> str:
    return (
        f"There is nothing to learn from yet: no tag is on {services.settings.min_count} or more independent videos "
        "(those of one `group` count once). "
        'Add tagged videos, with a manifest or with a sidecar such as NAME.json: {"tags": ["surfing", "beach"]}.'
    )
