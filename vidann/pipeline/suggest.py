"""Suggest: tags for the videos in some sources, now, with nothing stored."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice

from vidann.core.errors import InputError, LibraryError
from vidann.core.features import Rows
from vidann.core.neighbours import NOBODY
from vidann.core.uploads import File, Metadata, Upload
from vidann.models.videos import Video
from vidann.pipeline.annotate.asking import as_video, ask, stored_videos
from vidann.pipeline.extract.one_file import extract_file
from vidann.pipeline.ingest.identity import Known
from vidann.pipeline.ingest.listing import hash_files, pages_of, uploads_in
from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.processes.decoder import about
from vidann.processes.quota import usable_processes
from vidann.settings import Settings
from vidann.sources import SourceOptions, SourceReport, container_metadata
from vidann.storage import decisions, snapshots, suggestions
from vidann.storage.decisions import Decided
from vidann.storage.indexes import open_root, open_tagger
from vidann.storage.pieces import rows_from
from vidann.storage.snapshots import Snapshot
from vidann.storage.suggestions import SuggestedTag, Suggestions

PAGE = 64
"""Results appear a page at a time."""


def suggest(
    services: Services,
    sources: Sequence[str],
    options: SourceOptions,
    report: SourceReport,
    limit: int | None,
    asked: Settings,
) -> Iterator[Suggestions]:
    live = _live(services)
    uploads = chain.from_iterable(uploads_in(services, source, options, report) for source in sources)
    done = 0
    for page in pages_of(islice(uploads, limit), PAGE):
        services.progress("Suggesting", done, None)
        read = _read(services, live, page, report)
        yield from _answer(services, live, read, asked)
        done += len(page)


def suggest_one(services: Services, location: str | None, said: Metadata, asked: Settings) -> tuple[SuggestedTag, ...]:
    """For text, a file or both, with no id. No sidecar is read."""
    live, report, file = _live(services), SourceReport(), services.files.stat(location) if location else None
    if location and not file:
        raise InputError(about(location, "it is not there. Check its path."))
    # No video has an empty id.
    upload = Upload("", True, "", "", file, said if said.stated else None)
    read = _read(services, live, [upload], report)
    if report.problems:
        raise InputError(report.problems[0])
    return _answer(services, live, read, asked)[0].tags


def _live(services: Services) -> Snapshot:
    with services.catalog.read() as db:
        live = snapshots.live(db)
    if not live:
        raise LibraryError("The library has learnt nothing yet. `vidann run SOURCE` takes it through every step.")
    return live


def _answer(services: Services, live: Snapshot, read: dict[str, Video], asked: Settings) -> list[Suggestions]:
    found = ask(services, live, list(read.values()), asked)
    with services.catalog.read() as db:
        return list(map(Suggestions, read, suggestions.present(db, found)))


@dataclass(frozen=True, slots=True)
class _Familiar:
    """What the library already has of an upload. Of a copy under another name, that is the pictures alone."""

    key: int = NOBODY
    """The video that must not vote for it."""
    rows: Rows | None = None
    metadata: Metadata | None = None
    decided: Decided = field(default_factory=Decided)


def _read(services: Services, live: Snapshot, page: list[Upload], report: SourceReport) -> dict[str, Video]:
    """Each upload as a video, by id. One that the library has is not decoded again."""
    contents = hash_files(services, [upload.file for upload in page if upload.file], report)
    page = [upload for upload in page if not upload.file or upload.file in contents]
    rules, processes = current_rules(services.catalog), usable_processes(services.settings)

    def read(upload: Upload, familiar: _Familiar) -> Video | None:
        rows, metadata = familiar.rows, upload.metadata or familiar.metadata
        if upload.file and rows is None:
            try:
                found = extract_file(services, live.encoder, upload.file.location, max(1, processes // len(page)))
            except InputError as error:
                report.problem(str(error))
                return None
            rows, metadata = rows_from(found.pieces["rows"]), metadata or container_metadata(found.container_tags or {})
        rows = Rows.none() if rows is None else rows
        return as_video(rules, familiar.key, upload.id, metadata or Metadata(), rows, familiar.decided)

    threads = ThreadPoolExecutor(processes)
    try:
        videos = threads.map(read, page, _recognise(services, live.encoder, page, contents))
        if contents:
            _load_models(services, live)
        return {upload.id: video for upload, video in zip(page, videos, strict=True) if video}
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _recognise(services: Services, encoder: str, page: list[Upload], contents: dict[File, str]) -> Iterator[_Familiar]:
    with services.catalog.read() as db:
        known = Known(db, page, contents.values())
        keys = [known.same(upload, contents[upload.file] if upload.file else None) for upload in page]
        met = [key for key in keys if key is not None]
        decided = decisions.of_videos(db, met)
    stored = stored_videos(services, encoder, met)
    for upload, key in zip(page, keys, strict=True):
        rows, metadata = (stored[key].rows, stored[key].metadata) if upload.file and key in stored else (None, None)
        if key is None:
            yield _Familiar()
        elif key == known.by_name(upload):
            yield _Familiar(key, rows, metadata, decided[key])
        else:
            yield _Familiar(key, rows)


def _load_models(services: Services, live: Snapshot) -> None:
    """The first time, this takes about as long as decoding a clip, so the two are done at once."""
    open_tagger(services.objects, live)
    projection = open_root(services.objects, live).projection
    projection.code(projection.centre[None])  # Numba loads most of itself at its first call.
