"""Reviewers' decisions. They are kept apart from uploaders' tags and from suggestions, and outlive every rebuild."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, delete, func, insert, select

from vidann.storage import changes, suggestions, videos, work
from vidann.storage.catalog import Now, Record
from vidann.storage.schema import decisions
from vidann.storage.schema import videos as videos_table

Verdict = Literal["accept", "reject", "undo"]


@dataclass(frozen=True, slots=True)
class Decided:
    """The tags of one video, as the reviewer spelt them."""

    accepted: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()


def decide(db: Connection, video: int, video_id: str, keys: Collection[str], tag: str, verdict: Verdict) -> bool:
    """Replace any decision on the tag, under any of its `keys`. False if there was none to undo."""
    from vidann.text.tags import tag_key  # `status` and `show` do not need it.

    earlier = db.execute(delete(decisions).where(decisions.c.video == video, decisions.c.key.in_(keys))).rowcount
    if verdict == "undo" and not earlier:
        return False
    if verdict != "undo":
        values = {"key": tag_key(tag), "tag": tag, "accepted": verdict == "accept", "decided_at": Now()}
        db.execute(insert(decisions).values(video=video, **values))
        suggestions.drop_keys(db, video, keys)
    videos.note_decision(db, video)
    work.queue(db, work.ANNOTATE, [video], work.Priority.LIVE)
    changes.record(db, [video_id])
    return True


def of_videos(db: Connection, keys: Collection[int]) -> defaultdict[int, Decided]:
    found: defaultdict[int, Decided] = defaultdict(Decided)
    rows = select(decisions).where(decisions.c.video.in_(list(keys))).order_by(decisions.c.key)
    for row in db.execute(rows):
        accepted, rejected = found[row.video].accepted, found[row.video].rejected
        found[row.video] = (
            Decided((*accepted, row.tag), rejected) if row.accepted else Decided(accepted, (*rejected, row.tag))
        )
    return found


def tallies(db: Connection, keys: Collection[str]) -> Sequence[Record]:
    """How often each key has been accepted, and how often rejected, in the videos that are not private."""
    verdict = (decisions.c.key, decisions.c.accepted)
    rows = select(*verdict, func.count()).join_from(decisions, videos_table).where(~videos_table.c.private)
    return db.execute(rows.where(decisions.c.key.in_(keys)).group_by(*verdict)).all()
