"""The videos in the catalog, and what has to be redone when one is added, edited or removed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, delete, exists, insert, select, update

from vidann.core.uploads import METADATA_FIELDS, Metadata
from vidann.storage import changes, copies, journal, listings, reports, suggestions, work
from vidann.storage.catalog import Now, Record, advance
from vidann.storage.encoders import encoders_in_use
from vidann.storage.features import HAS_FEATURES
from vidann.storage.identities import Identity
from vidann.storage.schema import decisions, features, library, owed_privacy, removals, shot_labels, videos


def metadata_of(row: Record) -> Metadata:
    return Metadata(row.title, row.description, tuple(row.tags), row.category, row.group, row.private)


def describe(db: Connection, keys: Collection[int]) -> dict[int, Record]:
    rows = db.execute(select(videos).where(videos.c.key.in_(keys)))
    return {row.key: row for row in rows}


def any_from(db: Connection, source: str) -> bool:
    return bool(from_source(db, source, 0, 1))


def from_source(db: Connection, source: str, after: int, limit: int) -> Sequence[int]:
    rows = select(videos.c.key).where(videos.c.source == source, videos.c.key > after)
    return db.scalars(rows.order_by(videos.c.key).limit(limit)).all()


def add(db: Connection, uploads: Sequence[tuple[Identity, Metadata]], priority: int) -> list[int]:
    if not uploads:
        return []
    uploads = _with_owed_privacy(db, uploads)
    change = _revise(db, sum(not identity.file for identity, _ in uploads))
    now = db.scalar(select(Now()))
    rows = [
        identity.columns()
        | _columns(metadata)
        | {"revised": change if _teaches(metadata) else 0, "added_at": now, "touched_at": now}
        for identity, metadata in uploads
    ]
    key_of: dict[str, int] = dict(db.execute(insert(videos).returning(videos.c.id, videos.c.key), rows).all())
    keys = [key_of[identity.id] for identity, _ in uploads]
    if private := [key for key, (_, metadata) in zip(keys, uploads, strict=True) if metadata.private]:
        journal.note(db, "private", list(describe(db, private).values()))
    with_files = sum(identity.file is not None for identity, _ in uploads)
    # Writers take turns, so these keys are the last.
    added = select(videos.c.key, Now()).where(videos.c.key >= min(keys))
    text_only = videos.c.size.is_(None)
    for encoder in encoders_in_use(db) if with_files else ():
        work.queue_missing(db, encoder, added.where(~text_only), priority)
    if with_files < len(keys):
        work.queue_missing(db, work.ANNOTATE, added.where(text_only), priority)
    return keys


def _with_owed_privacy(db: Connection, uploads: Sequence[tuple[Identity, Metadata]]) -> list[tuple[Identity, Metadata]]:
    if not db.scalar(select(exists().select_from(owed_privacy))):
        return list(uploads)
    by_id = owed_privacy.c.id.in_([identity.id for identity, _ in uploads])
    by_content = owed_privacy.c.content.in_([identity.content for identity, _ in uploads if identity.content])
    owed = db.execute(select(owed_privacy).where(by_id | by_content)).all()
    if owed:
        db.execute(delete(owed_privacy).where(by_id))

    def settled(identity: Identity, metadata: Metadata) -> tuple[Identity, Metadata]:
        for video_id, content, speaker in owed:
            if video_id == identity.id or (content and content == identity.content):
                stated_by = with_privacy_by(identity.stated_by, speaker)
                return replace(identity, stated_by=stated_by), replace(metadata, private=True)
        return identity, metadata

    return [settled(*upload) for upload in uploads]


def with_privacy_by(stated_by: Mapping[str, str], speaker: str | None) -> dict[str, str]:
    return dict(stated_by) | ({"private": speaker} if speaker else {})


def relocate(db: Connection, key: int, old: Identity, new: Identity, priority: int) -> None:
    """Store a video's new identity. Only new content is decoded again."""
    change = advance(db)
    db.execute(update(videos).where(videos.c.key == key).values(touched_at=Now(), relocated=change, **new.columns()))
    if new.id != old.id:
        changes.record(db, [old.id], removed=True)
        changes.record(db, [new.id])
    if new.replaces(old):
        db.execute(delete(features).where(features.c.video == key))
        db.execute(delete(shot_labels).where(shot_labels.c.video == key))
        work.drop_keyframes(db, key)
        copies.forget(db, key)
        suggestions.clear(db, key, new.id)
        mark_revised(db, [key])
        for encoder in encoders_in_use(db):
            work.queue(db, encoder, [key], priority)
    elif new.file != old.file:
        work.retry(db, [key])


