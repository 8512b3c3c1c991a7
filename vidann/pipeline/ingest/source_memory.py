"""What came of the last reading of a manifest or a local folder. While nothing has changed, it stands for the next."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

from vidann import __version__
from vidann.pipeline.ingest.report import Ingested, Keys
from vidann.pipeline.services import Services
from vidann.sources import Files, SourceOptions, SourceReport, locations
from vidann.sources.manifests import manifest_format
from vidann.sources.watching import WatchedFiles, digest_of_bytes, look_the_same
from vidann.storage import identities, listings, videos
from vidann.storage.catalog import library_state, pages


class Recollection:
    """It holds while the manifest's bytes, the options, each file that was looked at and each video that was met do.

    Any removal forgets all recollections, since their messages may quote the video.
    """

    def __init__(self, services: Services, source: str, options: SourceOptions) -> None:
        self._services, self._source, self._options = services, source, options
        self._files = WatchedFiles(services.files, source)
        self._mark = self._take_mark()
        self._token, self._counter = "", 0

    def recall(self) -> tuple[Ingested, int] | None:
        """The report that a reading would give, but for vanished videos, and how many uploads it would list."""
        with self._services.catalog.read() as db:
            found = listings.recollection(db, self._source)
            if not found or found["mark"] != self._mark:
                return None
            keys = Keys(found["keys"])
            if any(key in keys for key in videos.relocated_since(db, found["counter"])):
                return None
            if any(identities.find(db, "id", page) for page in pages(found["kept_out"])):
                return None
        if not look_the_same(self._services.files, found["looks"]):
            return None
        return Ingested(**found["counts"], reading=_from_json(found["reading"]), keys=keys), found["listed"]

    def begin(self) -> Files:
        """Returns the files for the reading to use."""
        if self._mark:
            with self._services.catalog.write() as db:
                self._token, self._counter = listings.begin_recollection(db, self._source), library_state(db).counter
        return self._files if self._mark else self._services.files

    def keep(self, report: Ingested, listed: int, kept_out: Collection[str], hidden: Collection[str]) -> None:
        """`kept_out` are the ids of the uploads that were left out as removed, and `hidden` are to be kept private."""
        if not self._token or self._files.failed or report.reading.incomplete or self._take_mark() != self._mark:
            return
        counts = {"removed": report.removed, "removed_examples": report.removed_examples}
        found = {
            "mark": self._mark,
            "counter": self._counter,
            "keys": report.keys.runs,
            "kept_out": list(kept_out),
            "looks": self._files.looks(),
            "counts": counts | {"unchanged": sum(report.outcomes().values())},
            "reading": _to_json(report.reading) | {"private_ids": list(hidden)},
            "listed": listed,
        }
        with self._services.catalog.write() as db:
            listings.keep_recollection(db, self._token, found)

    def _take_mark(self) -> list[str] | None:
        """None for a source of another kind."""
        options = self._options
        root = options.root and locations.source_address(options.root)
        mark = [__version__, options.reading, repr((options.include, options.exclude, root))]
        if manifest_format(self._source):
            digest = digest_of_bytes(self._services.files, self._source)
            return [*mark, digest] if digest else None
        return mark if locations.is_local_folder(self._source) else None


def _to_json(reading: SourceReport) -> dict[str, Any]:
    values = {field.name: getattr(reading, field.name) for field in fields(reading)}
    return {name: list(value) if isinstance(value, set) else value for name, value in values.items()}


def _from_json(stored: dict[str, Any]) -> SourceReport:
    kinds = {name: type(getattr(SourceReport(), name)) for name in stored}
    return SourceReport(**{name: kinds[name](value) for name, value in stored.items()})
