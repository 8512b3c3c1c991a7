"""Work that waits or runs, and where videos come from."""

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
    false,
    text,
)

from vidann.storage.schema.base import tables, video_column

leases = Table(
    "leases",
    tables,
    Column("token", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
)


work = Table(
    "work",
    tables,
    video_column(),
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
_troubled = work.c.reason.is_not(None)
Index("ix_work_troubled", work.c.video, sqlite_where=_troubled, postgresql_where=_troubled)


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


recollections = Table(
    "recollections",
    tables,
    Column("source", Text, primary_key=True),
    Column("token", Text, nullable=False),  # of the reading that began last
    Column("found", JSON(none_as_null=True)),  # what came of it, once it is done
)


nodes = Table(
    "nodes",
    tables,
    Column("name", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
    Column("shards", JSON, nullable=False),  # those that it has loaded, by snapshot
)


tallies = Table(
    "tallies",
    tables,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)


counters = Table(
    "counters",
    tables,
    Column("name", Text, primary_key=True),
    Column("value", Double, nullable=False),
)
