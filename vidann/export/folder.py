"""Writes a file for each video into a folder. An id's slashes become subfolders, and no id leads out of it."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import product
from pathlib import Path
from uuid import uuid4

from vidann.core.errors import DISK_ERRNOS, Unavailable, disk_failure

MAX_NAME_BYTES = 200
# What some file system refuses or changes: these signs, a dot or a space at the end, and Windows' device names.
_UNSAFE = re.compile(r'[\0-\x1f\x7f<>:"\\|?*]|%(?=[0-9A-F]{2})|[. ]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)", re.IGNORECASE)


@dataclass
class Written:
    files: int = 0
    problems: list[str] = field(default_factory=list)


def write_files(folder: Path, ending: str, texts: Iterable[tuple[str, str]]) -> Written:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"{folder} cannot be made: {error.strerror}. Choose another folder.") from error
    written, mine = Written(), set[int]()
    for video_id, text in texts:
        path = folder / f"{file_name(video_id)}{ending}"
        try:
            if path.exists() and path.stat().st_ino in mine:  # Another id, to a file system that ignores case.
                path = folder / f"{file_name(video_id)}~{_digest(video_id)}{ending}"
            mine.add(_replace(path, text))
            written.files += 1
        except OSError as error:
            if error.errno in DISK_ERRNOS:
                raise disk_failure(error, path) from error
            written.problems.append(f"{path} cannot be written: {error.strerror}. Check its folder.")
    return written


def delete_files(folder: Path, endings: Collection[str], ids: Iterable[str]) -> list[str]:
    """What earlier exports wrote for these videos. Returns the problems."""
    problems = []
    for video_id in ids if folder.is_dir() else ():
        for mark, ending in product(("", f"~{_digest(video_id)}"), endings):
            path = folder / f"{file_name(video_id)}{mark}{ending}"
            try:
                if os.path.lexists(path):
                    path.unlink(missing_ok=True)
            except OSError as error:
                problems.append(f"{path} is of a video that is gone or private: {error.strerror}. Delete it.")
    return problems


def file_name(video_id: str) -> str:
    return "/".join(map(_part, video_id.split("/")))


def _part(part: str) -> str:
    safe = _UNSAFE.sub(lambda found: _escaped(found[0]), part) or "%2F"
    safe = _escaped(safe[0]) + safe[1:] if _DEVICE.match(safe) else safe
    if len(safe.encode()) > MAX_NAME_BYTES:
        return f"{safe.encode()[: MAX_NAME_BYTES - 20].decode(errors='ignore')}~{_digest(part)}"
    return safe


def _escaped(sign: str) -> str:
    return f"%{ord(sign):02X}"


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def _replace(path: Path, text: str) -> int:
    """A reader never sees half a file. Returns the new file's number."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        partial.write_bytes(text.encode())
        return partial.replace(path).stat().st_ino
    finally:
        partial.unlink(missing_ok=True)
