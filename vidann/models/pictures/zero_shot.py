"""Tags that are recognised by their names alone, through the encoder's text tower. No video's tags are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from vidann.core.arrays import Arrays, Floats, Ints
from vidann.models.batch import Batch
from vidann.models.corpus import TAG_USES, Corpus
from vidann.models.pictures.linear import LinearModel, Sight
from vidann.models.pictures.standards import ORDINARY_WORDS, detectors
from vidann.models.pictures.views import Views, pooled
from vidann.models.trials import Training

# A view that looks more like one of these than ordinary footage ever does shows nothing, and its strengths shrink.
NOTHING = ("black screen", "blank screen", "plain grey background", "grey noise", "static noise")
_ORDINARY_NOTHING = 3.0
# Imaginary tags of ordinary strength, so that one strong tag of a short list does not make its video look loud.
_TAGS_FOR_LOUDNESS = 50
_BEST_ROW_SHARE = 1 / 3
# The best of n stretches is this much times log(n) higher by luck alone.
_LUCK = 0.25
# Log odds rise this fast with the strength, and are even at the second figure.
_SLOPE, _EVEN = 1.1, 4.7
# That is for a list of the middle length. Each tag of a short list is likelier, as it was chosen for these videos.
_LIST_LENGTHS = (20, 400, 1500)


@dataclass(frozen=True, eq=False)
class ZeroShot(LinearModel):
    words: NDArray[np.int32]
    table: Floats  # see `detectors`
    moments: Floats  # (width + 2, width + 2) gives a view's mean squared strength over all the tags
    nothing: Floats  # the detectors of `NOTHING`

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        corpus, priors = training.corpus, training.priors
        wanted, ordinary = _most_wanted(corpus), ORDINARY_WORDS.split()
        if priors.tag_vectors is None or not len(wanted):
            return None
        vectors = priors.tag_vectors([*ordinary, *NOTHING, *map(corpus.vocabulary.spelling, wanted)])
        shared, nothing, vectors = np.split(vectors, [len(ordinary), len(ordinary) + len(NOTHING)])
        named = np.flatnonzero(vectors.any(axis=1))
        if not len(named):
            return None
        named = named[np.argsort(wanted[named])]
        background = np.array([pooled(rows) for rows in priors.background if len(rows)], np.float32)
        both = detectors(np.concatenate([nothing, vectors[named]]), shared, background.reshape(-1, vectors.shape[1]))
        nothing, table = np.split(both, [len(NOTHING)])
        return cls(wanted[named].astype(np.int32), table, table.T @ table / (len(table) + _TAGS_FOR_LOUDNESS), nothing)

    def cues(self, batch: Batch, candidates: csr_array) -> Floats:
        """The strength in the whole video and in its parts; the tag's spread, which is wide if it is often seen."""
        readings = self._read(batch, candidates)
        strengths = (readings.whole, readings.best_stretch, readings.best_row, readings.mean_row)
        return np.stack([*strengths, readings.last_coefficient], axis=1)

    def summary(self) -> dict[str, Any]:
        return {"tags": len(self.words)}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"words": self.words, "table": self.table, "moments": self.moments, "nothing": self.nothing}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**arrays)

    def _see(self, batch: Batch, queries: Sequence[int], views: Sequence[Views]) -> list[Sight]:
        """A view that shows nothing is turned down, and so is one that excites every tag."""
        ordinary = _TAGS_FOR_LOUDNESS / (len(self.table) + _TAGS_FOR_LOUDNESS)
        vectors = np.concatenate([one.vectors for one in views])
        features = np.hstack([vectors, np.tile(np.array([1, 0], np.float32), (len(vectors), 1))])
        loudness = ((features @ self.moments * features).sum(axis=1) + ordinary) ** 0.25
        emptiness = np.maximum((features @ self.nothing.T).max(axis=1) - _ORDINARY_NOTHING, 0)
        features /= (loudness * (1 + emptiness / 2))[:, None]
        by_query = np.split(features, np.cumsum([len(one.vectors) for one in views])[:-1])
        return [Sight(own, one.overviews) for own, one in zip(by_query, views, strict=True)]

    def _chances(self, batch: Batch, candidates: csr_array) -> Floats:
        readings = self._read(batch, candidates)
        luck = _LUCK * np.log(readings.stretches)
        overall = np.maximum(readings.whole, readings.best_stretch - luck)
        strengths = overall + _BEST_ROW_SHARE * (readings.best_row - luck - overall)
        shortest, usual, longest = _LIST_LENGTHS
        brevity = log(usual / min(max(len(self.words), shortest), longest)) / 3
        chances: Floats = expit(_SLOPE * (strengths - _EVEN) + brevity)
        return chances


def _most_wanted(corpus: Corpus) -> Ints:
    """The added tags, then the site's own by their uses, then the starter tags."""
    words = np.flatnonzero(corpus.tags & corpus.offered)
    return words[np.lexsort((-corpus.totals[TAG_USES][words], corpus.starter[words], ~corpus.added[words]))]
