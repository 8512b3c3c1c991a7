"""What the JSON files beside a video, and its storage's own metadata, say about it."""

import json
import re
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from vidann.core.errors import InputError
from vidann.core.uploads import METADATA_FIELDS, Metadata
from vidann.sources import locations
from vidann.sources.columns import find_columns
from vidann.sources.files import Entry, Files
from vidann.sources.limits import MAX_RECORD
from vidann.sources.options import SourceOptions
from vidann.sources.records import Record, flatten, read_id, read_metadata
from vidann.sources.renditions import stem, upload_name
from vidann.sources.report import SourceReport
from vidann.sources.text_files import JSON, json_fault, naming, open_text
from vidann.sources.values import check_decoded, quoted


class Sidecar(NamedTuple):
    id: str = ""
    metadata: Metadata | None = None
    """None if nothing but an id was said, or nothing at all."""


def sidecar_names(name: str) -> list[str]:
    """The names that a video's sidecars may have, the most particular first."""
    starts = dict.fromkeys((name, stem(name), upload_name(name)))
    return [f"{start}{ending}" for start in starts for ending in (".json", ".info.json")]


def is_sidecar(name: str) -> bool:
    return name.lower().endswith(".json") and not name.startswith(".")


def sidecar_start(name: str) -> str:
    return re.sub(r"(?i)(\.info)?\.json\Z", "", name)


class SidecarFinder:
    """Finds sidecars in one folder's listing, and remembers which it gave out."""

    def __init__(self, sidecars: dict[str, Entry], uploads: Container[str]) -> None:
        """`sidecars` maps each JSON file's name to its entry. `uploads` holds each video's `upload_name`."""
        self._exact, self._uploads = sidecars, uploads
        self._caseless = {name.lower(): name for name in sidecars}
        self.used: set[str] = set()

    def __call__(self, video: str) -> list[Entry]:
        names = sidecar_names(locations.as_id(video)) if self._exact else []
        found = [self._exact[match] for name in names if (match := self._match(name))]
        self.used.update(entry.location for entry in found)
        return found

    def _match(self, name: str) -> str | None:
        """Case is ignored, as on Windows and macOS, unless the sidecar is spelt for another video."""
        if name in self._exact:
            return name
        match = self._caseless.get(name.lower())
        if match and (owner := _owner(match)) in self._uploads and owner != _owner(name):
            return None
        return match


def _owner(sidecar: str) -> str:
    return upload_name(sidecar_start(sidecar))


def hold_back(video: str, report: SourceReport) -> None:
    report.held_back.add(video)
    report.note(f"{locations.shown(video)} was held back, because a sidecar that cannot be read may make it private.")


def read_sidecars(video: str, sidecars: Sequence[str], options: SourceOptions, files: Files) -> Sidecar:
    """Each field comes from the first sidecar that fills it in, and any of them can make the video private."""
    merged = Sidecar()
    for location in (*sidecars, video):
        with naming(location):
            record = files.metadata(video) if location == video else _load(location, options, files)
            if record:
                merged = _merge(merged, _read(record, options))
    return merged


def _load(location: str, options: SourceOptions, files: Files) -> Record:
    with open_text(location, files, options) as stream:
        text = stream.read(MAX_RECORD + 1)
    if len(text) > MAX_RECORD:
        raise InputError(f"the sidecar is longer than the limit of {MAX_RECORD:,} characters. Shorten it.")
    check_decoded(text, stream.encoding)
    try:
        value = JSON.decode(text)
    except (ValueError, RecursionError) as error:
        line = f"line {error.lineno} is " if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{line}{json_fault(error)}") from error
    match value:
        case dict():
            return flatten(value)
        case [dict() as only]:  # As exiftool writes it.
            return flatten(only)
    raise InputError(f'the sidecar is {quoted(value)}. Write one object, such as {{"tags": ["surfing"]}}.')


def _read(record: Record, options: SourceOptions) -> Sidecar:
    # A header that the user named for a manifest must not hide a sidecar's own field, least of all `private`.
    named = find_columns(record, options.columns)
    chosen = {field: header for field, header in options.columns.items() if field in named or not header}
    columns = find_columns(record, {**chosen, "path": ""})
    speaks = columns.keys() - {"id"}
    return Sidecar(read_id(record, columns), read_metadata(record, columns, options.tag_separator) if speaks else None)


def _merge(first: Sidecar, second: Sidecar) -> Sidecar:
    metadata = first.metadata or second.metadata
    if first.metadata and second.metadata:
        filled = {name: value for name in METADATA_FIELDS if (value := getattr(first.metadata, name))}
        metadata = replace(second.metadata, **filled, stated=first.metadata.stated | second.metadata.stated)
    return Sidecar(first.id or second.id, metadata)
