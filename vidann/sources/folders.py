"""Uploads from a folder and all that lies below it."""

import math
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from vidann.core.errors import InputError, Unavailable, VidannError
from vidann.core.uploads import File, Metadata, Upload
from vidann.sources import locations
from vidann.sources.files import Entry, Files
from vidann.sources.kinds import Kind, is_hidden_folder, kind_of
from vidann.sources.options import SourceOptions
from vidann.sources.renditions import is_rendition_folder, stated_height, upload_name
from vidann.sources.report import SourceReport
from vidann.sources.segments import Segments
from vidann.sources.sidecars import Sidecar, read_sidecars, sidecar_names
from vidann.sources.text_files import open_text, read_lines
from vidann.sources.values import checked_id


class _Folder(NamedTuple):
    location: str
    real: str
    """The location with links followed."""
    prefix: str
    """The path from the source, ending in a slash unless it is empty."""


class _Video(NamedTuple):
    name: str
    path: str
    file: File
    sidecar: Sidecar


class FolderReader:
    def __init__(
        self,
        source: str,
        options: SourceOptions,
        report: SourceReport,
        files: Files,
        holds_video: Callable[[str], bool],
    ) -> None:
        self._source, self._options, self._report, self._files = source, options, report, files
        self._holds_video = holds_video
        self._segments = Segments()

    def uploads(self) -> Iterator[Upload]:
        """A folder's own videos by name, then its subfolders by name. Memory holds one folder's listing."""
        waiting, seen = [_Folder(self._source, self._source, "")], set()
        while waiting:
            folder = waiting.pop()
            if folder.real in seen:
                self._report.passed_over[Kind.LINK] += 1
                continue
            seen.add(folder.real)
            try:
                entries = sorted(self._files.entries(folder.location), key=lambda entry: entry.name)
            except (InputError, Unavailable) as error:
                self._problem(error)
                continue
            yield from self._videos(folder, [entry for entry in entries if not entry.is_folder])
            waiting += reversed(list(self._subfolders(folder, entries)))

    def _subfolders(self, folder: _Folder, entries: list[Entry]) -> Iterator[_Folder]:
        for entry in entries:
            if not entry.is_folder:
                continue
            path = folder.prefix + name_as_id(entry.name)
            if is_hidden_folder(entry.name):
                self._report.passed_over[Kind.HIDDEN] += 1
            elif self._options.excludes_folder(path):
                self._report.filtered += 1
            elif entry.target and (
                locations.within(entry.target, self._source) or locations.within(self._source, entry.target)
            ):
                self._report.passed_over[Kind.LINK] += 1
            else:
                linked = folder.real != folder.location
                real = entry.target or (locations.join(folder.real, entry.name) if linked else entry.location)
                yield _Folder(entry.location, real, f"{path}/")

    def _videos(self, folder: _Folder, entries: list[Entry]) -> Iterator[Upload]:
        kinds = [kind_of(entry.name) for entry in entries]
        beside_stream = Kind.SEGMENT in kinds
        if beside_stream:
            self._read_playlists(folder, entries)
        families: dict[str, list[Entry]] = {}
        sidecars: dict[str, str] = {}
        for entry, kind in zip(entries, kinds, strict=True):
            name = name_as_id(entry.name)
            if kind in {Kind.VIDEO, Kind.UNKNOWN}:
                if self._segments.holds(folder.prefix + name, beside_stream=beside_stream):
                    self._report.passed_over[Kind.SEGMENT] += 1
                else:
                    families.setdefault(upload_name(name), []).append(entry)
            elif kind is Kind.OTHER and name.lower().endswith(".json"):
                sidecars[name] = entry.location
            else:
                self._pass_over(entry, kind, folder)
        find = _SidecarFinder(sidecars)
        for name, family in families.items():
            yield from self._family(folder, name, family, find)
        if unused := len(sidecars) - len(find.used):
            self._report.passed_over[Kind.OTHER] += unused

    def _pass_over(self, entry: Entry, kind: Kind, folder: _Folder) -> None:
        self._report.passed_over[kind] += 1
        if kind is Kind.MANIFEST and not folder.prefix:
            self._report.note(f"{locations.shown(entry.location)} was not read. If it is a manifest, name it instead.")

    def _read_playlists(self, folder: _Folder, entries: list[Entry]) -> None:
        for entry in entries:
            if entry.name.lower().endswith(".m3u8") and not entry.name.startswith("."):
                try:
                    with open_text(entry.location, self._files, SourceOptions()) as text:
                        self._segments.read_playlist(folder.prefix, map(name_as_id, read_lines(text)))
                except (InputError, Unavailable) as error:
                    self._problem(error)

    def _family(self, folder: _Folder, name: str, entries: list[Entry], find: "_SidecarFinder") -> Iterator[Upload]:
        """The files that share a name, which are taken for renditions of one upload."""
        sidecars = {entry.name: find(name_as_id(entry.name)) for entry in entries}
        shared = list(dict.fromkeys(location for found in sidecars.values() for location in found))
        videos = []
        for entry in entries:
            path = folder.prefix + name_as_id(entry.name)
            if not self._options.selects(path):
                self._report.filtered += 1
            elif file := self._file(entry):
                try:
                    sidecar = read_sidecars(file.location, sidecars[entry.name] or shared, self._options, self._files)
                    videos.append(_Video(entry.name, path, file, sidecar))
                except (InputError, Unavailable) as error:
                    self._problem(error)
                    hold_back(entry.location, self._report)
        kept = _best_of_each_id(videos)
        if len(kept) < len(videos):
            self._report.passed_over[Kind.RENDITION] += len(videos) - len(kept)
        folders = folder.prefix.split("/")
        plain_folders = [part for part in folders if not is_rendition_folder(part)]
        has_others = len(kept) > 1 or len(plain_folders) < len(folders)
        group = f"renditions:{'/'.join(plain_folders)}{name}" if has_others else ""
        said = [video.sidecar.metadata for video in videos if video.sidecar.metadata]
        for video in kept:
            try:
                yield self._upload(video, said, group)
            except InputError as error:
                self._report.problem(f"{locations.shown(video.file.location)}: {error}")

    def _upload(self, video: _Video, said: list[Metadata], group: str) -> Upload:
        """`said` is what the sidecars of all its renditions say: a channel or privacy holds for each of them."""
        metadata = video.sidecar.metadata
        if said and (group or len(said) > 1):
            group = next((other.group for other in said if other.group), group)
            metadata = metadata or said[0]
            metadata = replace(metadata, group=metadata.group or group, private=any(other.private for other in said))
        video_id = video.sidecar.id or checked_id(video.path)
        origin = locations.shown(video.file.location)
        hint = "" if metadata else group
        return Upload(video_id, bool(video.sidecar.id), self._source, origin, video.file, metadata, hint)

    def _file(self, entry: Entry) -> File | None:
        """The entry's file, if it is a video."""
        unknown = kind_of(entry.name) is Kind.UNKNOWN
        try:
            file = entry.file or self._files.stat(entry.location)
            if unknown and not (file and file.size and self._holds_video(file.location)):
                self._report.passed_over[Kind.IMAGE if entry.name.lower().endswith(".gif") else Kind.OTHER] += 1
                return None
            if file is None:
                raise InputError(f"{locations.shown(entry.location)} is a broken link, or has just moved. Check it.")
        except (InputError, Unavailable) as error:
            if unknown and isinstance(error, InputError):
                self._report.passed_over[Kind.OTHER] += 1
            else:
                self._problem(error)
            return None
        return file

    def _problem(self, error: VidannError) -> None:
        self._report.problem(str(error))
        if isinstance(error, Unavailable):
            self._report.incomplete.add(self._source)


