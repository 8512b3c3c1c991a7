"""Adds the detectors to a snapshot that is being built."""

from typing import Any

from vidann.concepts.runs import RUNS
from vidann.pipeline.dispatch import run_all
from vidann.pipeline.keyframes import ensure_keyframes, keyframes_identity, release_keyframes
from vidann.pipeline.services import Services
from vidann.storage import hits
from vidann.storage.snapshots import Snapshot


def build_detectors(services: Services, snapshot: Snapshot) -> tuple[dict[str, str], dict[str, Any]]:
    """The parts' checksums, and each concept's tally."""
    each = [{"run": run} for run in prepare_keyframes(services, wait=False)]
    checksums: dict[str, str] = {}
    tallies: dict[str, Any] = {}
    for built in run_all(services, "Training the detectors", "detectors", each, snapshot=snapshot.id) if each else []:
        checksums |= built["checksums"]
        tallies |= built["concepts"]
    return checksums, tallies


def prepare_keyframes(services: Services, *, wait: bool) -> list[str]:
    """Keyframes are extracted only while a run needs them. With `wait`, a backlog is finished. Returns the runs."""
    with services.catalog.write() as db:
        runs = hits.runs_in_use(db)
        needed, present = any(RUNS[run].needs_keyframes for run in runs), keyframes_identity(db)
        if present and not needed:
            release_keyframes(db)
    if needed and (wait or not present):
        ensure_keyframes(services)
    return runs
