"""The library, its videos, and what keeps them safe."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    text,
    true,
)

from vidann.storage.schema.base import tables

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
    Column("revisions", BigInteger, nullable=False, server_default=text("0")),  # ever made to what can be learnt
    Column("barren_at", BigInteger),  # the counter when a rebuild last found nothing to learn
    Column("barren_min_count", Integer),
    Column("cleansed_at", BigInteger, nullable=False),  # suggestions citing videos hidden by then have been queued
    Column("enrolled_at", BigInteger),  # the counter when no video was last found waiting to be compared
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
    Column("relocated", BigInteger),  # the counter when its identity last changed, if it ever has
    Column("group", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("description", Text, nullable=False),
    Index("ix_videos_location", "location", postgresql_using="hash"),  # a B-tree refuses a long path
    Index("ix_videos_category", "category", postgresql_using="hash"),
    Index("ix_videos_source", "source", "key"),
    # Snapshots name videos by key, so a removed video's key is never given out again.
    sqlite_autoincrement=True,
)
_private, _relocated = videos.c.private == true(), videos.c.relocated.is_not(None)
Index("ix_videos_hidden", videos.c.revised, sqlite_where=_private, postgresql_where=_private)
Index("ix_videos_relocated", videos.c.relocated, sqlite_where=_relocated, postgresql_where=_relocated)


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
