"""What the tag models are told about videos."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from vidann.core.features import Rows
from vidann.core.uploads import Metadata


@dataclass(frozen=True, slots=True)
class Video:
    key: int
    """The catalog's number for the video, or NOBODY for one outside the library."""
    group: int
    metadata: Metadata
    rows: Rows
    """Empty for a video that is text only or blank."""
    rejected: frozenset[str] = frozenset()
    """The keys of the tags that a reviewer has rejected for it. Those accepted are among `metadata.tags`."""


@dataclass(frozen=True, slots=True)
class Lesson:
    """A video without its vectors."""

    key: int
    group: int
    mark: int
    """A hash of its id. Samples are drawn by it, since a key depends on which video came first."""
    metadata: Metadata
    row_count: int
    rejected: frozenset[str] = frozenset()


class Teachers(Protocol):
    """The videos that the models learn from. None is private or removed."""

    def lessons(self) -> Iterator[Lesson]:
        """All of them, in the order of their keys. May be called again."""

    def rejecting(self) -> Iterator[Lesson]:
        """Those that have a rejected tag."""

    def videos(self, keys: Sequence[int]) -> Iterator[Video]:
        """Some of them with their vectors, in any order."""


class ListedTeachers:
    """Teachers held in memory. They have no ids, so each one's place in the list is its mark."""

    def __init__(self, videos: Iterable[Video]) -> None:
        self._videos = {video.key: video for video in videos}

    def lessons(self) -> Iterator[Lesson]:
        return (
            Lesson(video.key, video.group, mark, video.metadata, len(video.rows), video.rejected)
            for mark, video in sorted(enumerate(self._videos.values()), key=lambda marked: marked[1].key)
        )

    def rejecting(self) -> Iterator[Lesson]:
        return (lesson for lesson in self.lessons() if lesson.rejected)

    def videos(self, keys: Sequence[int]) -> Iterator[Video]:
        return (self._videos[key] for key in keys)
