"""Reads whatever the user named: a folder, a manifest or a single file."""

from collections.abc import Callable, Iterator

from vidann.core.errors import InputError, Unavailable
from vidann.core.uploads import File, Upload
from vidann.sources import locations
from vidann.sources.files import Files
from vidann.sources.folders import FolderReader
from vidann.sources.kinds import VIDEO_EXTENSIONS
from vidann.sources.manifests import ManifestReader, manifest_format
from vidann.sources.memory import Memory
from vidann.sources.options import SourceOptions
from vidann.sources.report import SourceReport
from vidann.sources.sidecars import hold_back, read_sidecars, sidecar_names
from vidann.sources.text_files import WORKBOOKS


def read_source(
    source: str,
    options: SourceOptions,
    report: SourceReport,
    files: Files,
    holds_video: Callable[[str], bool],
    memory: Memory | None = None,
) -> Iterator[Upload]:
    """Stream a source's uploads in a stable order. Bad input goes to the report, and the rest goes on.

    `holds_video` is asked only about files in a folder whose names do not tell.
    """
    address = locations.source_address(source)
    try:
        if not source:
            raise InputError("The name of a source is empty. Give a folder, a video or a manifest.")
        if files.is_folder(address):
            yield from FolderReader(address, options, report, files, holds_video, memory).uploads()
        elif (file := files.stat(address)) is None:
            raise InputError(
                f"{locations.shown(address)} does not exist. Check the name, and that its disk is mounted."
            )
        elif not (manifest_format(address) or address.lower().endswith(WORKBOOKS)):
            yield from _single_file(file, options, report, files)
        elif file.size == 0:
            raise InputError(f"{locations.shown(address)} is empty, as a failed export leaves it. Export it again.")
        elif video := _video_of_sidecar(address, files):
            # A shell's `*` names both, and as a manifest the sidecar would claim the video's id a second time.
            report.note(f"{locations.shown(address)} is a sidecar. It is read when {video} or its folder is named.")
        else:
            yield from ManifestReader(address, options, report, files).uploads()
    except (InputError, Unavailable) as error:
        report.problem(str(error))
        report.incomplete.add(address)
        report.unreachable[address] = str(error)


def _single_file(file: File, options: SourceOptions, report: SourceReport, files: Files) -> Iterator[Upload]:
    folder, name = locations.split(file.location)
    if not options.selects(locations.as_id(name)):
        report.filtered += 1
        return
    try:
        beside = (locations.join(folder, sidecar) for sidecar in sidecar_names(name))
        sidecar = read_sidecars(
            file.location, [location for location in beside if files.stat(location)], options, files
        )
    except (InputError, Unavailable):
        hold_back(file.location, report)
        raise
    origin = locations.shown(file.location)
    yield Upload(sidecar.id or locations.as_id(name), bool(sidecar.id), file.location, origin, file, sidecar.metadata)


def _video_of_sidecar(address: str, files: Files) -> str:
    """The name of the video beside which this JSON file lies, if there is one."""
    folder, name = locations.split(address)
    if not name.endswith(".json"):
        return ""
    start = name.removesuffix(".json").removesuffix(".info")
    names = [f"{start}.{spelling}" for extension in VIDEO_EXTENSIONS for spelling in (extension, extension.upper())]
    if start.lower().rpartition(".")[2] in VIDEO_EXTENSIONS:
        names.append(start)
    return next((video for video in names if files.stat(locations.join(folder, video))), "")
