"""The candidates that any part proposes for a batch, and all that is known of each. No part is known by name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import logit

from vidann.core.arrays import Floats, Ints
from vidann.models.batch import Batch
from vidann.models.company import company, leaders_of
from vidann.models.corpus import TAG_USES
from vidann.models.interface import Advisor, Scorer
from vidann.models.rejections import Rejections
from vidann.text.sparse import entry_rows, find, select, strongest, with_data

# The ranker reads this many for each video. Far fewer would do for its list, but not for finding a rare tag's videos.
MAX_CANDIDATES = 512
# Scores are held this far from 0 and 1, where their log odds would be endless.
_EDGES = (1e-6, 1 - 1e-3)
# Against its rejections, a tag starts with the credit of this many uses, so that one reviewer's no does not sink it.
_CREDIT = 2
# In the fixed combination, a score that only ranks counts for this much of one that is meant as a chance.
_ROUGH_SHARE = 0.1
_MIN_USES = 1e-3


@dataclass(frozen=True, slots=True)
class Gathered:
    batch: Batch
    parts: Sequence[Scorer]
    plain: csr_array  # (queries, words) each candidate's score in the fixed combination
    leaders: csr_array  # (queries, words) see `company`
    scores: Floats  # (candidates, parts) 0 where the part did not propose it
    best: Floats  # (queries, parts) each part's highest score
    sums: Floats  # (queries, parts)
    uses: NDArray[np.float64]  # (candidates,) the groups that have it as a tag
    rejections: Ints  # (candidates,)

    @classmethod
    def of(cls, batch: Batch, parts: Sequence[Scorer], rejections: Rejections) -> Self:
        proposals = [batch.scores(part) for part in parts]
        empty = csr_array((len(batch), len(batch.corpus.vocabulary)), dtype=np.bool_)
        union = sum((one.astype(np.bool_) for one in proposals), empty).sorted_indices()
        union = select(union, batch.allows(entry_rows(union), union.indices))
        uses = batch.counts.total(TAG_USES, entry_rows(union), union.indices)
        kept = (uses > _MIN_USES) | batch.corpus.listed[union.indices] | (not batch.corpus.tags.any())
        union, uses = select(union, kept), uses[kept]

        queries, cells = entry_rows(union), _cells(union)
        scores = np.zeros((union.nnz, len(parts)), np.float32)
        best, sums = np.zeros((2, len(batch), len(parts)), np.float32)
        for column, one in enumerate(proposals):
            places = find(cells, _cells(one))
            scores[places[places >= 0], column] = one.data[places >= 0]
            np.maximum.at(best[:, column], queries, scores[:, column])
            sums[:, column] = np.bincount(queries, scores[:, column], len(batch))

        # Halfway between the keenest part and the mean of those that spoke. Most know nothing of a tag with no uses.
        weights = np.array(list(map(weight_of, parts)))
        keenest = (scores * weights).max(axis=1, initial=0)
        mean = scores @ weights / np.maximum((best > 0) @ weights, 1)[queries]
        refusals = rejections.groups(batch, queries, union.indices)
        plain = (
            np.where(uses > _MIN_USES, (keenest + mean) / 2, keenest) * (uses + _CREDIT) / (uses + _CREDIT + refusals)
        )
        plain = np.clip(plain * np.where(batch.corpus.starter[union.indices], batch.corpus.starter_share, 1), *_EDGES)
        union = with_data(union, plain)
        whole = cls(
            batch, parts, union, leaders_of(select(union, uses > _MIN_USES)), scores, best, sums, uses, refusals
        )
        kept = np.zeros(union.nnz, np.bool_)
        kept[strongest(with_data(union, np.arange(union.nnz)), plain, MAX_CANDIDATES).data] = True
        return whole.select(kept)

    @property
    def queries(self) -> Ints:
        return entry_rows(self.plain)

    @property
    def learnt(self) -> NDArray[np.bool_]:
        """The candidates that the site's videos can teach about. One that nobody has used yet is wrong on them all."""
        corpus, words = self.batch.corpus, self.plain.indices
        learnt: NDArray[np.bool_] = ((self.uses > _MIN_USES) | ~corpus.added[words]) & ~corpus.starter[words]
        return learnt

    def select(self, kept: NDArray[np.bool_]) -> Self:
        return replace(
            self,
            plain=select(self.plain, kept),
            scores=self.scores[kept],
            uses=self.uses[kept],
            rejections=self.rejections[kept],
        )

    def features(self) -> Floats:
        """(candidates, features) NaN where there is nothing to say. None is a rank, which rounding could flip."""
        batch, queries, words = self.batch, self.queries, self.plain.indices
        scores, best, sums = (np.where(own > 0, own, np.nan) for own in (self.scores, self.best, self.sums))
        tags, text = np.array([(len(one.tags), len(one.words)) for one in batch.annotations]).reshape(-1, 2).T
        shown = np.column_stack([batch.row_counts, tags, np.diff(batch.tags.indptr), text])
        columns = [
            logit(self.plain.data),
            logit(np.clip(scores, *_EDGES)),
            np.sqrt(self.scores),
            np.log(np.maximum(scores / best[queries], _EDGES[0])),
            np.hstack([np.log(best), np.log(sums), np.log(np.where(shown > 0, shown, np.nan))])[queries],
            np.log(self.uses + 1),
            self.uses / np.maximum(batch.counts.uses(queries, words), np.maximum(self.uses, 1)),
            np.log1p(self.rejections),
            company(batch, self.leaders, self.plain),
            *(part.cues(batch, self.plain) for part in self.parts if isinstance(part, Advisor)),
        ]
        return np.column_stack([own.astype(np.float32, copy=False) for own in columns])


def weight_of(part: Scorer) -> float:
    return _ROUGH_SHARE if getattr(part, "rough", False) else 1.0


def _cells(matrix: csr_array) -> Ints:
    cells: Ints = entry_rows(matrix) * np.int64(matrix.shape[1]) + matrix.indices
    return cells
