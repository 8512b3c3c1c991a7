"""The part of the Python API that takes sources through the steps, and tells what came of them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vidann.core.errors import InputError, UsageError
from vidann.library.base import Base, Source
from vidann.pipeline.annotate.step import annotate
from vidann.pipeline.care.collect import collect
from vidann.pipeline.copies.step import find_copies
from vidann.pipeline.extract.step import Extracted, extract
from vidann.pipeline.ingest.report import Ingested
from vidann.pipeline.ingest.scheduled import ingest_scheduled
from vidann.pipeline.ingest.step import ingest
from vidann.pipeline.pending import Pending, pending
from vidann.pipeline.rebuild.step import Rebuilt, rebuild
from vidann.seams import library_exists
from vidann.settings import EMBEDDED
from vidann.sources import SourceOptions, SourceReport
from vidann.storage import journal, reports, teaching, work
from vidann.storage.catalog import library_state, pages
from vidann.storage.status import VideoState, read_videos
from vidann.storage.suggestions import Suggestions

if TYPE_CHECKING:
    from vidann.evaluation.results import Evaluation


@dataclass(frozen=True, slots=True)
class Run:
    ingested: Ingested
    extracted: Extracted
    rebuilt: Rebuilt
    annotated: int | None


class Watcher:
    """Told of each part of a run as it ends. Override what is of interest."""

    def ingested(self, ingested: Ingested) -> None:
        pass

    def extracted(self, extracted: Extracted) -> None:
        """A second time after annotation, if any keyframes waited."""

    def rebuilt(self, rebuilt: Rebuilt) -> None:
        pass

    def annotated(self, run: Run) -> None:
        """The suggestions are stored."""

    def finding_copies(self, run: Run) -> None:
        """All else is done."""


class Steps(Base):
    def run(
        self,
        *sources: Source,
        options: SourceOptions | None = None,
        limit: int | None = None,
        watcher: Watcher | None = None,
    ) -> Run:
        """Ingest, extract, rebuild when due, annotate, collect, and find copies."""
        watcher = watcher or Watcher()
        watcher.ingested(ingested := self.ingest(*sources, options=options, limit=limit))
        watcher.extracted(extracted := self.extract(keyframes=False))
        watcher.rebuilt(rebuilt := self.rebuild(only_if_due=True))
        watcher.annotated(run := Run(ingested, extracted, rebuilt, self.annotate()))
        if (later := self.finish_keyframes()) != Extracted():
            watcher.extracted(later)
            run.extracted.add(later)
        collect(self.services)
        watcher.finding_copies(run)
        self.find_copies()  # Last, since an archive's take hours.
        return run

    def ingest(
        self,
        *sources: Source,
        options: SourceOptions | None = None,
        limit: int | None = None,
        dry_run: bool = False,
        backfill: bool = False,
    ) -> Ingested:
        """Catalog the new and changed videos among the first `limit` of the sources."""
        if dry_run and not library_exists(self.settings):
            return self._rehearse(sources, options, limit)
        names = [os.fspath(source) for source in sources]
        journal.require_current(self.services.catalog, self.services.objects)
        return ingest(self.services, names, options or SourceOptions(), limit=limit, dry_run=dry_run, backfill=backfill)

    def ingest_scheduled(self) -> Ingested:
        """Catalog the changed rows of the `uploads` table, and those of the `sources` setting that are due."""
        journal.require_current(self.services.catalog, self.services.objects)
        return ingest_scheduled(self.services)

    def pending(self) -> Pending:
        """Which steps have work, cheaply enough for a scheduler to ask every few seconds."""
        return pending(self.services)

    def pause_backfill(self, paused: bool = True) -> None:
        with self._existing().catalog.write() as db:
            work.pause_backfill(db, paused)

    def extract(self, *, keyframes: bool = True) -> Extracted:
        """Vectors, and then the keyframes that concept detectors need, if any."""
        return extract(self._existing(), keyframes=keyframes)

    def finish_keyframes(self) -> Extracted:
        """Extract the keyframes that were left out so that no tag waited for them, and store their concept hits."""
        extracted = extract(self.services, vectors=False)
        if extracted.keyframes:
            self.annotate(refresh=0)
        return extracted

    def rebuild(self, *, only_if_due: bool = False) -> Rebuilt:
        return rebuild(self._existing(), only_if_due=only_if_due)

    def annotate(self, *, refresh: int | None = None) -> int | None:
        """The number of videos annotated, or None without a snapshot. At most `refresh` stale ones are redone."""
        return annotate(self._existing(), refresh=refresh)

    def find_copies(self, limit: int | None = None) -> int:
        """Compare the videos that have not been compared, or the first `limit` of them, and return how many."""
        return find_copies(self.services, limit)

    def suggest(
        self,
        *sources: Source,
        top: int | None = None,
        threshold: float | None = None,
        model: str | None = None,
        options: SourceOptions | None = None,
        limit: int | None = None,
        report: SourceReport | None = None,
    ) -> Iterator[Suggestions]:
        """Suggest now, and store nothing. Inputs that fail go to `report`, or else raise once the rest are done."""
        from vidann.pipeline.suggest import suggest

        asked = self.settings.changed(top=top, threshold=threshold, model=model)
        reading = report or SourceReport()
        names = [os.fspath(source) for source in sources]
        yield from suggest(self._existing(), names, options or SourceOptions(), reading, limit, asked)
        if reading.problems and not report:
            raise InputError("\n".join(reading.problems))

    def results(self, ingested: Ingested) -> Iterator[VideoState]:
        """The videos that an ingest met, with their stored suggestions."""
        for page in pages(ingested.keys):
            with self.services.catalog.read() as db:
                states = read_videos(db, page)
            yield from states

    def evaluate(self, *, folds: int = 5, max_videos: int = 2000) -> "Evaluation":
        """Its report is kept for the review page."""
        from vidann.evaluation.report import render_report
        from vidann.pipeline.evaluate import evaluate

        if folds < 2:
            raise UsageError("An evaluation needs at least 2 folds.")
        with self._existing().catalog.read() as db:
            began = library_state(db).counter
        evaluation = evaluate(self.services, folds, max_videos)
        page = render_report(evaluation)
        with self.services.catalog.write() as db:
            reports.save(db, page)
            if teaching.hidden_since(db, began):
                reports.forget_words(db)
        return evaluation

    def _rehearse(self, sources: Iterable[Source], options: SourceOptions | None, limit: int | None) -> Ingested:
        """A dry run against an empty library that is thrown away, so that even the folder is not made."""
        from tempfile import TemporaryDirectory

        with (
            TemporaryDirectory() as home,
            Steps(progress=self._progress, **self.settings.export() | EMBEDDED | {"home": home}) as empty,
        ):
            return empty.ingest(*sources, options=options, limit=limit)
