"""The catalog's tables. Times are seconds since 1970 on the database's clock."""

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
    MetaData,
    Table,
    Text,
    false,
    text,
)

REVISION = "0001"
"""The newest migration, so that opening an up-to-date library need not import Alembic."""
VERSION_TABLE = "vidann_version"
"""Not Alembic's usual name, so that another application's database is never taken for a library."""

tables = MetaData()


def _video() -> Column[int]:
    return Column("video", ForeignKey("videos.key", ondelete="CASCADE"), primary_key=True)


library = Table(
    "library",
    tables,
    Column("oldest_reader", Text, nullable=False),  # the oldest version of vidann that can open it
    Column("name", Text),  # random; its object store records it too
    Column("encoder", Text),
    Column("snapshot", Text),
    Column("held", Boolean, nullable=False),  # a rollback has stopped automatic publishing
    Column("closed", Boolean, nullable=False),  # only added tags are suggested
    Column("ruled_at", BigInteger, nullable=False),  # the counter when the rules for tags last changed
    Column("backfill_paused", Boolean, nullable=False),
    Column("counter", BigInteger, nullable=False),  # numbers changes, in the order of their commits
    Column("barren_at", BigInteger),  # the counter when a rebuild last found nothing to learn
    Column("barren_min_count", Integer),
    Column("cleansed_at", BigInteger, nullable=False),  # suggestions citing videos hidden by then have been queued
    Column("born", Double),  # what PostgreSQL's view `birth` said when the catalog was made or last restored
)

