"""Joins the groups of videos that are copies of each other, without letting chains of them swallow a library."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

WHOLE_SHARE = 0.5
"""Two videos are one work if their overlap is this much of the longer."""
MOST_WORKS = 50
"""Excerpts and channels join no further than this many different works."""


class Link(NamedTuple):
    video: int
    other: int
    share: float


class _Sets:
    def __init__(self, videos: Iterable[int]) -> None:
        self._parents = {video: video for video in videos}
        self.works = dict.fromkeys(self._parents, 1)

    def root(self, video: int) -> int:
        while (parent := self._parents[video]) != video:
            self._parents[video] = self._parents[parent]
            video = parent
        return video

    def join(self, video: int, other: int, most: float, *, same_work: bool = False) -> None:
        kept, joined = sorted((self.root(video), self.root(other)))
        works = 1 if same_work else self.works[kept] + self.works[joined]
        if kept != joined and works <= most:
            self._parents[joined], self.works[kept] = kept, works


def join_groups(
    links: Iterable[Link], own: Mapping[int, int], channels: Mapping[int, int]
) -> tuple[dict[int, int], dict[int, int]]:
    """New group numbers: of linked videos, and of whole channels. Only those that change are given.

    `own` has the group of every linked video. `channels` has the size of each of those groups that a user named.
    """
    families = _Sets(own)
    for link in sorted(links, key=lambda link: (-link.share, link)):
        families.join(link.video, link.other, MOST_WORKS, same_work=link.share >= WHOLE_SHARE)
    groups_of: dict[int, list[int]] = {}
    for video in sorted(own):
        groups_of.setdefault(families.root(video), []).append(own[video])

    merged = _Sets(channels)
    merged.works |= channels
    homes = {}
    for family, groups in groups_of.items():
        named = [group for group in dict.fromkeys(groups) if group in channels]
        # It goes to the earliest channel that has it. Other small channels follow, and large ones only lose a copy.
        # With no channel, it takes a number that does not depend on which copy came first.
        homes[family] = named[0] if named else min(groups)
        for group in named[1:]:
            merged.join(named[0], group, MOST_WORKS)
    moved = {group: merged.root(group) for group in channels if merged.root(group) != group}
    numbers = {video: moved.get(home := homes[families.root(video)], home) for video in own}
    return {video: number for video, number in numbers.items() if number != moved.get(own[video], own[video])}, moved
