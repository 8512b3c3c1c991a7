"""What search keeps. Both tables are derived and refill themselves, so a migration to a new format empties them."""

from sqlalchemy import BigInteger, Column, Double, ForeignKeyConstraint, Index, Integer, LargeBinary, Table, Text

from vidann.storage.schema.base import tables, video_column

summaries = Table(
    "search_summaries",
    tables,
    Column("video", Integer, primary_key=True),
    Column("encoder", Text, primary_key=True),
    Column("revised", BigInteger, nullable=False),  # the counter when it was stored
    Column("hubness", Double, nullable=False),
    Column("mean", LargeBinary, nullable=False),
    Column("codes", LargeBinary, nullable=False),
    ForeignKeyConstraint(["video", "encoder"], ["features.video", "features.encoder"], ondelete="CASCADE"),
    Index("ix_search_summaries_revised", "encoder", "revised", "video"),
)


terms = Table(
    "search_terms",
    tables,
    video_column(),
    Column("revised", BigInteger, nullable=False),  # they hold only while this is the video's `revised`
    Column("hashes", LargeBinary, nullable=False),
)
