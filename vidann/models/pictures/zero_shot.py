"""Tags that are recognised by their names alone, through the encoder's text tower."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from vidann.core.arrays import Arrays, Floats, Ints
from vidann.models.batch import Batch
from vidann.models.corpus import TAG_USES, Corpus
from vidann.models.pictures.linear import LinearModel, Sight
from vidann.models.pictures.views import Views, pooled, unit
from vidann.models.trials import Training
from vidann.text.sparse import find

_UNSEEN_VIDEOS = 10


@dataclass(frozen=True, eq=False)
class ZeroShot(LinearModel):
    words: NDArray[np.int32]
    table: Floats  # (tags, the encoder's width + 2) the tag's vector over its spread; its offset; its spread

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        corpus, priors = training.corpus, training.priors
        wanted = _most_wanted(corpus)
        if priors.tag_vectors is None or not len(wanted):
            return None
        vectors = priors.tag_vectors([corpus.vocabulary.spelling(word) for word in wanted])
        named = np.flatnonzero(vectors.any(axis=1))
        if not len(named):
            return None
        named = named[np.argsort(wanted[named])]
        vectors = vectors[named]
        background = np.float32([pooled(rows) for rows in priors.background if len(rows)]).reshape(-1, vectors.shape[1])
        cosines = vectors @ background.T
        count = len(background) + _UNSEEN_VIDEOS
        means = cosines.sum(axis=1) / count
        spreads = np.sqrt(
            (((cosines - means[:, None]) ** 2).sum(axis=1) + _UNSEEN_VIDEOS * 0.5 / vectors.shape[1]) / count
        )
        table = np.column_stack([vectors / spreads[:, None], -means / spreads, spreads])
        return cls(wanted[named].astype(np.int32), table.astype(np.float32))

    def cues(self, batch: Batch, candidates: csr_array) -> Floats:
        readings = self._read(batch, candidates)
        return np.stack([readings.whole, readings.best_stretch, readings.best_row, readings.last_coefficient], axis=1)

    def similarity(self, words: Ints) -> Floats:
        """(words, words) the cosines between these tags' text vectors. 0 for a tag that has none."""
        places = find(self.words, words)
        vectors = unit(self.table[places, :-2]) * (places >= 0)[:, None]
        cosines: Floats = vectors @ vectors.T
        return cosines

    def summary(self) -> dict[str, Any]:
        return {"tags": len(self.words)}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"words": self.words, "table": self.table}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**arrays)

    def _see(self, batch: Batch, queries: Sequence[int], views: Sequence[Views]) -> list[Sight]:
        return [
            Sight(
                np.pad(one.vectors, ((0, 0), (0, 2)), constant_values=((0, 0), (0, 0)))
                + np.eye(self.table.shape[1], dtype=np.float32)[-2],
                one.overviews,
            )
            for one in views
        ]

    def _chances(self, batch: Batch, candidates: csr_array) -> Floats:
        readings = self._read(batch, candidates)
        chances: Floats = expit(readings.best_stretch + readings.best_row / 2 - 6)
        return chances


def _most_wanted(corpus: Corpus) -> Ints:
    """The added tags, then the site's own by their uses, then the starter tags."""
    words = np.flatnonzero(corpus.tags & corpus.offered)
    return words[np.lexsort((-corpus.totals[TAG_USES][words], corpus.starter[words], ~corpus.added[words]))]
