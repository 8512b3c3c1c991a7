"""Uploads from a folder and all that lies below it."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from vidann.core.errors import InputError, Outage, Unavailable, VidannError
from vidann.core.uploads import File, Upload
from vidann.sources import locations
from vidann.sources.contents import Contents
from vidann.sources.families import Video, settle
from vidann.sources.files import REQUEST_THREADS, Entry, Files, Tree
from vidann.sources.kinds import Kind, is_hidden_folder, kind_of
from vidann.sources.memory import Memory, mark_of
from vidann.sources.options import SourceOptions
from vidann.sources.renditions import upload_name
from vidann.sources.report import SourceReport
from vidann.sources.segments import Segments, playlist_shapes
from vidann.sources.sidecars import Sidecar, SidecarFinder, hold_back, is_sidecar, read_sidecars
from vidann.sources.text_files import open_text, read_lines
from vidann.sources.values import checked_id

if TYPE_CHECKING:
    from vidann.sources.announced import Announced

READ_AHEAD = 100
"""Uploads in a bucket whose sidecars are fetched side by side."""


class _Folder(NamedTuple):
    location: str
    real: str
    """The location with links followed."""
    prefix: str
    """The path from the source, ending in a slash unless it is empty."""


class _Member(NamedTuple):
    entry: Entry
    path: str
    sidecars: list[Entry]


class _Family(NamedTuple):
    """The files that share a name, which are taken for renditions of one upload."""

    name: str
    found: list[_Member]
    selected: set[str]
    mark: str


class FolderReader:
    def __init__(
        self,
        source: str,
        options: SourceOptions,
        report: SourceReport,
        files: Files,
        holds_video: Callable[[str], bool],
        memory: Memory | None = None,
    ) -> None:
        self._source, self._options, self._report, self._files = source, options, report, files
        self._holds_video = holds_video
        self._memory = memory or Memory()
        self._segments = Segments()

    def uploads(self) -> Iterator[Upload]:
        """A folder's own videos by name, then its subfolders by name."""
        return self._walk(self._files.tree(self._source), lambda *_: True)

    def announced(self, part: "Announced") -> Iterator[Upload]:
        return self._walk(part.entries, part.wants)

    def _walk(self, tree: Tree, wanted: Callable[[str, str], bool]) -> Iterator[Upload]:
        waiting, seen = [_Folder(self._source, self._source, "")], set()
        while waiting:
            folder = waiting.pop()
            if folder.real in seen:
                self._report.passed_over[Kind.LINK] += 1
                continue
            seen.add(folder.real)
            try:
                contents = Contents(tree(folder.location))
            except (InputError, Unavailable) as error:
                if not folder.prefix:
                    raise
                self._problem(error)
                continue
            if contents.is_empty and not folder.prefix:
                self._report.note(f"{locations.shown(self._source)} holds nothing. Check the name.")
            self._read_playlists(folder, contents.playlists)
            for part in contents.parts():
                families = self._families(folder, part, wanted, contents.has_stream)
                while some := list(islice(families, READ_AHEAD)):
                    yield from self._read_families(folder, some)
            waiting += reversed(list(self._subfolders(folder, contents.folders)))

    def _subfolders(self, folder: _Folder, entries: list[Entry]) -> Iterator[_Folder]:
        for entry in entries:
            path = folder.prefix + locations.as_id(entry.name)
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

    def _families(
        self, folder: _Folder, entries: list[Entry], wanted: Callable[[str, str], bool], beside_stream: bool
    ) -> Iterator[_Family]:
        families: dict[str, list[Entry]] = {}
        sidecars: dict[str, Entry] = {}
        for entry in entries:
            name, kind = locations.as_id(entry.name), kind_of(entry.name)
            if kind in {Kind.VIDEO, Kind.UNKNOWN}:
                if self._segments.holds(folder.prefix + name, beside_stream=beside_stream):
                    self._report.passed_over[Kind.SEGMENT] += 1
                else:
                    families.setdefault(upload_name(name), []).append(entry)
            elif kind is Kind.OTHER and is_sidecar(name):
                sidecars[name] = entry
            else:
                self._pass_over(entry, kind, folder)
        find = SidecarFinder(sidecars, families)
        for name, family in families.items():
            if wanted(folder.location, name):
                found = [_Member(e, folder.prefix + locations.as_id(e.name), find(e.name)) for e in family]
                if selected := self._select(found):
                    files = (each for entry, _, beside in found for each in (entry, *beside))
                    yield _Family(name, found, selected, mark_of(files, (self._options.reading, sorted(selected))))
        if unused := len(sidecars) - len(find.used):
            self._report.passed_over[Kind.OTHER] += unused

    def _pass_over(self, entry: Entry, kind: Kind, folder: _Folder) -> None:
        self._report.passed_over[kind] += 1
        if kind is Kind.MANIFEST and not folder.prefix:
            self._report.note(f"{locations.shown(entry.location)} was not read. If it is a manifest, name it instead.")

    def _read_playlists(self, folder: _Folder, entries: list[Entry]) -> None:
        for entry in entries:
            mark = mark_of([entry], "playlist")
            self._memory.expect([mark])
            try:
                if (shapes := self._memory.recall(mark)) is None:
                    with open_text(entry.location, self._files, SourceOptions()) as text:
                        shapes = playlist_shapes(folder.prefix, map(locations.as_id, read_lines(text)))
                    self._memory.keep(mark, shapes)
                self._segments.add(shapes)
            except InputError as error:
                self._report.problem(f"{locations.shown(entry.location)}: {error}")
            except Unavailable as error:
                self._problem(error)

    def _select(self, found: list[_Member]) -> set[str]:
        """The paths to take now."""
        selected = {path for _, path, _ in found if self._options.selects(path)}
        self._report.filtered += sum(path not in selected for _, path, _ in found)
        ages = [entry.age for entry, _, _ in found if entry.age is not None]
        if selected and ages and min(ages) < self._options.sidecar_seconds and not any(m.sidecars for m in found):
            self._report.waiting += 1
            self._report.held_back.update(entry.location for entry, _, _ in found)
            return set()
        return selected

    def _read_families(self, folder: _Folder, families: list[_Family]) -> Iterator[Upload]:
        report, unread = self._report, []
        self._memory.expect([family.mark for family in families])
        for family in families:
            if (passed := self._memory.recall(family.mark)) is None:
                unread.append(family)
            else:
                report.passed_over.update(passed)
        members = (member for family in unread for member in family.found)
        remote = [member for member in members if member.entry.file and kind_of(member.entry.name) is Kind.VIDEO]
        threads = ThreadPoolExecutor(REQUEST_THREADS)
        try:
            ahead = {member.entry.location: threads.submit(self._sidecar, member) for member in remote}
            for family in unread:
                problems, before = report.problem_count, report.passed_over.copy()
                uploads = list(self._read_family(folder, family, ahead))
                if report.problem_count == problems:
                    self._memory.keep(family.mark, report.passed_over - before, uploads)
                yield from uploads
        finally:
            threads.shutdown(cancel_futures=True)

    def _sidecar(self, member: _Member) -> Sidecar:
        return read_sidecars(member.entry.location, [s.location for s in member.sidecars], self._options, self._files)

    def _read_family(self, folder: _Folder, family: _Family, ahead: dict[str, Future[Sidecar]]) -> Iterator[Upload]:
        name, found, selected, _ = family
        # Renditions that are not selected are read too, so that a filter changes nobody's group or privacy.
        present = [(file, member) for member in found if (file := self._file(member.entry))]
        try:
            videos = [
                Video(m.path, file, ahead[file.location].result() if file.location in ahead else self._sidecar(m))
                for file, m in present
            ]
        except (InputError, Unavailable) as error:
            self._problem(error)
            for file, _ in present:
                hold_back(file.location, self._report)
            return
        kept = settle(videos, selected, folder.prefix, name)
        if others := sum(video.path in selected for video in videos) - len(kept):
            self._report.passed_over[Kind.RENDITION] += others
        for (path, file, (given_id, metadata)), group in kept:
            origin = locations.shown(file.location)
            try:
                yield Upload(given_id or checked_id(path), bool(given_id), self._source, origin, file, metadata, group)
            except InputError as error:
                self._report.problem(f"{origin}: {error}")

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
        if isinstance(error, Outage):
            raise error
        self._report.problem(str(error))
        if isinstance(error, Unavailable):
            self._report.incomplete.add(self._source)
