"""Rebuild: learn a snapshot from the whole library, and publish it."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from vidann.pipeline.dispatch import run_one
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.rebuild.draft import indexed_snapshot
from vidann.pipeline.rebuild.due import is_due, too_damaged
from vidann.pipeline.services import Services
from vidann.storage import snapshots, work
from vidann.storage.catalog import library_state
from vidann.storage.snapshots import Snapshot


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
    encoder = settle_encoder(services)
    with services.catalog.read() as db:
        live = snapshots.live(db)
        excuse = _excuse(services, db, live, encoder, only_if_due)
    rebuilt = Rebuilt(excuse) if excuse else _build(services, live, encoder)
    logging.getLogger(__name__).info("%s", rebuilt.message)
    return rebuilt


def _excuse(services: Services, db: Connection, live: Snapshot | None, encoder: str, only_if_due: bool) -> str | None:
    if live and live.encoder != encoder and (lacking := work.untried(db, encoder)):
        return f"{lacking:,} videos have no {encoder} features yet. Run `vidann extract` first."
    if only_if_due and not is_due(db, encoder, services.settings.min_count):
        return f"No rebuild is due, and snapshot {live.id} serves on." if live else _nothing_to_learn(services)
    return None


def _build(services: Services, live: Snapshot | None, encoder: str) -> Rebuilt:
    """The index, then the tag models, then the concept detectors."""
    from vidann.pipeline.concepts.building import build_detectors, retrained_since  # It brings in NumPy.

    with indexed_snapshot(services, encoder) as (snapshot, chunks):
        if not snapshot.shards:
            return _barren(services, snapshot)
        fitted = run_one(services, "Fitting the models", "fit", snapshot=snapshot.id, chunks=chunks)
        with services.catalog.read() as db:
            live = retrained_since(db, live)
        detectors, concepts = build_detectors(services, snapshot)
        if not (fitted["summary"]["vocabulary_size"] or detectors):
            return replace(_barren(services, snapshot), concepts=concepts or None)
        with services.catalog.read() as db:
            damaged = too_damaged(db, snapshot)  # The gate cannot tell, since it lacks the same pictures.
        refusal = f"The features of {damaged:,} videos are damaged. Run `vidann extract`, then rebuild."
        built = replace(
            snapshot,
            checksums=snapshot.checksums | fitted["checksums"] | detectors,
            summary=fitted["summary"] | {"concepts": concepts, "damaged": damaged},
            refusal=refusal if damaged else fitted["refusal"],
        )
        return _publish(services, built, live)


def _publish(services: Services, built: Snapshot, live: Snapshot | None) -> Rebuilt:
    """It is kept in any case, so that it can be published by hand."""
    if not built.refusal:
        services.searchers.preload(built)
    with services.catalog.write() as db:
        learnt = {"checksums": built.checksums, "summary": built.summary, "refusal": built.refusal}
        built = snapshots.amend(db, built, state="built", **learnt)
        published = not built.refusal and snapshots.publish_if_unchanged(db, built, live.id if live else None)
        held = library_state(db).held
    if published:
        return Rebuilt(f"Published {_describe(built)}.", built.id, published=True, concepts=built.summary["concepts"])
    why = built.refusal or (
        "A rollback holds publishing." if held else "The live snapshot or the encoder changed meanwhile."
    )
    message = f"Built, but did not publish, {_describe(built)}. {why} `vidann snapshots publish` overrides this."
    return Rebuilt(message, built.id, refused=bool(built.refusal))


def _barren(services: Services, snapshot: Snapshot) -> Rebuilt:
    with services.catalog.write() as db:
        snapshots.note_barren(db, snapshot, services.settings.min_count)
    return Rebuilt(_nothing_to_learn(services))


def _describe(built: Snapshot) -> str:
    source = f"from {built.videos:,} videos" if built.videos else "known by their names alone, as no video has tags yet"
    text = f"snapshot {built.id}: {built.summary['vocabulary_size']:,} tags {source}"
    if concepts := built.summary["concepts"]:
        trained = sum(not tally["problem"] for tally in concepts.values())
        text += f", and detectors for {trained:,} of {len(concepts):,} concepts"
    return text


def switch_snapshot(services: Services, name: str | None, *, back: bool) -> Snapshot:
    """Roll back to a snapshot, or publish one by hand."""
    from vidann.storage.indexes import open_detectors, open_tagger  # It brings in NumPy.

    switch = snapshots.roll_back if back else snapshots.publish_by_hand
    with services.catalog.read() as db:
        target = (snapshots.rollback_target if back else snapshots.publish_target)(db, name)
    # Damage must show now, and not once it is live.
    open_tagger(services.objects, target)
    open_detectors(services.objects, target)
    services.searchers.open(target)
    services.searchers.preload(target)
    with services.catalog.write() as db:
        return switch(db, target.id)


def _nothing_to_learn(services: Services) -> str:
    return (
        f"There is nothing to learn from yet: no tag is on {services.settings.min_count} or more independent videos "
        "(those of one `group` count once). "
        'Add tagged videos, with a manifest or with a sidecar such as NAME.json: {"tags": ["surfing", "beach"]}.'
    )
