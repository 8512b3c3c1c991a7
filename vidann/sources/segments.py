"""Tells the pieces of an HLS or DASH stream from videos that only share their extensions."""

import posixpath
import re
from collections.abc import Iterable
from urllib.parse import unquote

_PIECE = r"(?:.*[_.-])?(?:seg|segment|chunk|frag|fragment|filesequence)[_-]?(?:stream)?\d[\dva_-]*"
# Names that packagers give, and people do not.
_PACKAGED_TS = re.compile(rf"{_PIECE}\.ts", re.IGNORECASE)
# People do use these for MP4 files, so they count only beside a playlist or other segments.
_PACKAGED = re.compile(rf"(?:{_PIECE}|(?:.*[_.-])?init(?:[_.-].*|\d*))\.(?:mp4|m4v|webm)", re.IGNORECASE)
_HEADER = re.compile(r'#EXT-X-MAP:.*URI="([^"]+)"')
_LAST_NUMBER = re.compile(r"(?<!\d)\d++(?=\.\w+\Z)")


class Segments:
    """What the playlists seen so far in a source say. Paths are relative to the source."""

    def __init__(self) -> None:
        self._shapes: set[str] = set()

    def add(self, shapes: Iterable[str]) -> None:
        self._shapes.update(shapes)

    def holds(self, path: str, *, beside_stream: bool) -> bool:
        name = path.rpartition("/")[2]
        if _PACKAGED_TS.fullmatch(name) or (beside_stream and _PACKAGED.fullmatch(name)):
            return True
        return bool(self._shapes) and _shape(path) in self._shapes


def playlist_shapes(folder: str, lines: Iterable[str]) -> list[str]:
    """What the paths of a playlist's segments look like."""
    names, is_stream, whole_file = set(), False, False
    for line in lines:
        is_stream |= line.startswith("#EXT-X-TARGETDURATION")
        whole_file |= line.startswith("#EXT-X-BYTERANGE")
        if header := _HEADER.match(line):
            names.add(header[1])
        elif line.strip() and not line.startswith("#"):
            names.add(line.strip())
    shapes = set()
    # A music player's list names whole videos, and so does a stream that is served as ranges of one file.
    if is_stream and not (whole_file and len(names) == 1):
        for name in names:
            path = unquote(name.partition("?")[0])
            served_elsewhere = "://" in path or path.startswith("/")
            path = posixpath.basename(path) if served_elsewhere else path
            shapes.add(_shape(posixpath.normpath(posixpath.join(folder, path))))
    return sorted(shapes)


def _shape(path: str) -> str:
    """The path without its counter, since a live playlist names only the newest segments."""
    return _LAST_NUMBER.sub("\0", path)
