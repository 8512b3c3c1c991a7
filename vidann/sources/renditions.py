"""Recognises files that are one upload in several sizes or formats."""

import re

_SIZES = {"sd": 480, "hd": 720, "fhd": 1080, "2k": 1440, "4k": 2160, "uhd": 2160, "8k": 4320}
_HEIGHT = r"(?P<lines>\d{3,4})p(?:\d{2,3})?|\d{3,4}x(?P<height>\d{3,4})"
_LABEL = rf"{_HEIGHT}|(?P<size>{'|'.join(_SIZES)})|[hx]26[45]|hevc|av1|vp9|fragmented|(?<=\.)f\d{{2,3}}"
# PeerTube writes a bare height, as in NAME-720.mp4. Only after a UUID is that not a counter, as in IMG-720.mp4.
_PEERTUBE = r"(?<=-[0-9a-f]{12}-)(?P<bare>\d{3,4})"
_SUFFIX = re.compile(rf"(?<=.)[ ._-]{{1,3}}[(\[]?(?:{_LABEL}|{_PEERTUBE})[)\]]?\Z", re.IGNORECASE)
_FOLDER = re.compile(_HEIGHT, re.IGNORECASE)


def stem(name: str) -> str:
    """The name without its extension. `2024.01.05` has none."""
    start, _, extension = name.rpartition(".")
    return start if start and extension.isalnum() and not extension.isdigit() else name


def upload_name(name: str) -> str:
    """The name without its extension or any labels of size and codec: `talk` for `talk_1080p.h264.mp4`."""
    return _parse(name)[0]


def kin_name(name: str) -> str:
    """What all of an upload's renditions and sidecars have in common. Other files may have it too."""
    base = name.lower().casefold().partition(".")[0]
    while (shorter := _SUFFIX.sub("", base).rstrip(" _-")) != base:
        base = shorter
    return base


def stated_height(name: str) -> int | None:
    return _parse(name)[1]


def is_rendition_folder(name: str) -> bool:
    """Whether a folder, such as `720p`, holds one size of each upload."""
    return bool(_FOLDER.fullmatch(name))


def _parse(name: str) -> tuple[str, int | None]:
    base, height = stem(name), None
    while label := _SUFFIX.search(base):
        base = base[: label.start()]
        if digits := label["lines"] or label["height"] or label["bare"]:
            height = int(digits)
        elif label["size"]:
            height = _SIZES.get(label["size"].lower())
    return base, height
