"""The videos in the catalog, and what has to be redone when one is added, edited or removed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, or_, select, true, union, update

from vidann.core.uploads import METADATA_FIELDS, WHOLE_HASH_BYTES, File, Metadata
from vidann.storage import changes, copies, journal, listings, reports, suggestions, work
from vidann.storage.catalog import PAGE, Now, Record, advance, library_state
from vidann.storage.encoders import encoders_in_use
from vidann.storage.features import HAS_FEATURES, is_ready
from vidann.storage.schema import decisions, features, library, owed_privacy, removals, shot_labels, snapshots, videos

METADATA = tuple(videos.c[name] for name in METADATA_FIELDS)
MANY_COPIES = 4 * PAGE


@dataclass(frozen=True, slots=True)
class Identity:
    """Enough about a video to tell whether an upload is that video, and whether it has changed."""

    id: str
    named: bool
    source: str
    file: File | None
    content: str | None
    declared: str | None = None
    stated_by: Mapping[str, str] = field(default_factory=dict)
    group: str = ""
    touched_at: float = 0.0

    def replaces(self, old: "Identity") -> bool:
        """Whether the bytes may differ. A hash of samples cannot vouch for a large file that was written in place."""
        if self.file and old.file and self.file.location == old.file.location and self.file.size > WHOLE_HASH_BYTES:
            return self.file != old.file
        return self.content != old.content

    def columns(self) -> dict[str, Any]:
        file = self.file
        return {
            "id": self.id,
            "named": self.named,
            "source": self.source,
            "location": file and file.location,
            "size": file and file.size,
            "stamp": file and file.stamp,
            "content": self.content,
            "declared": self.declared,
            "stated_by": self.stated_by,
        }


def metadata_of(row: Record) -> Metadata:
    return Metadata(row.title, row.description, tuple(row.tags), row.category, row.group, row.private)


def identities(
    db: Connection, column: str, values: Collection[object], limit: int | None = None
) -> dict[int, Identity]:
    """The videos whose `column` holds one of the values, by key."""
    if not values:
        return {}
    names = (
        "key",
        "id",
        "named",
        "source",
        "location",
        "size",
        "stamp",
        "content",
        "declared",
        "stated_by",
        "group",
        "touched_at",
    )
    rows = db.execute(select(*videos.c[names]).where(videos.c[column].in_(values)).order_by(videos.c.key).limit(limit))
    return {
        key: Identity(video_id, named, source, File(location, size, stamp) if location else None, *rest)
        for key, video_id, named, source, location, size, stamp, *rest in rows
    }


def with_contents(db: Connection, contents: Collection[str]) -> dict[int, Identity]:
    """The first page of the videos with each content, since an archive may hold one file any number of times."""
    distinct = sorted(set(contents))
    some = select(videos.c.key).where(videos.c.content.in_(distinct)).limit(MANY_COPIES)
    keys = db.scalars(some).all() if distinct else []
    if len(keys) < MANY_COPIES:
        return identities(db, "key", keys)
    return {key: one for content in distinct for key, one in identities(db, "content", [content], PAGE).items()}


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


def removed(db: Connection, ids: Collection[str], contents: Collection[str]) -> Sequence[Record]:
    matching = or_(removals.c.id.in_(ids), removals.c.content.in_(contents))
    return db.execute(select(removals.c.id, removals.c.content).where(matching)).all()


def readmit(db: Connection, video_id: str) -> bool:
    """Let the next ingest take a removed video in again."""
    found = db.execute(update(removals).where(removals.c.id == video_id).values(id=None, content=None)).rowcount > 0
    if found:
        listings.forget_recollections(db)
        journal.note_readmitted(db, video_id)
    return found


def hidden_since(db: Connection, counter: int) -> list[int]:
    """The videos that a snapshot built at `counter` may have learnt from, and must no longer use. Sorted."""
    private = select(videos.c.key).where(videos.c.private == true(), videos.c.revised > counter)
    return sorted(db.scalars(union(private, select(removals.c.video).where(removals.c.revised > counter))))


def revised_since(db: Connection, counter: int, encoder: str, enough: int | None = None) -> int:
    """How many videos teach something other than they did at `counter`. Those not yet extracted do not count.

    With `enough`, the answer tells only whether they are that many, which seldom takes any counting.
    """
    before = db.scalar(select(func.max(snapshots.c.revisions)).where(snapshots.c.counter <= counter))
    if before is not None and library_state(db).revisions - before < (enough or 1):
        return 0
    edited = select(videos.c.key).where(videos.c.revised > counter, is_ready(encoder)).order_by(videos.c.revised.desc())
    gone = select(removals.c.video).where(removals.c.revised > counter)
    counts = (select(func.count()).select_from(rows.limit(enough).subquery()) for rows in (edited, gone))
    return sum(db.execute(count).scalar_one() for count in counts)


def teachers(db: Connection, encoder: str, after: int, limit: int) -> Sequence[Record]:
    """A page of the videos to learn from, in key order."""
    extracted = (features.c.video == videos.c.key) & (features.c.encoder == encoder)
    return db.execute(
        select(videos.c.key, videos.c.id, videos.c.content, *METADATA, features.c.row_count)
        .select_from(videos.outerjoin(features, extracted))
        .where(videos.c.key > after, videos.c.teaches, videos.c.location.is_(None) | features.c.video.is_not(None))
        .order_by(videos.c.key)
        .limit(limit)
    ).all()


def pictured(db: Connection, encoder: str, after: int, limit: int) -> Sequence[Record]:
    """A page of the videos that have this encoder's features and are not private, in key order."""
    return db.execute(
        select(videos.c.key, videos.c.id, *METADATA, features.c.duration, features.c.shot_count)
        .join_from(videos, features)
        .where(videos.c.key > after, features.c.encoder == encoder, ~videos.c.private)
        .order_by(videos.c.key)
        .limit(limit)
    ).all()


def _is_reviewed(db: Connection, key: int) -> bool:
    return db.scalar(select(decisions.c.key).where(decisions.c.video == key).limit(1)) is not None


def _teaches(metadata: Metadata, reviewed: bool = False) -> bool:
    return not metadata.private and bool(reviewed or metadata.tags or metadata.title or metadata.description)


def _columns(metadata: Metadata) -> dict[str, Any]:
    return {name: getattr(metadata, name) for name in METADATA_FIELDS} | {"teaches": _teaches(metadata)}
