"""Stores what the user's files define: concepts, and judged shots."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from sqlalchemy import Connection

from vidann.concepts.definitions import Concept, concept_key
from vidann.concepts.judgements import Judged, Judgement
from vidann.concepts.runs import DEFAULT_RUN, JUDGED_RUN, RUNS
from vidann.core.errors import InputError, UsageError
from vidann.pipeline.ingest.identity import listed_videos
from vidann.pipeline.services import Services
from vidann.sources import SourceReport
from vidann.storage import concepts
from vidann.storage.concepts import Defined


class _Row(Protocol):
    @property
    def origin(self) -> str: ...
    @property
    def video(self) -> str: ...


Row = TypeVar("Row", bound=_Row)


def define(
    services: Services,
    given: Sequence[Concept] | None,
    run: str | None,
    judged: Sequence[Judgement],
    report: SourceReport,
) -> None:
    with services.catalog.write() as db:
        stored = concepts.defined(db)
        wanted = settle(stored, given, run, judged)
        if not run:
            keys = {concept_key(row.concept) for row in judged}
            wanted = [replace(e, run=JUDGED_RUN) if e.key in keys and RUNS[e.run].weak else e for e in wanted]
        concepts.define(db, wanted)
        concepts.save_labels(db, by_video_and_concept(db, judged, {each.key for each in (*stored, *wanted)}, report))


def settle(
    stored: Sequence[Defined], given: Sequence[Concept] | None, run: str | None, judged: Sequence[Judgement] = ()
) -> list[Defined]:
    """The concepts that a command is about: those given, else those that are judged, else all. Each keeps its run."""
    if run and run.lower() not in RUNS:
        raise UsageError(f"There is no run {run!r}. Choose from: {', '.join(RUNS)}.")
    known = {each.key: each for each in stored}
    if given is None and judged:
        names = {concept_key(row.concept): row.concept for row in reversed(judged)}
        given = [known[key].concept if key in known else _by_name(name) for key, name in sorted(names.items())]
    wanted = stored if given is None else [Defined(concept, DEFAULT_RUN) for concept in given]
    if not wanted:
        raise InputError("There are no concepts. Name a file of them, such as examples/trecvid-2008.csv.")
    return [replace(each, run=run.lower() if run else known.get(each.key, each).run) for each in wanted]


def by_video_and_concept(
    db: Connection, judged: Sequence[Judgement], defined: Collection[str], report: SourceReport
) -> dict[tuple[int, str], Judged]:
    labels, strangers = defaultdict(list), set()
    for video, row in with_keys(db, judged, report):
        if (key := concept_key(row.concept)) in defined:
            labels[video, key].append((row.start, row.end, row.relevance))
        elif key not in strangers:
            strangers.add(key)
            report.problem(f"{row.origin}: no concept is called {row.concept!r}, so its rows were left out. Define it.")
    return dict(labels)


def with_keys(db: Connection, rows: Sequence[Row], report: SourceReport) -> Iterable[tuple[int, Row]]:
    """Each row with its video's key. A video that the library lacks is reported once."""
    found = listed_videos(db, (row.video for row in rows))
    keys: dict[str, int | None] = {written: key for written, (key, _) in found.items()}
    for row in rows:
        if row.video not in keys:
            report.problem(f"{row.origin}: the library has no video {row.video!r}. Ingest it, or correct its id.")
        if key := keys.setdefault(row.video, None):
            yield key, row


def _by_name(name: str) -> Concept:
    words = concept_key(name).replace('"', " ")
    return Concept(name, f'"{words}"')
