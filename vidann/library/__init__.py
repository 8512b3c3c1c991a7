"""The Python API."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from vidann.core.errors import InputError, LibraryError, UsageError
from vidann.library.uploading import Uploading
from vidann.pipeline import rules
from vidann.pipeline.annotate import annotate
from vidann.pipeline.collect import Collected, collect
from vidann.pipeline.copies import find_copies
from vidann.pipeline.doctor import Check, checked, doctor
from vidann.pipeline.extract import Extracted, extract
from vidann.pipeline.ingest import Ingested, ingest
from vidann.pipeline.pending import Pending, pending
from vidann.pipeline.rebuild import Rebuilt, rebuild, switch_snapshot
from vidann.pipeline.receiving import missing
from vidann.pipeline.restore import Restored, restore
from vidann.pipeline.review import Reviewed, review
from vidann.pipeline.scheduled import ingest_scheduled
from vidann.pipeline.services import Progress, Services, no_progress
from vidann.seams import library_exists, open_services
from vidann.settings import EMBEDDED, Settings
from vidann.sources import SourceOptions, SourceReport, lists, locations
from vidann.storage import backups, changes, journal, reports, snapshots, videos, work
from vidann.storage.catalog import pages
from vidann.storage.snapshots import Snapshot
from vidann.storage.status import Status, VideoState, read_status, read_videos
from vidann.storage.suggestions import Suggestions

if TYPE_CHECKING:
    from vidann.duplicates import Duplicate
    from vidann.evaluation.results import Evaluation
    from vidann.export.folder import Written
    from vidann.export.videos import Filters
    from vidann.library.browsing import Browsing
    from vidann.library.concepts import Concepts
    from vidann.pipeline.vocabulary import Tag
    from vidann.search import Found

Source = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Run:
    ingested: Ingested
    extracted: Extracted
    rebuilt: Rebuilt
    annotated: int | None


@dataclass(frozen=True, slots=True)
class Retried:
    queued: int = 0
    readmitted: list[str] = field(default_factory=list)
    """Removed videos that the next ingest will take in again."""
    unknown: list[str] = field(default_factory=list)


class Library(Uploading):
    """Videos, what has been learnt from their tags, and the tags suggested for them.

    Keyword arguments override the `VIDANN_*` variables. Close the library, or use it in `with`, to end its processes.
    """

    def __init__(self, home: Source | None = None, *, progress: Progress = no_progress, **settings: Any) -> None:
        self.settings = Settings.load(home=home, **settings)
        self._progress = progress

    @cached_property
    def services(self) -> Services:
        """Opened on first use, which creates the library."""
        return open_services(self.settings, self._progress)

    def close(self) -> None:
        if services := self.__dict__.pop("services", None):
            services.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, *sources: Source, options: SourceOptions | None = None, limit: int | None = None) -> Run:
        """Ingest, extract, rebuild when due, annotate, and find copies."""
        ingested = self.ingest(*sources, options=options, limit=limit)
        run = Run(ingested, self.extract(keyframes=False), self.rebuild(only_if_due=True), self.annotate())
        run.extracted.add(self.finish_keyframes())
        self.find_copies()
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
        return ingest(self.services, names, options or SourceOptions(), limit=limit, dry_run=dry_run, backfill=backfill)

    def ingest_scheduled(self) -> Ingested:
        """Catalog the changed rows of the `uploads` table, and those of the `sources` setting that are due."""
        return ingest_scheduled(self.services)

    def pending(self) -> Pending:
        """Which steps have work, cheaply enough for a scheduler to ask every few seconds."""
        return pending(self.services)

    def pause_backfill(self, paused: bool = True) -> None:
        with self._existing().catalog.write() as db:
            work.pause_backfill(db, paused)

    def extract(self, *, keyframes: bool = True) -> Extracted:
        """Vectors, and then the keyframes that concept detectors need, if any."""
        return extract(self.services, keyframes=keyframes)

    def finish_keyframes(self) -> Extracted:
        """Extract the keyframes that were left out so that no tag waited for them, and store their concept hits."""
        extracted = extract(self.services, vectors=False)
        if extracted.keyframes:
            self.annotate(refresh=0)
        return extracted

    def rebuild(self, *, only_if_due: bool = False) -> Rebuilt:
        return rebuild(self.services, only_if_due=only_if_due)

    def annotate(self, *, refresh: int | None = None) -> int | None:
        """The number of videos annotated, or None without a snapshot. At most `refresh` stale ones are redone."""
        return annotate(self.services, refresh=refresh)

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

    def show(self, video_id: str) -> VideoState:
        with self._existing().catalog.read() as db:
            for state in read_videos(db, list(videos.identities(db, "id", [locations.as_id(video_id)]))):
                return state
            raise missing(db, locations.as_id(video_id))

    def results(self, ingested: Ingested) -> Iterator[VideoState]:
        """The videos that an ingest met, with their stored suggestions."""
        for page in pages(ingested.keys):
            with self.services.catalog.read() as db:
                states = read_videos(db, page)
            yield from states

    def changes(self, cursor: int = 0, limit: int = 1000) -> list[changes.Change]:
        """The videos whose suggestions changed, or that were removed, after `cursor`. Go on from the last one's."""
        with self._existing().catalog.read() as db:
            return changes.after(db, cursor, limit)

    def status(self) -> Status:
        if not library_exists(self.settings):
            return Status()
        with self.services.catalog.read() as db:
            return read_status(db)

    def retry(self, *ids: str) -> Retried:
        """Queue set-aside videos again, all by default. Naming a removed video lets it be ingested again."""
        named = [locations.as_id(video_id) for video_id in ids]
        with self._existing().catalog.write() as db:
            found = videos.identities(db, "id", named)
            readmitted = [video_id for video_id in named if videos.readmit(db, video_id)]
            known = {*readmitted, *(video.id for video in found.values())}
            queued = work.retry(db, found if ids else None)
        journal.save(self.services.catalog, self.services.objects)
        return Retried(queued, readmitted, [i for i in named if i not in known])

    def remove(self, *ids: str) -> list[str]:
        """Remove videos at once, and return the ids that were not found. Their bytes go at the next `collect`."""
        named = [locations.as_id(video_id) for video_id in ids]
        with self._existing().catalog.write() as db:
            removed = {video_id for page in pages(named) for video_id in videos.remove(db, page)}
        journal.save(self.services.catalog, self.services.objects)
        return [video_id for video_id in named if video_id not in removed]

    def accept(self, video_id: str, *tags: str) -> Reviewed:
        return self.decide((video_id, tag, "accept") for tag in tags)

    def reject(self, video_id: str, *tags: str) -> Reviewed:
        """These tags are never suggested for the video again."""
        return self.decide((video_id, tag, "reject") for tag in tags)

    def undo(self, video_id: str, *tags: str) -> Reviewed:
        return self.decide((video_id, tag, "undo") for tag in tags)

    def import_decisions(self, file: Source, *, encoding: str = "utf-8") -> Reviewed:
        """Rows that cannot be used are listed in the result's `reading`, and the rest are stored."""
        services, report = self._existing(), SourceReport()
        listed = lists.read_decisions(os.fspath(file), SourceOptions(encoding=encoding), services.files, report)
        return review(services, listed, report)

    def tags(self) -> "list[Tag]":
        """The vocabulary, commonest first."""
        from vidann.pipeline.vocabulary import list_tags

        return list_tags(self._existing())

    def add_tags(self, *tags: str, file: Source | None = None, encoding: str = "utf-8") -> int:
        """Let tags be suggested although no video has them. `file` has one a line. Returns how many were given."""
        listed = (
            lists.read_words(os.fspath(file), SourceOptions(encoding=encoding), self.services.files) if file else []
        )
        rules.add_tags(self.services.catalog, [*tags, *listed])
        return len(tags) + len(listed)

    def block_tags(self, *tags: str, blocked: bool = True) -> None:
        rules.block_tags(self.services.catalog, tags, blocked)

    def merge_tags(self, *tags: str, into: str) -> None:
        rules.merge_tags(self.services.catalog, tags, into)

    def reset_tags(self, *tags: str) -> None:
        """Forget that these tags were added, blocked or merged."""
        rules.reset_tags(self._existing().catalog, tags)

    def import_vocabulary(
        self, file: Source, *, closed: bool = True, encoding: str = "utf-8", separator: str | None = None
    ) -> tuple[int, SourceReport]:
        """Replace any controlled vocabulary by this one. Returns the number of terms, and the rows that failed."""
        options, report = SourceOptions(encoding=encoding, tag_separator=separator), SourceReport()
        terms = lists.read_terms(os.fspath(file), options, self.services.files, report)
        return rules.import_terms(self.services.catalog, terms, report, closed=closed), report

    def open_vocabulary(self) -> None:
        rules.open_vocabulary(self._existing().catalog)

    def concepts(self, *, encoding: str = "utf-8") -> "Concepts":
        """Concept detectors. `encoding` is that of the files given to them."""
        from vidann.library.concepts import Concepts

        return Concepts(self._existing(), SourceOptions(encoding=encoding), SourceReport())

    @property
    def browse(self) -> "Browsing":
        """The review queue, and the other lists that reviewers page through."""
        from vidann.library.browsing import Browsing

        return Browsing(self._existing())

    def search(self, words: str | None = None, **query: Any) -> "Found":
        """By `words`, `image`, `clip`, or `video` with `start` and `end`. Also takes `top`, `tag` and `category`."""
        from vidann.search import search

        return search(self._existing(), words, **query)

    def find_copies(self) -> int:
        """Compare the videos that have not been compared, and return how many."""
        return find_copies(self.services)

    def duplicates(
        self, video_id: str | None = None, *, after: str | None = None, limit: int | None = None, refresh: bool = True
    ) -> "Iterator[Duplicate]":
        """Copies and excerpts. `refresh` first compares the videos that have not been compared."""
        from vidann.duplicates import duplicates

        return duplicates(self._existing(), video_id, after=after, limit=limit, refresh=refresh)

    def export(self, form: str = "jsonl", filters: "Filters | None" = None) -> Iterator[str]:
        """The text of an export, a piece at a time."""
        from vidann.export import formats, videos

        return formats.stream(self._existing(), form, filters or videos.Filters())

    def export_files(self, folder: Source, form: str = "sidecar", filters: "Filters | None" = None) -> "Written":
        from vidann.export import formats, videos
        from vidann.export.folder import write_files

        texts = formats.files(self._existing(), form, filters or videos.Filters())
        return write_files(Path(folder).expanduser(), formats.ENDINGS[form], texts)

    def collect(self) -> Collected:
        return collect(self._existing())

    def begin_backup(self, hours: float = 6) -> str:
        """Keep every object until `end_backup` is given this name. Dump the catalog first, then copy the objects."""
        if not 0 < hours <= backups.MAX_HOURS:
            raise UsageError(f"A backup may stay open for more than 0 and up to {backups.MAX_HOURS} hours.")
        with self._existing().catalog.write() as db:
            return backups.begin(db, hours * 3600)

    def end_backup(self, name: str) -> None:
        with self._existing().catalog.write() as db:
            backups.end(db, name)

    def restore(self, *, repair: bool = False) -> Restored:
        """Make a restored backup fit to run, and repeat the removals made since."""
        self._must_exist()
        with closing(open_services(self.settings, self._progress, restoring=True)) as services:
            return restore(services, repair=repair)

    def snapshots(self) -> list[Snapshot]:
        """The kept snapshots, newest first."""
        with self._existing().catalog.read() as db:
            return snapshots.kept(db)

    def rollback(self, snapshot: str | None = None) -> Snapshot:
        """Withdraw the live snapshot, and hold automatic publishing. `annotate` then redoes its suggestions first."""
        return switch_snapshot(self._existing(), snapshot, back=True)

    def publish(self, snapshot: str | None = None) -> Snapshot:
        """Publish a snapshot, by default the newest that was not withdrawn, and resume automatic publishing."""
        return switch_snapshot(self._existing(), snapshot, back=False)

    def evaluate(self, *, folds: int = 5, max_videos: int = 2000) -> "Evaluation":
        """Its report is kept for the review page."""
        from vidann.evaluation.report import render_report
        from vidann.pipeline.evaluate import evaluate

        if folds < 2:
            raise UsageError("An evaluation needs at least 2 folds.")
        evaluation = evaluate(self._existing(), folds, max_videos)
        page = render_report(evaluation)
        with self.services.catalog.write() as db:
            reports.save(db, page)
        return evaluation

    def doctor(self, *, repair: bool = False) -> Iterator[Check]:
        yield (catalog := checked("catalog", lambda: f"{self.services.catalog.name} is up to date."))
        if catalog.ok:
            yield from doctor(self.services, repair=repair)

    def _existing(self) -> Services:
        self._must_exist()
        return self.services

    def _must_exist(self) -> None:
        if not library_exists(self.settings):
            raise LibraryError(f"There is no library in {self.settings.home}. Start one with `vidann run SOURCE`.")

    def _rehearse(self, sources: Iterable[Source], options: SourceOptions | None, limit: int | None) -> Ingested:
        """A dry run against an empty library that is thrown away, so that even the folder is not made."""
        from tempfile import TemporaryDirectory

        with (
            TemporaryDirectory() as home,
            Library(progress=self._progress, **self.settings.export() | EMBEDDED | {"home": home}) as empty,
        ):
            return empty.ingest(*sources, options=options, limit=limit)
