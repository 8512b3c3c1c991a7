import numpy as np

from vidann.core.groups import group_number
from vidann.metrics.folds import fold_of, spread_sample


def test_folds_are_even():
    folds = fold_of(np.array([group_number(f"channel {n}", "") for n in range(1000)]), 5)
    assert np.bincount(folds).min() > 160


def test_a_sample_is_not_filled_by_one_group():
    groups = np.concatenate([np.zeros(1000, int), np.arange(1, 11)])
    assert sorted(groups[spread_sample(groups, 11, 3, np.arange(len(groups)))]) == list(range(11))
    assert len(set(spread_sample(groups, 100, 3, np.arange(len(groups))))) == 13
