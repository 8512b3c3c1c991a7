"""The Python API of concept detectors: `Library.concepts`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from vidann.concepts.definitions import Concept, concept_key
from vidann.concepts.trec import MAX_RUN_SHOTS
from vidann.core.errors import InputError, UsageError
from vidann.pipeline.concepts import defining, evaluating, ranking, retraining, sheets
from vidann.pipeline.concepts.preview import Preview, preview
from vidann.pipeline.services import Services
from vidann.sources import Files, SourceOptions, SourceReport
from vidann.sources.concepts import read_concepts, read_judgements, read_reference_shots
from vidann.storage import concepts

T = TypeVar("T")
File = str | os.PathLike[str]
Definitions = File | Sequence[Concept]


@dataclass(frozen=True)
class Concepts:
    """Rows of a file that cannot be used are listed in `reading`, and the rest go on."""

    _services: Services
    options: SourceOptions
    reading: SourceReport

    def states(self) -> list[retraining.ConceptState]:
        return retraining.list_concepts(self._services)

    def preview(self, definitions: Definitions | None = None) -> list[Preview]:
        """What these match, or else the library's own concepts."""
        return preview(self._services, [each.concept for each in self._wanted(definitions, None)])

    def train(
        self, definitions: Definitions | None = None, *, run: str | None = None, labels: File | None = None
    ) -> list[retraining.ConceptState]:
        """Store these concepts and judged shots, and publish all detectors anew. `annotate` then stores their hits."""
        judged = self._read(read_judgements, labels) if labels else []
        retraining.refuse_if_held(self._services)
        defining.define(self._services, self._given(definitions), run, judged, self.reading)
        return retraining.retrain(self._services)

    def remove(self, *names: str) -> list[str]:
        """With their labels and hits. Returns the names that were not found."""
        with self._services.catalog.write() as db:
            found = concepts.forget(db, [*map(concept_key, names)])
        return [name for name in names if concept_key(name) not in found]

    def rank(
        self, *names: str, top: int = 20, shots: File | None = None, unmatched: bool = False
    ) -> list[ranking.RankedShot]:
        """Each concept's best shots. With `unmatched`, only of videos that its query does not match."""
        if not 1 <= top <= MAX_RUN_SHOTS:
            raise UsageError(f"A ranking holds 1 to {MAX_RUN_SHOTS:,} shots.")
        return list(ranking.rank(self._services, names, top, self._shot_list(shots), unmatched=unmatched))

    def evaluate(
        self,
        definitions: Definitions | None = None,
        *,
        run: str | None = None,
        judgements: File | None = None,
        shots: File | None = None,
        folds: int = 5,
    ) -> list[evaluating.Evaluated]:
        """Train without the test videos' groups, and measure. No concept or detector is stored."""
        if folds < 2:
            raise UsageError("An evaluation needs at least 2 folds.")
        judged = self._read(read_judgements, judgements) if judgements else []
        with self._services.catalog.read() as db:
            wanted = defining.settle(concepts.defined(db), self._given(definitions), run, judged)
            labels = defining.by_video_and_concept(db, judged, {each.key for each in wanted}, self.reading)
        if judgements and not labels:
            raise self._nothing_in(judgements)
        return evaluating.evaluate(self._services, wanted, labels or None, self._shot_list(shots), folds)

    def preview_sheet(self, previews: Sequence[Preview]) -> str:
        """A contact sheet, as HTML."""
        return sheets.preview_sheet(self._services, previews)

    def ranking_sheet(self, ranked: Sequence[ranking.RankedShot]) -> str:
        return sheets.ranking_sheet(self._services, ranked)

    def _wanted(self, definitions: Definitions | None, run: str | None) -> list[concepts.Defined]:
        with self._services.catalog.read() as db:
            return defining.settle(concepts.defined(db), self._given(definitions), run)

    def _given(self, definitions: Definitions | None) -> Sequence[Concept] | None:
        if isinstance(definitions, str | os.PathLike):
            return self._read(read_concepts, definitions)
        if definitions and len({concept_key(each.name) for each in definitions}) < len(definitions):
            raise InputError("Two of the concepts have one name. Rename one.")
        return definitions

    def _shot_list(self, file: File | None) -> ranking.ShotList | None:
        return (
            ranking.ShotList.of(self._services, self._read(read_reference_shots, file), self.reading) if file else None
        )

    def _read(self, reader: Callable[[str, SourceOptions, Files, SourceReport], list[T]], file: File) -> list[T]:
        if rows := reader(os.fspath(file), self.options, self._services.files, self.reading):
            return rows
        raise self._nothing_in(file)

    def _nothing_in(self, file: File) -> InputError:
        return InputError("\n".join([*self.reading.problems, f"{os.fspath(file)} has no usable row."]))
