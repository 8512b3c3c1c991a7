"""The catalog's tables. Times are seconds since 1970 on the database's clock."""

from vidann.storage.schema import copies, search
from vidann.storage.schema.archive import backups, journal, library, owed_privacy, removals, videos
from vidann.storage.schema.base import REVISION, VERSION_TABLE, tables
from vidann.storage.schema.learning import (
    annotations,
    changes,
    codebooks,
    concepts,
    decisions,
    features,
    hits,
    packs,
    reports,
    shot_labels,
    snapshots,
    suggestions,
    tag_rules,
)
from vidann.storage.schema.running import counters, leases, listings, manifests, nodes, readings, tallies, uploads, work

__all__ = [
    "REVISION",
    "VERSION_TABLE",
    "annotations",
    "backups",
    "changes",
    "codebooks",
    "concepts",
    "copies",
    "counters",
    "decisions",
    "features",
    "hits",
    "journal",
    "leases",
    "library",
    "listings",
    "manifests",
    "nodes",
    "owed_privacy",
    "packs",
    "readings",
    "removals",
    "reports",
    "search",
    "shot_labels",
    "snapshots",
    "suggestions",
    "tables",
    "tag_rules",
    "tallies",
    "uploads",
    "videos",
    "work",
]
