"""The copies that were found, and the index that finds them."""

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, Table, Text

from vidann.storage.schema.base import tables

printed = Table(
    "printed",
    tables,
    # The index knows a file by this number, which a replaced file does not keep.
    Column("serial", Integer, primary_key=True),
    # Null once the video is removed, replaced or private. The row stays until the index has been purged of it.
    Column("video", ForeignKey("videos.key", ondelete="SET NULL"), unique=True),
    Column("stage", Integer, nullable=False, index=True),
    sqlite_autoincrement=True,
)


print_runs = Table(
    "print_runs",
    tables,
    Column("name", Text, primary_key=True),
    Column("parts", Integer, nullable=False),
    Column("size", BigInteger, nullable=False),  # in fingerprints
    Column("first_serial", Integer, nullable=False),
    Column("last_serial", Integer, nullable=False),
)


overlaps = Table(
    "copies",
    tables,
    Column("copy", ForeignKey("printed.serial", ondelete="CASCADE"), primary_key=True),  # the shorter, or the later
    Column("source", ForeignKey("printed.serial", ondelete="CASCADE"), primary_key=True, index=True),
    Column("copy_start", Double, primary_key=True),
    Column("copy_end", Double, nullable=False),
    Column("source_start", Double, nullable=False),
    Column("source_end", Double, nullable=False),
    Column("score", Double, nullable=False),
    Column("share", Double, nullable=False),  # of the source, in all the pair's overlaps together
)


joined_groups = Table(
    "joined_groups",
    tables,
    # The videos that a snapshot put in another group than their own, because of copies.
    Column("snapshot", ForeignKey("snapshots.id", ondelete="CASCADE"), primary_key=True),
    Column("video", Integer, primary_key=True),
    Column("number", BigInteger, nullable=False),
)
