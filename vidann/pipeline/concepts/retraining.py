"""Trains the detectors now, without waiting for the nightly rebuild."""

from dataclasses import dataclass
from typing import Any

from vidann.concepts.runs import RUNS
from vidann.core.errors import LibraryError
from vidann.pipeline.concepts.building import COPY_OF, build_detectors, copy_parts, origin
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.extract.keyframes import ensure_keyframes, has_pictures
from vidann.pipeline.rebuild.draft import new_snapshot
from vidann.pipeline.rebuild.step import rebuild
from vidann.pipeline.services import Services
from vidann.storage import concepts, joined_groups, snapshots
from vidann.storage.catalog import library_state
from vidann.storage.indexes import detectors_part
from vidann.storage.snapshots import Snapshot


@dataclass(frozen=True, slots=True)
class ConceptState:
    name: str
    query: str
    category: str
    run: str
    videos: int
    shots: int
    """Those that its detector learnt from, as showing it."""
    problem: str | None
    """Why it has no detector."""
    warning: str | None = None
    """Why the one that it has is out of date."""


def refuse_if_held(services: Services) -> None:
    with services.catalog.read() as db:
        if library_state(db).held:
            raise LibraryError("A rollback holds publishing. Run `vidann snapshots publish`, then train again.")


def retrain(services: Services) -> list[ConceptState]:
    encoder = settle_encoder(services)
    with services.catalog.read() as db:
        needs_keyframes = any(RUNS[each.run].needs_keyframes for each in concepts.defined(db))
    if needs_keyframes and has_pictures(services):
        ensure_keyframes(services)
    with services.catalog.read() as db:
        live = snapshots.live(db)
    if live and live.encoder == encoder:
        while not _replace_detectors(services, live):  # A rebuild was published meanwhile.
            with services.catalog.read() as db:
                earlier, live = live, snapshots.live(db)
            if not live or live.id == earlier.id or live.encoder != encoder:
                raise LibraryError("A rollback or a change of encoder came between. Run `vidann concepts train` again.")
        return list_concepts(services)
    rebuilt = rebuild(services)
    if rebuilt.concepts is None or (rebuilt.snapshot and not rebuilt.published):
        raise LibraryError(f"The concepts are stored, but have no detectors yet. {rebuilt.message}")
    return list_concepts(services, rebuilt.concepts)


def list_concepts(services: Services, tallies: dict[str, Any] | None = None) -> list[ConceptState]:
    with services.catalog.read() as db:
        defined, live = concepts.defined(db), snapshots.live(db)
    tallies = tallies or (live.summary["concepts"] if live else {})
    untrained = {"videos": 0, "shots": 0, "problem": "it has not been trained. Run `vidann concepts train`."}
    return [
        ConceptState(
            concept.name, concept.query, concept.category, **tallies.get(concept.name, untrained | {"run": run})
        )
        for concept, run in ((each.concept, each.run) for each in defined)
    ]


def _replace_detectors(services: Services, live: Snapshot) -> bool:
    """A snapshot is immutable, so this one is a copy of the live one's other parts, with new detectors."""
    with new_snapshot(services, live.encoder) as snapshot:
        checksums, tallies = build_detectors(services, snapshot)
        checksums |= copy_parts(services, live, snapshot, live.checksums.keys() - map(detectors_part, RUNS))
        learnt = {"counter": live.counter, "videos": live.videos, "shards": live.shards}
        with services.catalog.write() as db:
            summary = live.summary | {"concepts": tallies, COPY_OF: origin(live)}
            snapshot = snapshots.amend(db, snapshot, checksums=checksums, summary=summary, **learnt)
            joined_groups.inherit(db, snapshot.id, live.id)
        services.searchers.preload(snapshot)
        with services.catalog.write() as db:
            return snapshots.publish_if_unchanged(db, snapshot, live.id)
