"""The corpus's counts as each query may see them: without its own share, nor that of the hidden videos."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.core.neighbours import NOBODY, LeaveOut
from vidann.models.corpus import USES, Corpus, tally
from vidann.text.sparse import entry_rows, find, select, summing, values_at

# What is left of a single-precision count once all its shares are taken out, at most.
_ROUNDING = 1e-3


class Counts:
    def __init__(self, corpus: Corpus, leave_out: LeaveOut) -> None:
        self._corpus = corpus
        hidden = find(corpus.keys, leave_out.hidden)
        hidden = np.sort(hidden[hidden >= 0])
        self._hidden_weights = abs(corpus.weights[hidden])
        gone = tally(corpus.weights[hidden], corpus.row_counts[hidden])
        self.totals = corpus.totals - np.stack([part.sum(axis=0) for part in gone]) if len(hidden) else corpus.totals
        """(3, words) without the hidden videos, but with every query's own share."""

        # Queries that leave out the same videos have one owner, so that a large group is read once.
        alone = np.where(leave_out.groups == NOBODY, leave_out.videos, NOBODY)
        owners, self._owners = np.unique(np.stack([alone, leave_out.groups], 1), axis=0, return_inverse=True)
        member_owners, places = _members(corpus, owners)
        shown = find(hidden, places) < 0
        self._member_owners, places = member_owners[shown], places[shown]
        self._own_weights = abs(corpus.weights[places])
        by_owner = summing(self._member_owners, len(owners))
        shares = tally(corpus.weights[places], corpus.row_counts[places])
        self._own = [(by_owner @ part).sorted_indices() for part in shares]

        own_groups = (by_owner @ corpus.group_shares[places])[self._owners]
        self.groups = np.maximum(corpus.group_count - corpus.group_shares[hidden].sum() - own_groups, 1)
        """(queries,) the paper's N."""
        self.all_uses = np.maximum(self.totals[USES].sum() - self._own[USES].sum(axis=1)[self._owners], 1)
        """(queries,) the sum of N(w) over the vocabulary."""

    def total(self, kind: int, queries: Ints, words: Ints) -> NDArray[np.float64]:
        """One of the totals of `tally`, for each pair of a query and a word."""
        left: NDArray[np.float64] = self.totals[kind][words] - values_at(self._own[kind], self._owners[queries], words)
        return np.maximum(left, 0)

    def uses(self, queries: Ints, words: Ints) -> NDArray[np.float64]:
        """N(w), or 0 for a word that only the videos left out brought into the vocabulary."""
        uses = self.total(USES, queries, words)
        needed = np.where(self._corpus.added[words], 1, self._corpus.min_count)
        return np.where(uses > needed - 1 + _ROUNDING, uses, 0)

    def pairs(self, queries: Ints, words: Ints) -> csr_array:
        """A row of N(w, partner) for each pair of a query and a word."""
        width = np.int64(len(self._corpus.vocabulary))
        own = self._own_weights
        wanted, places = np.unique(self._owners[queries] * width + words, return_inverse=True)
        members = entry_rows(own)
        found = find(wanted, self._member_owners[members] * width + own.indices)
        kept = found >= 0
        having = csr_array((own.data[kept], (found[kept], members[kept])), shape=(len(wanted), own.shape[0]))
        pairs = self._corpus.pairs[words] - (having @ own).sorted_indices()[places]
        if self._hidden_weights.nnz:
            distinct, places = np.unique(words, return_inverse=True)
            hidden = self._hidden_weights
            pairs = pairs - (hidden.T.tocsr()[distinct] @ hidden).sorted_indices()[places]
        return select(pairs, pairs.data > _ROUNDING)


def untaught(corpus: Corpus, hidden: Sequence[int]) -> list[str]:
    """The keys that leave the vocabulary with the hidden videos."""
    nobody, words = np.array([NOBODY]), np.flatnonzero(~corpus.listed)
    counts = Counts(corpus, LeaveOut(nobody.astype(np.int32), nobody, np.array(hidden, np.int32)))
    return [corpus.vocabulary.key(word) for word in words[counts.uses(np.zeros_like(words), words) == 0]]


def _members(corpus: Corpus, owners: Ints) -> tuple[Ints, Ints]:
    """The places of the videos that each (video, NOBODY) or (NOBODY, group) covers, after the owner of each."""
    alone, grouped = find(corpus.keys, owners[:, 0]), np.flatnonzero(owners[:, 1] != NOBODY)
    of_groups, places = corpus.members(owners[grouped, 1])
    member_owners = np.concatenate([grouped[of_groups], np.flatnonzero(alone >= 0)])
    order = np.argsort(member_owners, kind="stable")
    return member_owners[order], np.concatenate([places, alone[alone >= 0]])[order]
