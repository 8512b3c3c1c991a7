"""Adds the detectors to a snapshot that is being built. Whatever goes wrong with them, its tags are not held up."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection

from vidann.concepts.runs import RUNS
from vidann.core.errors import Outage, VidannError
from vidann.pipeline.dispatch import run_one
from vidann.pipeline.extract.keyframes import has_pictures, keyframes_identity, release_keyframes, request_keyframes
from vidann.pipeline.services import Services
from vidann.storage import concepts, snapshots
from vidann.storage.concepts import Defined
from vidann.storage.indexes import detectors_part
from vidann.storage.snapshots import Snapshot

log = logging.getLogger(__name__)

COPY_OF = "copy_of"
"""In the summary of a snapshot that only has new detectors: the rebuild that its other parts come from."""


def build_detectors(services: Services, snapshot: Snapshot) -> tuple[dict[str, str], dict[str, Any]]:
    """The parts' checksums, and each concept's tally."""
    # Read once, so that a concept whose run changes meanwhile cannot get two detectors.
    with services.catalog.write() as db:
        defined, present = concepts.defined(db), keyframes_identity(db)
        if present and not any(RUNS[each.run].needs_keyframes for each in defined):
            release_keyframes(db)
    checksums: dict[str, str] = {}
    tallies: dict[str, Any] = {}
    for run in sorted({each.run for each in defined}):
        try:
            if RUNS[run].needs_keyframes and not present and has_pictures(services):
                present = request_keyframes(services)
            keys = [each.key for each in defined if each.run == run]
            built = run_one(services, "Training the detectors", "detectors", snapshot=snapshot.id, run=run, keys=keys)
        except Outage:
            raise
        except Exception as error:
            log.warning("The run %s was not trained: %s", run, error, exc_info=not isinstance(error, VidannError))
            built = _earlier_detectors(services, snapshot, run, defined, error)
        checksums |= built["checksums"]
        tallies |= built["concepts"]
    return checksums, tallies


def copy_parts(services: Services, source: Snapshot, target: Snapshot, parts: Iterable[str]) -> dict[str, str]:
    checksums: dict[str, str] = {}
    for part in parts:
        with snapshots.open_part(services.objects, source, part) as data:
            checksums |= snapshots.save_part(services.objects, target.id, part, data[:])
    return checksums


def retrained_since(db: Connection, earlier: Snapshot | None) -> Snapshot | None:
    """The live snapshot, if it is `earlier` with other detectors, and otherwise `earlier`."""
    live = snapshots.live(db)
    return live if live and earlier and origin(live) == origin(earlier) else earlier


def origin(snapshot: Snapshot) -> str:
    return str(snapshot.summary.get(COPY_OF, snapshot.id))


def _earlier_detectors(
    services: Services, snapshot: Snapshot, run: str, defined: Sequence[Defined], error: Exception
) -> dict[str, Any]:
    """The live ones serve on where they can, so that one bad night does not take away the library's hits."""
    why = "training failed: " + (str(error).strip() or repr(error)).splitlines()[-1]
    runs, part = {each.concept.name: each.run for each in defined}, detectors_part(run)
    tallies = {name: {"run": run, "videos": 0, "shots": 0, "problem": why} for name in runs if runs[name] == run}
    with services.catalog.read() as db:
        live = snapshots.live(db)
    checksums: dict[str, str] = {}
    if live and live.encoder == snapshot.encoder and part in live.checksums:
        old = {name: own for name, own in live.summary["concepts"].items() if own["run"] == run and not own["problem"]}
        if all(runs.get(name, run) == run for name in old):
            try:
                checksums = copy_parts(services, live, snapshot, [part])
                tallies |= {
                    name: own | {"warning": f"keeps its earlier detector, as {why}"} for name, own in old.items()
                }
            except VidannError as damage:
                log.warning("%s", damage)
    return {"checksums": checksums, "concepts": tallies}
