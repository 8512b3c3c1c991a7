"""Counts of groups, as each query may see them: without the teachers that it leaves out."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Floats, Ints, nest, unnest
from vidann.core.neighbours import NOBODY
from vidann.models.batch import Batch
from vidann.text.cooccurrence import group_weights
from vidann.text.sparse import column_sums, entry_rows, find, matrix_from_arrays, matrix_to_arrays

# What is left of a single-precision count once all its shares are taken out, at most.
ROUNDING = 1e-3


@dataclass(frozen=True, slots=True)
class Tally:
    """How many groups have each feature. The videos of a group that have it share one count."""

    shares: csr_array  # (videos, features)
    totals: Floats  # (features,)

    @classmethod
    def of(cls, having: csr_array, groups: Ints) -> Self:
        shares = group_shares(having, groups)
        return cls(shares, column_sums(shares).round().astype(np.float32))

    def left_out(self, batch: Batch, queries: Ints, features: Ints) -> csr_array:
        """(pairs, videos) for each pair of a query and a feature, the shares that the query must not count."""
        owners, member_owners, members, hidden = batch.shared(_left_out)
        own = self._held(member_owners, members, owners[queries], features)
        return own + self._held(0 * hidden, hidden, 0 * queries, features) if len(hidden) else own

    def remaining(self, features: Ints, left_out: csr_array) -> Floats:
        counts = self.totals[features] - left_out.sum(axis=1)
        return np.where(counts > ROUNDING, counts, 0).astype(np.float32)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {**nest("shares", matrix_to_arrays(self.shares)), "totals": self.totals}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(matrix_from_arrays(unnest("shares", arrays), len(arrays["totals"])), arrays["totals"])

    def _held(self, member_owners: Ints, members: Ints, owners: Ints, features: Ints) -> csr_array:
        width = np.int64(self.shares.shape[1])
        wanted, back = np.unique(owners * width + features, return_inverse=True)
        own = self.shares[members]
        rows = entry_rows(own)
        places = find(wanted, member_owners[rows] * width + own.indices)
        kept = places >= 0
        cells = places[kept].astype(np.int32), members[rows[kept]].astype(np.int32)
        return csr_array((own.data[kept], cells), shape=(len(wanted), self.shares.shape[0]))[back]


def group_shares(having: csr_array, groups: Ints) -> csr_array:
    weights = group_weights(having, groups)
    weights.data **= 2
    return weights


def _left_out(batch: Batch) -> tuple[Ints, Ints, Ints, Ints]:
    """Each query's owner; each owner beside each teacher that it leaves out; and the teachers hidden from all."""
    corpus, leave_out = batch.corpus, batch.leave_out
    hidden = find(corpus.keys, leave_out.hidden)
    grouped = leave_out.groups != NOBODY
    # Queries of one group have one owner, so that a large group is read once.
    groups, group_owners = np.unique(leave_out.groups[grouped], return_inverse=True)
    owners = len(groups) + np.arange(len(batch))
    owners[grouped] = group_owners
    of_groups, in_groups = corpus.members(groups)
    alone = np.where(grouped, -1, find(corpus.keys, leave_out.videos))
    member_owners = np.concatenate([of_groups, owners[alone >= 0]])
    members = np.concatenate([in_groups, alone[alone >= 0]])
    shown = ~np.isin(members, hidden)
    return owners, member_owners[shown], members[shown], hidden[hidden >= 0]
