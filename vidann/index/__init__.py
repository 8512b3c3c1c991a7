"""Finds similar shots, with a hybrid spill tree whose leaves are dealt out to shards."""

from vidann.index.exact import ExactSearcher
from vidann.index.points import Points
from vidann.index.root import Root
from vidann.index.searcher import Ask, ShardedSearcher, build_searcher, build_shards, local_searcher
from vidann.index.shard import Shard, bin_points, build_shard
from vidann.index.training import sample_size, train_root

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
    "build_shards",
    "local_searcher",
    "sample_size",
    "train_root",
]