videos = Table(
    "videos",
    tables,
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("named", Boolean, nullable=False),  # a manifest or a sidecar gave the id
    Column("source", Text, nullable=False),
    Column("location", Text),
    Column("size", BigInteger),
    Column("stamp", Text),
    Column("content", Text, index=True),
    Column("declared", Text),  # digest of what a manifest or a sidecar said; null leaves it to the container
    Column("stated_by", JSON, nullable=False),  # who gave each field of the metadata
    Column("private", Boolean, nullable=False),
    Column("teaches", Boolean, nullable=False),
    Column("revised", BigInteger, nullable=False, index=True),  # the counter when what it teaches last changed
    Column("added_at", Double, nullable=False),
    Column("touched_at", Double, nullable=False),  # when an ingest last changed it
    Column("group", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("description", Text, nullable=False),
    Index("ix_videos_location", "location", postgresql_using="hash"),  # a B-tree refuses a long path
    Index("ix_videos_private", "private", "revised"),
    Index("ix_videos_source", "source", "key"),
    # Snapshots name videos by key, so a removed video's key is never given out again.
    sqlite_autoincrement=True,
)

removals = Table(
    "removals",
    tables,
    Column("video", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, index=True),  # id and content keep the file out, until `retry` clears them
    Column("content", Text, index=True),
    Column("revised", BigInteger, nullable=False, index=True),
)

journal = Table(
    "journal",
    tables,
    Column("token", Text, primary_key=True),
    Column("number", BigInteger, nullable=False),
    Column("unsaved", JSON(none_as_null=True)),  # the entry, until it is in the object store
)
_unsaved = journal.c.unsaved.is_not(None)
Index("ix_journal_unsaved", journal.c.number, sqlite_where=_unsaved, postgresql_where=_unsaved)

owed_privacy = Table(
    "owed_privacy",
    tables,
    # Private videos that a restored backup is too old to hold. They are private when they are ingested again.
    Column("id", Text, primary_key=True),
    Column("content", Text, index=True),
    Column("speaker", Text),
)

backups = Table(
    "backups",
    tables,
    Column("name", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
    Column("ended_at", Double),
)

leases = Table(
    "leases",
    tables,
    Column("token", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
)

work = Table(
    "work",
    tables,
    _video(),
    Column("step", Text, primary_key=True),  # "annotate", or the identity of the encoder to extract with
    Column("version", BigInteger, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("queued_at", Double, nullable=False),
    Column("lease", Text),
    Column("tries", Integer, nullable=False),
    Column("tried_at", Double, nullable=False),
    Column("set_aside", Boolean, nullable=False),
    Column("reason", Text),  # why it is set aside, or why it had to wait
)
_free = work.c.lease.is_(None) & (work.c.set_aside == false())
_leased = work.c.lease.is_not(None)
_order = work.c["step", "priority", "tries", "queued_at", "video"]
Index("ix_work_next", *_order, sqlite_where=_free, postgresql_where=_free)
Index("ix_work_lease", work.c.lease, sqlite_where=_leased, postgresql_where=_leased)

packs = Table(
    "packs",
    tables,
    Column("key", Text, primary_key=True),
    Column("size", BigInteger, nullable=False),
)

features = Table(
    "features",
    tables,
    _video(),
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
)

annotations = Table(
    "annotations",
    tables,
    _video(),
    Column("snapshot", Text, nullable=False, index=True),
    Column("annotated_at", Double, nullable=False),
    Column("cites", JSON, nullable=False),  # the videos in its evidence
)

suggestions = Table(
    "suggestions",
    tables,
    _video(),
    Column("rank", Integer, primary_key=True),
    Column("key", Text, nullable=False),
    Column("tag", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("evidence", JSON, nullable=False),
)

decisions = Table(
    "decisions",
    tables,
    _video(),
    Column("key", Text, primary_key=True),
    Column("tag", Text, nullable=False),
    Column("accepted", Boolean, nullable=False),
    Column("decided_at", Double, nullable=False),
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
    _video(),
    Column("concept", Text, primary_key=True),  # its key
    Column("judged", JSON, nullable=False),  # [start, end, relevance] of each span
)

hits = Table(
    "hits",
    tables,
    _video(),
    Column("concept", Text, primary_key=True),  # its name
    Column("start_seconds", Double, primary_key=True),
    Column("end_seconds", Double, nullable=False),
    Column("score", Double, nullable=False),
    Index("ix_hits_best", "concept", "score"),
)

changes = Table(
    "changes",
    tables,
    Column("id", Text, primary_key=True),
    Column("cursor", BigInteger, nullable=False, unique=True),
    Column("removed", Boolean, nullable=False),
)

uploads = Table(
    "uploads",
    tables,
    # The site writes these, as in a manifest.
    *(Column(name, Text, primary_key=name == "id") for name in ("id", "path", "title", "description")),
    Column("tags", JSON),
    Column("category", Text),
    Column("group", Text),
    Column("private", Boolean),
    Column("backfill", Boolean, nullable=False, server_default=false()),
    # A trigger raises `revision` and clears `taken` whenever the site updates a row.
    Column("revision", BigInteger, nullable=False, server_default=text("0")),
    Column("taken", Boolean, nullable=False, server_default=false(), index=True),
    Column("problem", Text),
    Column("tried_at", Double),
    Column("tried_revision", BigInteger, nullable=False, server_default=text("-1")),
)

listings = Table(
    "listings",
    tables,
    Column("source", Text, primary_key=True),
    Column("lease", Text),  # held by whoever is listing it
    Column("listed_at", Double),  # when its last full listing began
    Column("stamp", Text),  # a manifest's, at that listing
    Column("size", BigInteger),  # how many files it found
    Column("clean", Boolean),  # it could use them all
    Column("listening_since", Double),  # bucket notifications have been heard without a break between these
    Column("listening_at", Double),
)

readings = Table(
    "readings",
    tables,
    Column("source", Text, primary_key=True),
    Column("mark", Text, primary_key=True),  # digest of some objects' names, ETags and times
    Column("found", JSON, nullable=False),  # what came of reading them
)

nodes = Table(
    "nodes",
    tables,
    Column("name", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
    Column("shards", JSON, nullable=False),  # those that it has loaded, by snapshot
)

counters = Table(
    "counters",
    tables,
    Column("name", Text, primary_key=True),
    Column("value", Double, nullable=False),
)
