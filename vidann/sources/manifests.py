"""Uploads from a manifest's rows."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from vidann.core.errors import InputError, Outage, Unavailable
from vidann.core.uploads import File, Upload
from vidann.sources import locations
from vidann.sources.columns import Columns, find_columns
from vidann.sources.files import Files
from vidann.sources.json_rows import json_rows
from vidann.sources.options import SourceOptions
from vidann.sources.records import Record, read_id, read_metadata, read_path, read_private
from vidann.sources.report import SourceReport
from vidann.sources.rows import Row
from vidann.sources.table_rows import table_rows
from vidann.sources.tags import choose_separator
from vidann.sources.text_files import open_text
from vidann.sources.values import checked_id, quoted

# Rows that are read ahead to choose the tag separator.
SAMPLE_ROWS = 1_000

TABLE = "the uploads table"
"""Stands where another source's address does."""

# Excel names a table with tabs .txt.
_MANIFEST = re.compile(r"\.(jsonl|ndjson|json|csv|tsv|txt)(\.gz)?\Z", re.IGNORECASE)
# What Excel makes of the id 1-2.
_DATE = re.compile(r"[1-3]?\d-(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")
_WINDOWS_DRIVE = re.compile(r"[A-Za-z]:[\\/]")


def manifest_format(name: str) -> str:
    """The format that a name promises, or "" if it is not a manifest's."""
    found = _MANIFEST.search(name)
    return found[1].lower() if found else ""


def file_rows(
    location: str,
    files: Files,
    options: SourceOptions,
    note: Callable[[str], None],
    fields: Mapping[str, str] | None = None,
) -> Iterator[Row]:
    """Of JSON or a table, by the file's name. `fields` are as for `table_rows`."""
    form = manifest_format(location)
    with open_text(location, files, options) as text:
        yield from json_rows(text, lines=form != "json") if "json" in form else table_rows(text, options, note, fields)


class MissingFile(InputError):
    """A row names a file that is not there, or not yet."""


