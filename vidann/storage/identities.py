"""Looking videos up by id, place or content, among those that the catalog has and those that were removed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, or_, select

from vidann.core.errors import NotFound, Removed
from vidann.core.uploads import WHOLE_HASH_BYTES, File
from vidann.storage.catalog import PAGE, Record
from vidann.storage.schema import removals, videos

HINT_DEPTH = 16
"""How deep in its source a video may lie for a longer path to be recognised as its id."""
MANY_COPIES = 4 * PAGE
_NAME_AND_FILE = videos.c["key", "id", "named", "source", "location", "size", "stamp"]
_COLUMNS = (*_NAME_AND_FILE, *videos.c["content", "declared", "stated_by", "group", "touched_at"])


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


def find(db: Connection, column: str, values: Collection[object], limit: int | None = None) -> dict[int, Identity]:
    """The videos whose `column` holds one of the values, by key."""
    if not values:
        return {}
    rows = db.execute(select(*_COLUMNS).where(videos.c[column].in_(values)).order_by(videos.c.key).limit(limit))
    return {
        key: Identity(video_id, named, source, File(location, size, stamp) if location else None, *rest)
        for key, video_id, named, source, location, size, stamp, *rest in rows
    }


def require(db: Connection, video_id: str) -> tuple[int, Identity]:
    """The key and identity of the video with this id."""
    if not (found := find(db, "id", [video_id])):
        raise missing(db, video_id)
    return found.popitem()


def missing(db: Connection, video_id: str) -> NotFound:
    """The error for an id that no video has."""
    if removed(db, [video_id], ()):
        return Removed(f"The video {video_id!r} was removed. `vidann retry ID` or POST /retry lets it in again.")
    parts = video_id.split("/")[-HINT_DEPTH - 1 :]  # A shell completes a path from here, not from the source.
    if alike := find(db, "id", ["/".join(parts[start:]) for start in range(len(parts))]):
        meant = max((video.id for video in alike.values()), key=len)
        return NotFound(f"The library has no video {video_id!r}. Did you mean {meant!r}?")
    return NotFound(
        f"The library has no video {video_id!r}. "
        "An id is what its manifest or sidecar says, or else its path within the ingested folder, such as trips/a.mp4."
    )


def with_contents(db: Connection, contents: Collection[str]) -> dict[int, Identity]:
    """The first page of the videos with each content, since an archive may hold one file any number of times."""
    distinct = sorted(set(contents))
    some = select(videos.c.key).where(videos.c.content.in_(distinct)).limit(MANY_COPIES)
    keys = db.scalars(some).all() if distinct else []
    if len(keys) < MANY_COPIES:
        return find(db, "key", keys)
    return {key: one for content in distinct for key, one in find(db, "content", [content], PAGE).items()}


def removed(db: Connection, ids: Collection[str], contents: Collection[str]) -> Sequence[Record]:
    matching = or_(removals.c.id.in_(ids), removals.c.content.in_(contents))
    return db.execute(select(removals.c.id, removals.c.content).where(matching)).all()