def relocated_since(db: Connection, counter: int) -> Sequence[int]:
    """The videos whose identity has changed after `counter`."""
    return db.scalars(select(videos.c.key).where(videos.c.relocated > counter)).all()


def edit(db: Connection, key: int, metadata: Metadata, priority: int) -> None:
    old = describe(db, [key])[key]
    if metadata_of(old) == metadata:
        return
    teaches = _teaches(metadata, _is_reviewed(db, key))
    revised = {"revised": _revise(db, 1)} if teaches or old.teaches else {}
    regrouped = {"relocated": advance(db)} if metadata.group != old.group else {}
    values = _columns(metadata) | revised | regrouped | {"teaches": teaches}
    db.execute(update(videos).where(videos.c.key == key).values(values))
    if metadata.private != old.private:
        journal.note(db, "private" if metadata.private else "public", [old])
        changes.record(db, [old.id])
        if old.teaches:
            reports.forget_words(db)
    suggestions.drop_tags(db, key, old.id, metadata.tags)
    if db.scalar(select(videos.c.location.is_(None) | HAS_FEATURES).where(videos.c.key == key)):
        work.queue(db, work.ANNOTATE, [key], priority)


def note_decision(db: Connection, key: int) -> None:
    old = describe(db, [key])[key]
    teaches = _teaches(metadata_of(old), _is_reviewed(db, key))
    if teaches or old.teaches:
        db.execute(update(videos).where(videos.c.key == key).values(teaches=teaches, revised=_revise(db, 1)))


def mark_revised(db: Connection, keys: Collection[int]) -> None:
    change = _revise(db, len(keys))
    db.execute(update(videos).where(videos.c.key.in_(keys), videos.c.teaches).values(revised=change))


def _revise(db: Connection, count: int) -> int:
    """The number for a change to what `count` videos teach."""
    db.execute(update(library).values(revisions=library.c.revisions + count))
    return advance(db)


def remove(db: Connection, ids: Collection[str]) -> list[str]:
    """Delete videos with all that hangs on them, leaving a mark for snapshots and for ingest. Returns those found."""
    columns = videos.c["key", "id", "content", "revised", "added_at", "stated_by"]
    gone = db.execute(delete(videos).where(videos.c.id.in_(ids)).returning(*columns)).all()
    if gone:
        listings.forget_recollections(db)
        change = _revise(db, len(gone))
        rows = [{"video": v.key, "id": v.id, "content": v.content, "revised": v.revised and change} for v in gone]
        db.execute(insert(removals), rows)
        changes.record(db, [video.id for video in gone], removed=True)
        journal.note(db, "removed", gone)
        if any(video.revised for video in gone):
            reports.forget_words(db)
    return [video.id for video in gone]


def readmit(db: Connection, video_id: str) -> bool:
    """Let the next ingest take a removed video in again."""
    found = db.execute(update(removals).where(removals.c.id == video_id).values(id=None, content=None)).rowcount > 0
    if found:
        listings.forget_recollections(db)
        journal.note_readmitted(db, video_id)
    return found


def _is_reviewed(db: Connection, key: int) -> bool:
    return db.scalar(select(decisions.c.key).where(decisions.c.video == key).limit(1)) is not None


def _teaches(metadata: Metadata, reviewed: bool = False) -> bool:
    return not metadata.private and bool(reviewed or metadata.tags or metadata.title or metadata.description)


def _columns(metadata: Metadata) -> dict[str, Any]:
    return {name: getattr(metadata, name) for name in METADATA_FIELDS} | {"teaches": _teaches(metadata)}
