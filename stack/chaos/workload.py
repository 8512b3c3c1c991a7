"""What a run's users do: seeded uploads of synthetic clips, a few of them broken, and decisions on them."""

import json
import shutil
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vidann.demo.clips import TAGGED, write_clip
from vidann.storage.decisions import Verdict

T = TypeVar("T")

FIRST_UPLOADS = 24
"""Enough to learn a snapshot from, so that every step has work from the start."""
UPLOADS_PER_KILL = 2
BROKEN_EVERY, COPY_EVERY, UNTAGGED_EVERY = 23, 17, 4
VERDICTS: list[Verdict] = ["accept", "reject", "undo"]


@dataclass(frozen=True)
class Upload:
    path: Path
    details: dict[str, Any]
    broken: bool

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def files(self) -> list[Path]:
        """The sidecar first, as a site should write them."""
        return [self.path.with_suffix(".json")] * bool(self.details) + [self.path]

    def copy_to(self, folder: Path) -> None:
        for path in self.files:
            shutil.copy(path, folder)


class Decision(NamedTuple):
    id: str
    tag: str
    verdict: Verdict


@dataclass(frozen=True)
class Workload:
    folder: Path
    rounds: list[tuple[list[Upload], list[Decision]]]
    """What arrives before each kill."""

    @property
    def uploads(self) -> list[Upload]:
        return [upload for uploads, _ in self.rounds for upload in uploads]

    @property
    def decisions(self) -> list[Decision]:
        return [decision for _, decisions in self.rounds for decision in decisions]


def make_workload(folder: Path, random: Random, kills: int) -> Workload:
    folder.mkdir()
    workload, numbers = Workload(folder, []), count()
    tags_of: dict[str, list[str]] = {}
    shot: list[tuple[list[str], int]] = []
    for turn in range(kills):
        # The second is about a tag that was decided before, so that there is something to undo or overturn.
        decisions = [
            Decision(video, random.choice(tags_of[video]), random.choice(VERDICTS[:2]))
            for video in _some(random, list(tags_of))
        ] + [earlier._replace(verdict=random.choice(VERDICTS)) for earlier in _some(random, workload.decisions)]
        uploads = []
        for number in islice(numbers, UPLOADS_PER_KILL if turn else FIRST_UPLOADS):
            footage = random.sample(list(TAGGED), random.choice([1, 1, 2, 3])), random.getrandbits(64)
            if number % COPY_EVERY == COPY_EVERY - 1:
                footage = random.choice(shot)
            shot.append(footage)
            uploads.append(upload := _upload(folder / f"clip-{number:04}.mp4", number, *footage, random))
            if not upload.broken:
                tags_of[upload.id] = [tag for _, tags in TAGGED[footage[0][0]] for tag in tags.split(", ")]
        workload.rounds.append((uploads, decisions))
    return workload


def _some(random: Random, items: list[T]) -> list[T]:
    return [random.choice(items)] if items else []


def _upload(path: Path, number: int, subjects: list[str], seed: int, random: Random) -> Upload:
    write_clip(path, subjects, np.random.default_rng(seed))
    if broken := number % BROKEN_EVERY == BROKEN_EVERY - 1:
        path.write_bytes(path.read_bytes()[:1000])  # An upload that was cut off before its index.
    details: dict[str, Any] = {}
    if number % UNTAGGED_EVERY:
        titles, tags = zip(*(random.choice(TAGGED[subject]) for subject in subjects), strict=True)
        details = {"title": titles[0], "tags": ", ".join(tags).split(", ")}
        path.with_suffix(".json").write_text(json.dumps(details), encoding="utf-8")
    return Upload(path, details, broken)
