"""The task that trains the detectors of one run, as a part of a snapshot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vidann.concepts.interface import LACKS, SHOWS, Detectors, Example, Footage, Training
from vidann.concepts.runs import RUNS
from vidann.concepts.thinning import thinned
from vidann.core.arrays import nest, pack_json
from vidann.core.errors import LibraryError
from vidann.features.encoders import tag_vectors
from vidann.pipeline.concepts.choosing import Choice, choose
from vidann.pipeline.concepts.footage import read_footage
from vidann.pipeline.copies.grouping import groups_of_copies
from vidann.pipeline.extract.keyframes import keyframes_identity
from vidann.pipeline.extract.shared_models import ready_encoder
from vidann.pipeline.services import Services
from vidann.storage import codec, concepts, snapshots, work
from vidann.storage.concepts import Defined
from vidann.storage.indexes import detectors_part

MIN_VIDEOS = 3
"""That show a concept, and that lack it: one for each fold of the search for its parameters."""
MOST_KEYFRAMES = 120_000
"""About a gigabyte, which the examples share evenly."""


def train_detectors(services: Services, snapshot: str, run: str, keys: Sequence[str]) -> dict[str, Any]:
    with services.catalog.read() as db:
        encoder = snapshots.get(db, snapshot).encoder
        wanted = [each for each in concepts.defined(db) if each.key in keys]
    if not wanted:  # They were removed meanwhile.
        return {"checksums": {}, "concepts": {}}
    keyframes = keyframes_for(services, run)
    choice = choose(services, encoder, wanted, weak=RUNS[run].weak).regrouped(groups_of_copies(services))
    training = gather(services, encoder, keyframes, wanted, choice, weak=RUNS[run].weak)
    tallies = tally(training, run)
    with services.catalog.read() as db:
        waiting = work.untried(db, encoder) + (work.untried(db, keyframes) if keyframes else 0)
    for counts in tallies.values():
        if counts["problem"] and waiting:
            counts["problem"] += f" Or first run `vidann extract`, for which {waiting:,} videos wait."
    checksums = {}
    if trained := train_those_with_enough(training, run):
        names, detectors = trained
        arrays = {"contents": pack_json({"concepts": names, "keyframes": keyframes})}
        data = codec.encode(arrays | nest("detectors", detectors.to_arrays()))
        checksums = dict(snapshots.save_part(services.objects, snapshot, detectors_part(run), data))
    return {"checksums": checksums, "concepts": tallies}


def keyframes_for(services: Services, run: str) -> str | None:
    if not RUNS[run].needs_keyframes:
        return None
    with services.catalog.read() as db:
        identity = keyframes_identity(db)
    if not identity:
        raise LibraryError(f"The run {run} needs keyframes, and there are none. Run `vidann concepts train`.")
    return identity


def gather(
    services: Services,
    encoder: str,
    keyframes: str | None,
    wanted: Sequence[Defined],
    choice: Choice,
    *,
    weak: bool,
) -> Training:
    by_key = {each.video.key: each for each in choice.videos}

    def example(footage: Footage) -> Example:
        chosen = by_key[footage.key]
        return Example(replace(footage, group=chosen.video.group), chosen.labels(footage.shots, wanted))

    examples = [
        thinned(example(footage), MOST_KEYFRAMES // len(by_key))
        for footage in read_footage(services, encoder, keyframes, sorted(by_key))
        if (footage.keyframes if keyframes else footage.rows)
    ]
    examples.sort(key=lambda example: by_key[example.footage.key].video.id)
    embed = None if keyframes else tag_vectors(ready_encoder(services, encoder), services.settings.model_places())
    vectors = embed([each.concept.prompt for each in wanted]) if embed else None
    return Training([each.concept.name for each in wanted], examples, weak, vectors, choice.shares)


def tally(training: Training, run: str) -> dict[str, dict[str, Any]]:
    """For each concept, what it has to learn from, and why that is too little, if it is."""
    shots, showing, lacking = np.zeros((3, len(training.concepts)), int)
    for example in training.examples:
        shows = example.labels == SHOWS
        shots += shows.sum(axis=0)
        showing += shows.any(axis=0)
        lacking += (example.labels == LACKS).any(axis=0)
    counts = zip(training.concepts, showing.tolist(), lacking.tolist(), shots.tolist(), strict=True)
    return {
        name: {"run": run, "videos": videos, "shots": length, "problem": _problem(videos, others, training.weak)}
        for name, videos, others, length in counts
    }


def train_those_with_enough(training: Training, run: str) -> tuple[list[str], Detectors] | None:
    enough = np.array([not counts["problem"] for counts in tally(training, run).values()])
    if not enough.any():
        return None
    names = [name for name, kept in zip(training.concepts, enough, strict=True) if kept]
    examples = [replace(example, labels=example.labels[:, enough]) for example in training.examples]
    vectors, shares = (None if own is None else own[enough] for own in (training.name_vectors, training.library_shares))
    return names, RUNS[run].train(Training(names, examples, training.weak, vectors, shares))


def _problem(showing: int, lacking: int, weak: bool) -> str | None:
    if min(showing, lacking) >= MIN_VIDEOS:
        return None
    needed = f"{showing if showing < MIN_VIDEOS else lacking} of the {MIN_VIDEOS} videos that are needed"
    if not weak:
        return f"{needed} have a shot judged to {'show' if showing < MIN_VIDEOS else 'lack'} it. Add labels."
    if showing < MIN_VIDEOS:
        return f"its query matches {needed}. Widen it, with the help of `vidann concepts preview`."
    return f"its query leaves {needed} as counter-examples. Narrow it, or add other videos."
