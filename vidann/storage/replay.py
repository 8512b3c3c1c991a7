"""Repeating in a restored catalog what the journal says has happened since its backup."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, delete, func, insert, select, update

from vidann.storage import changes, identities, journal, videos
from vidann.storage.catalog import Record, advance
from vidann.storage.journal import Entry
from vidann.storage.schema import owed_privacy, removals, uploads
from vidann.storage.schema import videos as table
from vidann.storage.work import Priority


def replay(db: Connection, entries: Sequence[Entry]) -> tuple[int, int]:
    """How many videos were removed, and how many made private. None is made public: its source does that."""
    last_word = {(entry.key, entry.added_at): entry for entry in entries}
    removed = hidden = 0
    for entry in entries:
        if entry.kind == "removed":
            removed += 1
            _remove(db, entry)
        elif entry.kind == "readmitted":
            videos.readmit(db, entry.id)
        elif entry.kind == "private" and last_word[entry.key, entry.added_at].kind != "public":
            hidden += 1
            _hide(db, entry)
    journal.mark_known(db, entries)
    return removed, hidden


def _matching(db: Connection, entry: Entry) -> Sequence[Record]:
    """The very video, even if it has since been renamed or replaced, and any that now has its id."""
    same = (table.c.key == entry.key) & (table.c.added_at == entry.added_at)
    return db.execute(select(table).where(same | (table.c.id == entry.id))).all()


def _remove(db: Connection, entry: Entry) -> None:
    # A later video may have taken the id, and is not this one.
    gone = [video.id for video in _matching(db, entry) if video.added_at <= entry.at or video.content == entry.content]
    videos.remove(db, gone)
    if (entry.id, entry.content) not in map(tuple, identities.removed(db, [entry.id], ())):
        # No snapshot knows it as it was at the end, so a key that no video has will do.
        key = min(db.scalar(select(func.min(removals.c.video))) or 0, 0) - 1
        db.execute(insert(removals).values(video=key, id=entry.id, content=entry.content, revised=0))
    if not identities.find(db, "id", [entry.id]):
        changes.record(db, [entry.id], removed=True)


def _hide(db: Connection, entry: Entry) -> None:
    found = _matching(db, entry)
    for video in found:
        # Otherwise another manifest's silence could make it public.
        stated_by = videos.with_privacy_by(video.stated_by, entry.speaker)
        db.execute(update(table).where(table.c.key == video.key).values(stated_by=stated_by, relocated=advance(db)))
        videos.edit(db, video.key, replace(videos.metadata_of(video), private=True), Priority.LIVE)
    if not found:
        db.execute(delete(owed_privacy).where(owed_privacy.c.id == entry.id))
        db.execute(insert(owed_privacy).values(id=entry.id, content=entry.content, speaker=entry.speaker))
    # The dump's row may still be waiting, and say that it is public.
    db.execute(update(uploads).where(uploads.c.id == entry.id, ~uploads.c.taken).values(private=True))
