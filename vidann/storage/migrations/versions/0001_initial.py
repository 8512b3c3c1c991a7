"""The first catalog."""

import sqlalchemy as sa
from alembic import op

from vidann.storage.migrations.initial_tallies import keep_tallies

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "backups",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "changes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("cursor", sa.BigInteger(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("cursor"),
    )
    op.create_table(
        "codebooks",
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("recipe", sa.Integer(), nullable=False),
        sa.Column("words", sa.LargeBinary(), nullable=False),
        sa.Column("videos", sa.Integer(), nullable=False),
        sa.Column("in_use", sa.Boolean(), nullable=False),
        sa.Column("replaced_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("identity"),
    )
    op.create_table(
        "concepts",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("max_videos", sa.Integer(), nullable=True),
        sa.Column("max_seconds", sa.Double(), nullable=True),
        sa.Column("run", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "counters",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "journal",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("unsaved", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("token"),
    )
    op.create_index(
        "ix_journal_unsaved",
        "journal",
        ["number"],
        sqlite_where=sa.text("unsaved IS NOT NULL"),
        postgresql_where=sa.text("unsaved IS NOT NULL"),
    )
    op.create_table(
        "leases",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("token"),
    )
    op.create_table(
        "library",
        sa.Column("oldest_reader", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("encoder", sa.Text(), nullable=True),
        sa.Column("snapshot", sa.Text(), nullable=True),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.Column("closed", sa.Boolean(), nullable=False),
        sa.Column("ruled_at", sa.BigInteger(), nullable=False),
        sa.Column("backfill_paused", sa.Boolean(), nullable=False),
        sa.Column("counter", sa.BigInteger(), nullable=False),
        sa.Column("revisions", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("barren_at", sa.BigInteger(), nullable=True),
        sa.Column("barren_min_count", sa.Integer(), nullable=True),
        sa.Column("cleansed_at", sa.BigInteger(), nullable=False),
        sa.Column("enrolled_at", sa.BigInteger(), nullable=True),
        sa.Column("born", sa.Double(), nullable=True),
    )
    op.create_table(
        "listings",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("listed_at", sa.Double(), nullable=True),
        sa.Column("stamp", sa.Text(), nullable=True),
        sa.Column("size", sa.BigInteger(), nullable=True),
        sa.Column("clean", sa.Boolean(), nullable=True),
        sa.Column("listening_since", sa.Double(), nullable=True),
        sa.Column("listening_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("source"),
    )
    op.create_table(
        "nodes",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("shards", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "owed_privacy",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=True),
        sa.Column("speaker", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_owed_privacy_content", "owed_privacy", ["content"])
    op.create_table(
        "packs",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "print_runs",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("parts", sa.Integer(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("first_serial", sa.Integer(), nullable=False),
        sa.Column("last_serial", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "readings",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("mark", sa.Text(), nullable=False),
        sa.Column("found", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("source", "mark"),
    )
    op.create_table(
        "recollections",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("found", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("source"),
    )
    op.create_table(
        "removals",
        sa.Column("video", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=True),
        sa.Column("content", sa.Text(), nullable=True),
        sa.Column("revised", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("video"),
    )
    op.create_index("ix_removals_content", "removals", ["content"])
    op.create_index("ix_removals_id", "removals", ["id"])
    op.create_index("ix_removals_revised", "removals", ["revised"])
    op.create_table(
        "reports",
        sa.Column("made_at", sa.Double(), nullable=False),
        sa.Column("page", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("made_at"),
    )
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("counter", sa.BigInteger(), nullable=False),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("published_at", sa.Double(), nullable=True),
        sa.Column("dropped_at", sa.Double(), nullable=True),
        sa.Column("refusal", sa.Text(), nullable=True),
        sa.Column("wanted_until", sa.Double(), nullable=True),
        sa.Column("videos", sa.Integer(), nullable=False),
        sa.Column("shards", sa.Integer(), nullable=False),
        sa.Column("checksums", sa.JSON(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("revisions", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "tag_rules",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("added", sa.Boolean(), nullable=False),
        sa.Column("blocked", sa.Boolean(), nullable=False),
        sa.Column("merged_into", sa.Text(), nullable=True),
        sa.Column("term", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "tallies",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "uploads",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("tags", sa.JSON(), nullable=True),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("group", sa.Text(), nullable=True),
        sa.Column("private", sa.Boolean(), nullable=True),
        sa.Column("backfill", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("revision", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("taken", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("tried_at", sa.Double(), nullable=True),
        sa.Column("tried_revision", sa.BigInteger(), server_default=sa.text("-1"), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_uploads_taken", "uploads", ["taken"])
    op.create_table(
        "videos",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("named", sa.Boolean(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("location", sa.Text(), nullable=True),
        sa.Column("size", sa.BigInteger(), nullable=True),
        sa.Column("stamp", sa.Text(), nullable=True),
        sa.Column("content", sa.Text(), nullable=True),
        sa.Column("declared", sa.Text(), nullable=True),
        sa.Column("stated_by", sa.JSON(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("teaches", sa.Boolean(), nullable=False),
        sa.Column("revised", sa.BigInteger(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Column("touched_at", sa.Double(), nullable=False),
        sa.Column("relocated", sa.BigInteger(), nullable=True),
        sa.Column("group", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sa.UniqueConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_videos_category", "videos", ["category"], postgresql_using="hash")
    op.create_index("ix_videos_content", "videos", ["content"])
    op.create_index(
        "ix_videos_hidden",
        "videos",
        ["revised"],
        sqlite_where=sa.text("private = 1"),
        postgresql_where=sa.text("private = true"),
    )
    op.create_index("ix_videos_location", "videos", ["location"], postgresql_using="hash")
    op.create_index(
        "ix_videos_relocated",
        "videos",
        ["relocated"],
        sqlite_where=sa.text("relocated IS NOT NULL"),
        postgresql_where=sa.text("relocated IS NOT NULL"),
    )
    op.create_index("ix_videos_revised", "videos", ["revised"])
    op.create_index("ix_videos_source", "videos", ["source", "key"])
    op.create_table(
        "annotations",
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("snapshot", sa.Text(), nullable=False),
        sa.Column("annotated_at", sa.Double(), nullable=False),
        sa.Column("cites", sa.LargeBinary(), nullable=False),
        sa.Column("worth", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["video"], ["videos.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("video"),
    )
    op.create_index("ix_annotations_stalest", "annotations", ["snapshot", "annotated_at", "video"])
    op.create_index("ix_annotations_worth", "annotations", ["worth", "video"])
    op.create_table(
        "decisions",
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("decided_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["video"], ["videos.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("video", "key"),
    )
    op.create_index("ix_decisions_key", "decisions", ["key", "accepted"])
    op.create_table(
        "features",
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("duration", sa.Double(), nullable=False),
        sa.Column("shot_count", sa.Integer(), nullable=False),
        sa.Column("row_count", sa.Integer(), nullable=False),
        sa.Column("warning", sa.Text(), nullable=False),
        sa.Column("pack", sa.Text(), nullable=False),
        sa.Column("rows_start", sa.BigInteger(), nullable=False),
        sa.Column("rows_end", sa.BigInteger(), nullable=False),
        sa.Column("fingerprints_start", sa.BigInteger(), nullable=False),
        sa.Column("fingerprints_end", sa.BigInteger(), nullable=False),
        sa.Column("thumbnails_start", sa.BigInteger(), nullable=False),
        sa.Column("thumbnails_end", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["pack"], ["packs.key"]),
        sa.ForeignKeyConstraint(["video"], ["videos.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("video", "encoder"),
    )
    op.create_index("ix_features_encoder", "features", ["encoder"])
    op.create_index("ix_features_pack", "features", ["pack"])
    op.create_table(
        "hits",
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("concept", sa.Text(), nullable=False),
        sa.Column("start_seconds", sa.Double(), nullable=False),
        sa.Column("end_seconds", sa.Double(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["video"], ["videos.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("video", "concept", "start_seconds"),
    )
    op.create_index("ix_hits_best", "hits", ["concept", "score", "video", "start_seconds"])
    op.create_table(
        "joined_groups",
        sa.Column("snapshot", sa.Text(), nullable=False),
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["snapshot"], ["snapshots.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("snapshot", "video"),
    )
    op.create_table(
        "printed",
        sa.Column("serial", sa.Integer(), nullable=False),
        sa.Column("video", sa.Integer(), nullable=True),
        sa.Column("stage", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["video"], ["videos.key"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("serial"),
        sa.UniqueConstraint("video"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_printed_stage", "printed", ["stage"])
    op.create_table(
        "search_terms",
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("revised", sa.BigInteger(), nullable=False),
        sa.Column("hashes", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["video"], ["videos.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("video"),
    )
    op.create_table(
        "shot_labels",
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("concept", sa.Text(), nullable=False),
        sa.Column("judged", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["video"], ["videos.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("video", "concept"),
    )
    op.create_table(
        "suggestions",
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["video"], ["videos.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("video", "rank"),
    )
    op.create_index("ix_suggestions_key", "suggestions", ["key", "score", "video"])
    op.create_table(
        "work",
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("queued_at", sa.Double(), nullable=False),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("tried_at", sa.Double(), nullable=False),
        sa.Column("set_aside", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["video"], ["videos.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("video", "step"),
    )
    op.create_index(
        "ix_work_lease",
        "work",
        ["lease"],
        sqlite_where=sa.text("lease IS NOT NULL"),
        postgresql_where=sa.text("lease IS NOT NULL"),
    )
    op.create_index(
        "ix_work_next",
        "work",
        ["step", "priority", "tries", "queued_at", "video"],
        sqlite_where=sa.text("lease IS NULL AND set_aside = 0"),
        postgresql_where=sa.text("lease IS NULL AND set_aside = false"),
    )
    op.create_index(
        "ix_work_troubled",
        "work",
        ["video"],
        sqlite_where=sa.text("reason IS NOT NULL"),
        postgresql_where=sa.text("reason IS NOT NULL"),
    )
    op.create_table(
        "copies",
        sa.Column("copy", sa.Integer(), nullable=False),
        sa.Column("source", sa.Integer(), nullable=False),
        sa.Column("copy_start", sa.Double(), nullable=False),
        sa.Column("copy_end", sa.Double(), nullable=False),
        sa.Column("source_start", sa.Double(), nullable=False),
        sa.Column("source_end", sa.Double(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["copy"], ["printed.serial"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["source"], ["printed.serial"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("copy", "source", "copy_start"),
    )
    op.create_index("ix_copies_source", "copies", ["source"])
    op.create_table(
        "search_summaries",
        sa.Column("video", sa.Integer(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("revised", sa.BigInteger(), nullable=False),
        sa.Column("hubness", sa.Double(), nullable=False),
        sa.Column("mean", sa.LargeBinary(), nullable=False),
        sa.Column("codes", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["video", "encoder"], ["features.video", "features.encoder"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("video", "encoder"),
    )
    op.create_index("ix_search_summaries_revised", "search_summaries", ["encoder", "revised", "video"])
    op.execute(
        "INSERT INTO library (oldest_reader, held, closed, ruled_at, backfill_paused, counter, cleansed_at) "
        "VALUES ('0.1.0', false, false, 0, false, 0, 0)"
    )
    dialect = op.get_bind().dialect.name
    for statement in (*_VIEWS, *_TRIGGERS[dialect]):
        op.execute(statement.format(**_JSON[dialect]))
    keep_tallies(op.get_bind())
    if dialect == "postgresql":
        # Restoring a dump computes the view anew, and copies the column.
        op.execute("CREATE MATERIALIZED VIEW birth AS SELECT date_part('epoch', clock_timestamp()) AS born")
        op.execute("UPDATE library SET born = (SELECT born FROM birth)")


_VIEWS = (
    """CREATE VIEW suggested_tags AS
    SELECT videos.id AS video_id, suggestions.rank, suggestions.tag, suggestions.score,
        {seconds} AS seconds, annotations.snapshot, annotations.annotated_at,
        tag_rules.term AS tag_id
    FROM suggestions
    JOIN videos ON videos.key = suggestions.video
    JOIN annotations ON annotations.video = suggestions.video
    LEFT JOIN tag_rules ON tag_rules.key = suggestions.key
    WHERE json_array_length({matches}) = 0 OR EXISTS (
        SELECT 1 FROM {each}({matches}) cited
        JOIN videos other ON other.key = CAST({key} AS integer) WHERE NOT other.private)""",
    """CREATE VIEW tag_decisions AS
    SELECT videos.id AS video_id, decisions.tag, decisions.accepted, decisions.decided_at, tag_rules.term AS tag_id
    FROM decisions
    JOIN videos ON videos.key = decisions.video
    LEFT JOIN tag_rules ON tag_rules.key = decisions.key""",
    """CREATE VIEW concept_hits AS
    SELECT videos.id AS video_id, hits.concept, hits.start_seconds, hits.end_seconds, hits.score
    FROM hits JOIN videos ON videos.key = hits.video""",
    "CREATE VIEW suggestion_changes AS SELECT cursor, id AS video_id, removed FROM changes",
)

_SITE_UPDATE = 'UPDATE OF id, path, title, description, tags, category, "group", private ON uploads FOR EACH ROW'
_TRIGGERS = {
    "sqlite": (
        f"""CREATE TRIGGER upload_revised AFTER {_SITE_UPDATE}
        BEGIN UPDATE uploads SET revision = OLD.revision + 1, taken = false WHERE id = NEW.id; END""",
    ),
    "postgresql": (
        """CREATE FUNCTION revise_upload() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN NEW.revision := OLD.revision + 1; NEW.taken := false; RETURN NEW; END $$""",
        f"CREATE TRIGGER upload_revised BEFORE {_SITE_UPDATE} EXECUTE FUNCTION revise_upload()",
    ),
}

# SQLite before 3.38, as in Ubuntu 22.04, cannot even open a file whose schema has `->`.
_JSON = {
    "sqlite": {
        "seconds": "json_extract(suggestions.evidence, '$.seconds')",
        "each": "json_each",
        "matches": "suggestions.evidence, '$.videos'",
        "key": "json_extract(cited.value, '$[0]')",
    },
    "postgresql": {
        "seconds": "suggestions.evidence -> 'seconds'",
        "each": "json_array_elements",
        "matches": "suggestions.evidence -> 'videos'",
        "key": "cited.value ->> 0",
    },
}
