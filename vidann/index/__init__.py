"""Finds similar shots."""

from vidann.index.exact import ExactSearcher
from vidann.index.points import Points
from vidann.index.searcher import (
    Ask,
    Root,
    Shard,
    ShardedSearcher,
    bin_points,
    build_searcher,
    build_shard,
    local_searcher,
    sample_size,
    train_root,
)

__all__ = [
    "Ask",
    "ExactSearcher",
    "Points",
    "Root",
    "Shard",
    "ShardedSearcher",
    "bin_points",
    "build_searcher",
    "build_shard",
    "local_searcher",
    "sample_size",
    "train_root",
]
