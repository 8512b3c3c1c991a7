"""What all tables share."""

from sqlalchemy import (
    Column,
    ForeignKey,
    MetaData,
)

REVISION = "0001"
"""The newest migration, so that opening an up-to-date library need not import Alembic."""
VERSION_TABLE = "vidann_version"
"""Not Alembic's usual name, so that another application's database is never taken for a library."""

tables = MetaData()


def video_column() -> Column[int]:
    return Column("video", ForeignKey("videos.key", ondelete="CASCADE"), primary_key=True)
