"""Makes the renditions of one upload count once."""

import math
from dataclasses import replace
from typing import NamedTuple

from vidann.core.uploads import File
from vidann.sources.renditions import is_rendition_folder, stated_height
from vidann.sources.sidecars import Sidecar


class Video(NamedTuple):
    path: str
    """Relative to the source."""
    file: File
    sidecar: Sidecar


def settle(family: list[Video], selected: set[str], folder: str, name: str) -> list[tuple[Video, str]]:
    """The selected renditions to keep, each with the group to use if it has no metadata.

    Of those that a sidecar gives one id, only the best is kept. The rest share a group, and are all private if one is.
    """
    videos = [video for video in family if video.path in selected]
    parts = folder.split("/")
    plain_parts = [part for part in parts if not is_rendition_folder(part)]
    if len(family) == 1 and plain_parts == parts:
        return [(video, "") for video in videos]

    best = {video.sidecar.id: video for video in sorted(videos, key=_quality)}
    kept = [video for video in videos if not video.sidecar.id or best[video.sidecar.id] is video]
    alone = plain_parts == parts and len({video.sidecar.id or video.path for video in family}) == 1
    group = "" if alone else f"renditions:{'/'.join(plain_parts)}{name}"
    said = [video.sidecar.metadata for video in family if video.sidecar.metadata]
    if not said:
        return [(video, group) for video in kept]

    group = next((metadata.group for metadata in said if metadata.group), group)
    private = any(metadata.private for metadata in said)
    settled = []
    for video in kept:
        metadata = replace(video.sidecar.metadata or said[0], group=group, private=private)
        settled.append((video._replace(sidecar=Sidecar(video.sidecar.id, metadata)), ""))
    return settled


def _quality(video: Video) -> tuple[bool, float, int]:
    """A name with no size in it is usually the original's. A GIF is large, but only ever a preview."""
    return not video.path.lower().endswith(".gif"), stated_height(video.path) or math.inf, video.file.size
