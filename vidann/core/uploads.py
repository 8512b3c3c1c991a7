"""What a source says about a video, before anything is decoded."""

from dataclasses import dataclass, field

WHOLE_HASH_BYTES = 5 * 256 * 1024
"""A file up to this size is hashed whole, and a larger one by samples that add up to it. Stored hashes rely on it."""

METADATA_FIELDS = ("title", "description", "tags", "category", "group", "private")


@dataclass(frozen=True, slots=True)
class Metadata:
    """What the uploader wrote. Tags keep their spelling; `group` is empty for a video that stands alone."""

    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    category: str = ""
    group: str = ""
    private: bool = False
    stated: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The fields that the manifest's row or the sidecar had a place for, even an empty one."""


@dataclass(frozen=True, slots=True)
class File:
    """Where a video's bytes are. `stamp` changes whenever they may have: a modification time or an ETag."""

    location: str
    size: int
    stamp: str


@dataclass(frozen=True, slots=True)
class Upload:
    id: str
    named: bool
    """Whether a manifest or a sidecar gave the id. Otherwise it is the path relative to the source."""
    source: str
    """The absolute address of the folder, file or manifest that was read."""
    origin: str
    """The place to name in a message: a file, or a manifest and its line."""
    file: File | None
    """None for a row that is text only."""
    metadata: Metadata | None
    """None when neither a manifest nor a sidecar speaks, so that the container's own tags apply."""
    group_hint: str = ""
    """The group to use while `metadata` is None. It ties together several renditions of one upload."""