class _SidecarFinder:
    """Finds sidecars in a listing. Case is ignored unless a name matches exactly, as Windows and macOS ignore it."""

    def __init__(self, sidecars: dict[str, str]) -> None:
        self._exact = sidecars
        self._caseless = {name.lower(): location for name, location in sidecars.items()}
        self.used: set[str] = set()

    def __call__(self, video: str) -> list[str]:
        if not self._exact:
            return []
        matches = (self._exact.get(name) or self._caseless.get(name.lower()) for name in sidecar_names(video))
        found = [location for location in matches if location]
        self.used.update(found)
        return found


def name_as_id(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", locations.printable(name))


def hold_back(location: str, report: SourceReport) -> None:
    report.held_back.add(location)
    report.note(f"{locations.shown(location)} was held back: its sidecar cannot be read, and may make it private.")


def _best_of_each_id(videos: list[_Video]) -> list[_Video]:
    """Of renditions that a sidecar gives one id, the one with no size in its name, else the tallest, else the largest."""
    if len(videos) < 2:
        return videos
    ranked = sorted(videos, key=lambda video: (stated_height(video.name) or math.inf, video.file.size))
    best = {video.sidecar.id: video for video in ranked}
    return [video for video in videos if not video.sidecar.id or best[video.sidecar.id] is video]
