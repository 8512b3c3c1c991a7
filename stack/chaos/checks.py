"""What must hold after a run. Each check yields its faults, in words."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from stack.chaos.workload import Workload
from vidann import Library
from vidann.core.errors import NotFound
from vidann.settings import EMBEDDED
from vidann.storage.status import VideoState
from vidann.text.tags import tag_key

States = dict[str, VideoState]

SCORE_TOLERANCE = 0.00011
"""Scores are stored to four digits, so rounding may move one by a single step."""
WHOLE_FEED = 1_000_000


def read_states(library: Library, workload: Workload) -> States:
    states = {}
    for upload in workload.uploads:
        with suppress(NotFound):
            states[upload.id] = library.show(upload.id)
    return states


def undisturbed(workload: Workload, home: Path, settings: dict[str, Any]) -> States:
    """The same uploads and decisions, taken all at once by one machine, with one rebuild."""
    with Library(home, **settings | EMBEDDED) as library:
        library.ingest(workload.folder)
        library.extract()
        library.decide(workload.decisions)
        library.rebuild()
        library.annotate()
        return read_states(library, workload)


def unanswered_uploads(states: States, workload: Workload) -> Iterator[str]:
    for upload in workload.uploads:
        if not (video := states.get(upload.id)):
            yield f"{upload.id} is not in the library."
        elif (video.state, bool(video.reason)) != (("failed", True) if upload.broken else ("annotated", False)):
            yield f"{upload.id} is {'broken' if upload.broken else 'sound'}, but {video.state}: {video.reason}"


def lost_decisions(states: States, workload: Workload) -> Iterator[str]:
    last = {(video, tag_key(tag)): verdict for video, tag, verdict in workload.decisions}
    wanted = {(*about, verdict) for about, verdict in last.items() if verdict != "undo"}
    stored = {
        (video.id, tag_key(tag), verdict)
        for video in states.values()
        for verdict, tags in [("accept", video.accepted), ("reject", video.rejected)]
        for tag in tags
    }
    yield from (f"The decision {lost} was lost." for lost in sorted(wanted - stored))
    yield from (f"The decision {kept} was undone or overturned, but stands." for kept in sorted(stored - wanted))


def differences(states: States, expected: States) -> Iterator[str]:
    for video in sorted(states.keys() & expected.keys()):
        found, wanted = ({one.tag: one.score for one in each[video].tags} for each in (states, expected))
        if found.keys() != wanted.keys() or any(abs(found[tag] - wanted[tag]) > SCORE_TOLERANCE for tag in found):
            yield f"{video} has {found}, and undisturbed {wanted}."


class Follower:
    """Another application, which keeps a copy of the suggestions and decisions by following the feed."""

    def __init__(self) -> None:
        self._cursor = 0
        self._copy: States = {}
        self.seen: set[tuple[str, int]] = set()
        self._missed: set[tuple[str, int]] = set()

    def follow(self, library: Library) -> None:
        for change in library.changes(self._cursor, WHOLE_FEED):
            self._copy[change.id] = library.show(change.id)
            self.seen.add((change.id, change.cursor))
            self._cursor = change.cursor
        # Looked for at once, since the video's next change would hide that one was missed.
        behind = {(one.id, one.cursor) for one in library.changes(0, WHOLE_FEED) if one.cursor <= self._cursor}
        self._missed |= behind - self.seen

    def faults(self, library: Library, states: States) -> Iterator[str]:
        def told(video: VideoState | None) -> object:
            tags = [(one.tag, one.score) for one in video.tags] if video else []
            return (tags, video.accepted, video.rejected) if video else (tags, (), ())

        self.follow(library)
        yield from (f"The change {change} appeared behind the feed's cursor." for change in sorted(self._missed))
        for video in states:
            if told(self._copy.get(video)) != told(states[video]):
                yield f"The feed did not tell of the last change to {video}."


def losses(library: Library, workload: Workload, follower: Follower) -> list[str]:
    """For a library at rest."""
    states = read_states(library, workload)
    return [*unanswered_uploads(states, workload), *lost_decisions(states, workload), *follower.faults(library, states)]


def after_last_rebuild(
    library: Library, workload: Workload, follower: Follower, before: str | None, settings: dict[str, Any]
) -> list[str]:
    """`before` is the snapshot that it was to replace."""
    if library.status().snapshot == before:
        return ["The last rebuild was not published."]
    expected = undisturbed(workload, workload.folder.with_name("undisturbed"), settings)
    return [*losses(library, workload, follower), *differences(read_states(library, workload), expected)]