class ManifestReader:
    _if_missing = "Correct the path, or give --root if paths start somewhere else."

    def __init__(self, source: str, options: SourceOptions, report: SourceReport, files: Files) -> None:
        self._source, self._options, self._report, self._files = source, options, report, files
        self._name = locations.shown(source)
        self._root = locations.source_address(options.root) if options.root else locations.split(source)[0]
        self._is_table = manifest_format(source) in {"csv", "tsv", "txt"}
        self._separator = options.tag_separator
        # Rows of JSON may each have other keys, but few sets of them.
        self._columns = lru_cache(maxsize=256)(self._find_columns)

    def uploads(self) -> Iterator[Upload]:
        try:
            if self._options.columns:
                self._check_named_columns()
            self._separator = self._separator or self._choose_separator()
            for row in file_rows(self._source, self._files, self._options, self._note):
                origin = f"{self._name}, line {row.line}"
                try:
                    if upload := self.upload(row, origin):
                        yield upload
                except InputError as error:
                    self._report.problem(f"{origin}: {error}")
                except Outage:
                    raise
                except Unavailable as error:
                    self._stop(f"{origin}: {error}")
        except InputError as error:
            self._stop(f"{self._name}: {error}")
        else:
            if self._name not in self._report.columns:
                self._note("no row could be read from it.")
            elif "tags" not in self._report.columns[self._name]:
                self._note("no tags were found. If it has some, name their header with --column tags=HEADER.")

    def _look_ahead(self) -> Iterator[tuple[Record, Columns]]:
        """The readable rows, from the top. Faults are left for the real reading to report."""
        with suppress(InputError):
            for row in file_rows(self._source, self._files, self._options, note=lambda _: None):
                with suppress(InputError):
                    if not row.fault:
                        yield row.record, self._columns(tuple(row.record))

    def _check_named_columns(self) -> None:
        """Before any row is taken, since a misspelt header for `private` would make every video public."""
        missing = {field: header for field, header in self._options.columns.items() if header}
        headers: Iterable[str] = ()
        for record, columns in self._look_ahead():
            headers = headers or list(record)
            missing = {field: header for field, header in missing.items() if field not in columns}
            if not missing or self._is_table:
                break
        if missing and headers:
            named = ", ".join(f"--column {field}={header}" for field, header in missing.items())
            raise InputError(f"no header matches {named}. Choose from: {', '.join(islice(headers, 50))}.")

    def _choose_separator(self) -> str | None:
        sample = islice(self._look_ahead(), SAMPLE_ROWS)
        cells = (record[header] for record, columns in sample for header in columns.get("tags", ()))
        separator = choose_separator(cell for cell in cells if isinstance(cell, str))
        if separator:
            self._note(f"tags were split at {separator!r}. To choose another mark, give --tag-separator.")
        return separator

    def _note(self, message: str) -> None:
        self._report.note(f"{self._name}: {message}")

    def _stop(self, message: str) -> None:
        self._report.problem(message)
        self._report.incomplete.add(self._source)

    def _find_columns(self, headers: tuple[str, ...]) -> Columns:
        columns = find_columns(headers, self._options.columns)
        used = self._report.columns.setdefault(self._name, {})
        for field, found in columns.items():
            used.setdefault(field, locations.printable(", ".join(header.strip() for header in found)))
        return columns

    def upload(self, row: Row, origin: str) -> Upload | None:
        if row.fault:
            raise InputError(row.fault)
        columns = self._columns(tuple(row.record))
        given_id, path = read_id(row.record, columns), read_path(row.record, columns)
        if not given_id and not path:
            raise InputError("the row has no id and no path. Add one, or name its header with --column id=HEADER.")
        if self._is_table and _DATE.fullmatch(given_id):
            raise InputError(f"a spreadsheet may have made the date {given_id} of the id. If not, use JSON Lines.")
        relative = self._relative(path) if path else given_id
        if not self._options.selects(relative):
            self._report.filtered += 1
            return None
        try:
            metadata = read_metadata(row.record, columns, self._separator)
            file = self._find(path) if path else None
        except (InputError, Unavailable):
            if read_private(row.record, columns):
                self._report.private_ids.add(given_id or relative)
            raise
        if self._is_table and "\n" not in metadata.description and "\\n" in metadata.description:
            # Tables that keep each row on one line spell out line breaks, which would glue an `n` to the next word.
            metadata = replace(metadata, description=metadata.description.replace("\\n", "\n"))
        self._report.text_only += file is None
        return Upload(given_id or checked_id(relative), bool(given_id), self._source, origin, file, metadata)

    def _relative(self, path: str) -> str:
        """The path as a folder at the root would give it."""
        if not locations.scheme(path):
            path = posixpath.normpath(path.replace("\\", "/"))
        return locations.as_id(path.removeprefix(self._root.replace("\\", "/") + "/"))

    def _find(self, path: str) -> File:
        for spelling in _spellings(path):
            if file := self._files.stat(locations.join(self._root, spelling)):
                return file
        if _WINDOWS_DRIVE.match(path) and os.name != "nt":
            raise InputError(f"{path} is on a Windows drive. Make the paths relative, and give --root.")
        missing = locations.shown(locations.join(self._root, next(_spellings(path))))
        raise MissingFile(f"{missing} does not exist. {self._if_missing}")


class TableReader(ManifestReader):
    """The rows of the `uploads` table, which lies in no folder that a path could start from."""

    _if_missing = "The row is tried again until it does."

    def __init__(self, report: SourceReport, files: Files) -> None:
        super().__init__(TABLE, SourceOptions(), report, files)

    def _find(self, path: str) -> File:
        if not (locations.scheme(path) or Path(path).is_absolute()):
            raise InputError(f"the path {quoted(path)} is relative. Write s3://BUCKET/KEY, or an absolute path.")
        return super()._find(path)


def _spellings(path: str) -> Iterator[str]:
    """Windows writes backslashes, and macOS decomposes accents in either the manifest or the file's name."""
    slashed = path if locations.scheme(path) else path.replace("\\", "/")
    yield slashed
    others = (path, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed))
    yield from (other for other in dict.fromkeys(others) if other != slashed)
