"""Features, snapshots, and what people and models say of each video."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from vidann.storage.schema.base import tables, video_column

packs = Table(
    "packs",
    tables,
    Column("key", Text, primary_key=True),
    Column("size", BigInteger, nullable=False),
)


features = Table(
    "features",
    tables,
    video_column(),
    Column("encoder", Text, primary_key=True, index=True),
    Column("duration", Double, nullable=False),
    Column("shot_count", Integer, nullable=False),
    Column("row_count", Integer, nullable=False),
    Column("warning", Text, nullable=False),
    Column("pack", ForeignKey("packs.key"), nullable=False, index=True),
    *(
        Column(f"{section}_{edge}", BigInteger, nullable=False)
        for section in ("rows", "fingerprints", "thumbnails")
        for edge in ("start", "end")
    ),
)


codebooks = Table(
    "codebooks",
    tables,
    Column("identity", Text, primary_key=True),  # in `features` and `work`, it stands where an encoder's does
    Column("recipe", Integer, nullable=False),
    Column("words", LargeBinary, nullable=False),
    Column("videos", Integer, nullable=False),  # how many it was learnt from
    Column("in_use", Boolean, nullable=False),
    Column("replaced_at", Double),
)


snapshots = Table(
    "snapshots",
    tables,
    Column("id", Text, primary_key=True),
    Column("format", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("encoder", Text, nullable=False),
    Column("counter", BigInteger, nullable=False),  # it has learnt every change up to this one
    Column("lease", Text),
    Column("started_at", Double, nullable=False),
    Column("published_at", Double),
    Column("dropped_at", Double),
    Column("refusal", Text),  # why the gate kept it from being published
    Column("wanted_until", Double),  # shard nodes hold it until then, even if it is not live
    Column("videos", Integer, nullable=False),
    Column("shards", Integer, nullable=False),
    Column("checksums", JSON, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("revisions", BigInteger, nullable=False),  # the library's, when it began
)


annotations = Table(
    "annotations",
    tables,
    video_column(),
    Column("snapshot", Text, nullable=False),
    Column("annotated_at", Double, nullable=False),
    Column("cites", LargeBinary, nullable=False),  # the videos in its evidence, as little-endian 32-bit keys
    Column("worth", Double, nullable=False),  # how much deciding on its suggestions would teach
    Index("ix_annotations_stalest", "snapshot", "annotated_at", "video"),
    Index("ix_annotations_worth", "worth", "video"),
)


suggestions = Table(
    "suggestions",
    tables,
    video_column(),
    Column("rank", Integer, primary_key=True),
    Column("key", Text, nullable=False),
    Column("tag", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("evidence", JSON, nullable=False),
    Index("ix_suggestions_key", "key", "score", "video"),
)


decisions = Table(
    "decisions",
    tables,
    video_column(),
    Column("key", Text, primary_key=True),
    Column("tag", Text, nullable=False),
    Column("accepted", Boolean, nullable=False),
    Column("decided_at", Double, nullable=False),
    Index("ix_decisions_key", "key", "accepted"),
)


tag_rules = Table(
    "tag_rules",
    tables,
    Column("key", Text, primary_key=True),
    Column("tag", Text, nullable=False),
    Column("added", Boolean, nullable=False),
    Column("blocked", Boolean, nullable=False),
    Column("merged_into", Text),
    Column("term", Text),
)


concepts = Table(
    "concepts",
    tables,
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("query", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("max_videos", Integer),
    Column("max_seconds", Double),
    Column("run", Text, nullable=False),
)


shot_labels = Table(
    "shot_labels",
    tables,
    video_column(),
    Column("concept", Text, primary_key=True),  # its key
    Column("judged", JSON, nullable=False),  # [start, end, relevance] of each span
)


hits = Table(
    "hits",
    tables,
    video_column(),
    Column("concept", Text, primary_key=True),  # its name
    Column("start_seconds", Double, primary_key=True),
    Column("end_seconds", Double, nullable=False),
    Column("score", Double, nullable=False),
    Index("ix_hits_best", "concept", "score", "video", "start_seconds"),
)


reports = Table(
    "reports",
    tables,
    Column("made_at", Double, primary_key=True),
    Column("page", Text, nullable=False),
)


changes = Table(
    "changes",
    tables,
    Column("id", Text, primary_key=True),
    Column("cursor", BigInteger, nullable=False, unique=True),
    Column("removed", Boolean, nullable=False),
)
