"""Backups, and the journal of removals."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "backups",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=True),
    )
    op.create_table(
        "journal",
        sa.Column("token", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("unsaved", sa.JSON(), nullable=True),
    )
    unsaved = sa.text("unsaved IS NOT NULL")
    op.create_index("ix_journal_unsaved", "journal", ["number"], sqlite_where=unsaved, postgresql_where=unsaved)
    op.create_table(
        "owed_privacy",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("content", sa.Text(), nullable=True, index=True),
        sa.Column("speaker", sa.Text(), nullable=True),
    )
    op.add_column("library", sa.Column("born", sa.Double(), nullable=True))
    if op.get_bind().dialect.name == "postgresql":
        # Restoring a dump computes the view anew, and copies the column.
        op.execute("CREATE MATERIALIZED VIEW birth AS SELECT date_part('epoch', clock_timestamp()) AS born")
        op.execute("UPDATE library SET born = (SELECT born FROM birth)")
