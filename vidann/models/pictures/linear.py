"""What the ridge and the zero-shot model share: a tag's strength in a view is a product of two vectors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Floats, Ints
from vidann.core.suggestions import Evidence
from vidann.index.products import Products
from vidann.models.batch import Batch
from vidann.models.pictures.evidence import seen_during, similar_videos
from vidann.models.pictures.kernel import chunks
from vidann.models.pictures.views import Views
from vidann.text.sparse import entry_rows, find, incidence, row_columns, select, with_data

# Only the overviews meet every tag. The rows are then read for this many.
MAX_CANDIDATES = 512
# Strengths that are held at once, while every tag is tried.
_MAX_CELLS = 6_000_000
# A larger table is tried through int8 codes. They only choose the candidates, which are then read exactly.
_MAX_EXACT_CELLS = 20_000_000
_MIN_CHANCE = 1e-7


@dataclass(frozen=True, slots=True, eq=False)
class Sight:
    """One video, as one model sees it."""

    features: Floats  # (views, the width of the model's table) in the order of `Views`
    overviews: int
    unlearnt: Sequence[tuple[Ints, Floats]] = ()
    """Sorted places in the table, and what the videos left out added to them."""

    def coefficients(self, table: Floats, places: Ints) -> Floats:
        coefficients = table[places]
        for changed, sums in self.unlearnt:
            found = find(changed, places)
            coefficients[found >= 0] -= sums[found[found >= 0]]
        return coefficients


@dataclass(frozen=True, slots=True)
class Readings:
    """The strengths of pairs of a query and a tag. NaN where the query has no pictures or the model lacks the tag."""

    whole: Floats
    best_stretch: Floats
    """In a short video, the same as `whole`."""
    best_row: Floats
    mean_row: Floats
    stretches: Floats
    """How many the best was picked from."""
    last_coefficient: Floats


class LinearModel(ABC):
    words: NDArray[np.int32]  # (tags,) sorted numbers in the vocabulary
    table: Floats  # (tags, width) the last two columns are an offset, and a figure that no view weighs

    @abstractmethod
    def _see(self, batch: Batch, queries: Sequence[int], views: Sequence[Views]) -> list[Sight]: ...

    @abstractmethod
    def _chances(self, batch: Batch, candidates: csr_array) -> Floats:
        """For each candidate. NaN rules it out."""

    def score(self, batch: Batch) -> csr_array:
        candidates = self._candidates(batch)
        chances = self._chances(batch, candidates)
        kept = np.isfinite(chances) & batch.allows(entry_rows(candidates), candidates.indices)
        return select(with_data(candidates, np.maximum(chances, _MIN_CHANCE)), kept)

    def explain(self, batch: Batch, words: Sequence[Ints]) -> list[list[Evidence]]:
        evidence = []
        for query, (sight, matches) in enumerate(zip(self._sights(batch), similar_videos(batch, words), strict=True)):
            own = [Evidence()] * len(words[query])
            places = find(self.words, words[query])
            if sight:
                strengths = sight.coefficients(self.table, places[places >= 0]) @ sight.features[sight.overviews :].T
                for place, by_row in zip(np.flatnonzero(places >= 0), strengths, strict=True):
                    if seconds := seen_during(batch.videos[query].rows.spans, by_row):
                        own[place] = Evidence(seconds, matches[place])
            evidence.append(own)
        return evidence

    def _read(self, batch: Batch, candidates: csr_array) -> Readings:
        readings = np.full((6, candidates.nnz), np.nan, np.float32)
        for query, sight in enumerate(self._sights(batch)):
            if not sight:
                continue
            places = find(self.words, row_columns(candidates, query))
            coefficients = sight.coefficients(self.table, places[places >= 0])
            overviews, rows = np.split(sight.features @ coefficients.T, [sight.overviews])
            stretches = overviews[1:] if len(overviews) > 1 else overviews
            readings[:, candidates.indptr[query] + np.flatnonzero(places >= 0)] = (
                overviews[0],
                stretches.max(axis=0),
                rows.max(axis=0),
                rows.mean(axis=0),
                np.full(len(coefficients), len(stretches)),
                coefficients[:, -1],
            )
        return Readings(*readings)

    def _candidates(self, batch: Batch) -> csr_array:
        sights = self._sights(batch)
        seen = list(dict.fromkeys(filter(None, sights)))
        chosen: dict[Sight | None, Ints] = {None: self.words[:0]}
        offered = batch.offered[self.words]
        words = self.words[offered]
        if len(words) <= MAX_CANDIDATES:
            chosen |= dict.fromkeys(seen, words)
        else:
            for sight, strengths in zip(seen, self._strongest_overviews(seen), strict=True):
                chosen[sight] = words[np.sort(np.argpartition(-strengths[offered], MAX_CANDIDATES)[:MAX_CANDIDATES])]
        return incidence([chosen[sight] for sight in sights], len(batch.corpus.vocabulary))

    def _strongest_overviews(self, sights: Sequence[Sight]) -> Iterator[Floats]:
        """For each sight, every tag's strength where it is strongest. Many share each pass over the table."""
        if not sights:
            return
        overviews = np.concatenate([sight.features[: sight.overviews] for sight in sights])
        passes = (
            self._strengths(overviews[some]) for some in chunks(len(overviews), _MAX_CELLS // len(self.table) + 1)
        )
        views = (strengths for block in passes for strengths in block)
        for sight in sights:
            strongest = np.full(len(self.table), -np.inf, np.float32)
            for features, strengths in zip(sight.features[: sight.overviews], views, strict=False):
                for changed, sums in sight.unlearnt:
                    strengths[changed] -= sums @ features
                np.maximum(strongest, strengths, out=strongest)
            yield strongest

    def _strengths(self, views: Floats) -> Floats:
        if self.table.size <= _MAX_EXACT_CELLS:
            return views @ self.table.T
        products, offsets = self._coded
        strengths = products.with_each(views[:, :-2])
        for own, weight in zip(strengths, views[:, -2], strict=True):
            own += weight * offsets
        return strengths

    @cached_property
    def _coded(self) -> tuple[Products, Floats]:
        """The offsets are of another size than the rest, and would coarsen their codes."""
        return Products.of(self.table[:, :-2]), self.table[:, -2].copy()

    def _sights(self, batch: Batch) -> list[Sight | None]:
        return batch.shared(_sights, self)


def _sights(batch: Batch, model: LinearModel) -> list[Sight | None]:
    """Queries that differ only in their words are looked at once."""
    firsts: dict[tuple[int, int, int], int] = {}
    twins = [firsts.setdefault((one.key, one.group, id(one.rows)), place) for place, one in enumerate(batch.videos)]
    queries = [query for query in firsts.values() if batch.row_counts[query]]
    views = [Views.of(batch.videos[query].rows) for query in queries]
    sights = dict(zip(queries, model._see(batch, queries, views) if queries else [], strict=True))
    return [sights.get(twin) for twin in twins]
