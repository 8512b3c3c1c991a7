import numpy as np
import pytest
from scipy.sparse import csr_array

from vidann.text import cooccurrence
from vidann.text.cooccurrence import count_pairs, group_weights


@pytest.fixture
def annotated():
    return (np.random.default_rng(0).random((60, 12)) < 0.3).astype(np.float32)


def pairs_of(annotated, groups, **options):
    return count_pairs(group_weights(csr_array(annotated), groups), **options).toarray()


def test_independent_videos_give_plain_counts_in_blocks_of_any_size(annotated, monkeypatch):
    monkeypatch.setattr(cooccurrence, "_BLOCK_PAIRS", 30)
    np.testing.assert_allclose(pairs_of(annotated, np.arange(60)), annotated.T @ annotated)


def test_a_group_counts_at_most_once(annotated):
    groups = np.arange(60) % 7
    using = np.array([annotated[groups == group].any(axis=0) for group in range(7)], float)
    pairs = pairs_of(annotated, groups)
    np.testing.assert_allclose(pairs.diagonal(), using.sum(axis=0), rtol=1e-5)
    assert (pairs <= using.T @ using + 1e-5).all()


def test_pruning_keeps_exact_counts_of_a_few_partners(annotated):
    full, pruned = pairs_of(annotated, np.arange(60)), pairs_of(annotated, np.arange(60), max_partners=3)
    assert ((pruned > 0).sum(axis=1) == 3).all()
    assert pruned.diagonal().all()
    np.testing.assert_allclose(pruned[pruned > 0], full[pruned > 0])


@pytest.mark.parametrize("entries", [1, 50, 10_000])
def test_a_groups_shares_of_a_word_add_up_to_one_in_blocks_of_any_size(monkeypatch, entries):
    monkeypatch.setattr("vidann.text.cooccurrence.BLOCK_ENTRIES", entries)
    rng = np.random.default_rng(0)
    having, groups = rng.random((200, 12)) < 0.2, rng.integers(70, size=200)
    shares = group_weights(csr_array(having), groups).toarray() ** 2
    assert shares == pytest.approx(having / np.maximum((groups[:, None] == groups) @ having.astype(int), 1))
