"""The default model: for each situation that an upload can be in, the part that did best there on held-out videos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Ints, pack_json, unpack_json
from vidann.core.suggestions import Evidence
from vidann.metrics.ranking import top_lists
from vidann.models.batch import Batch
from vidann.models.interface import TagModel
from vidann.models.trials import POSITION_WEIGHTS, Situation, Training, situations_of
from vidann.text.sparse import entry_rows, select


@dataclass(frozen=True, slots=True)
class Fusion:
    parts: Mapping[str, TagModel]
    held_out: Mapping[str, Mapping[str, float]]
    """Each part's measure, by situation, for the situations that the library could put to the test."""

    @classmethod
    def fit(cls, training: Training, parts: Mapping[str, TagModel]) -> Self:
        held_out = {
            situation.value: {
                name: trial.measure(top_lists(part.score(trial.batch), len(POSITION_WEIGHTS))[0])
                for name, part in parts.items()
            }
            for situation, trial in training.trials.items()
        }
        return cls(parts, held_out)

    def choice(self, situation: Situation) -> str:
        measures = self.held_out.get(situation, {})
        return max(self.parts, key=lambda name: measures.get(name, 0))

    def score(self, batch: Batch) -> csr_array:
        fused = csr_array((len(batch), len(batch.corpus.vocabulary)))
        for name, served in self._served(batch).items():
            scores = self.parts[name].score(batch)
            fused = fused + select(scores, served[entry_rows(scores)])
        return fused

    def explain(self, batch: Batch, words: Sequence[Ints]) -> list[list[Evidence]]:
        evidence: list[list[Evidence]] = [[] for _ in words]
        for name, served in self._served(batch).items():
            found = self.parts[name].explain(
                batch, [own if served[query] else own[:0] for query, own in enumerate(words)]
            )
            for query in np.flatnonzero(served):
                evidence[query] = found[query]
        return evidence

    def summary(self) -> dict[str, Any]:
        return {"chosen": {one.value: self.choice(one) for one in Situation}, "held_out": self.held_out}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"held_out": pack_json(self.held_out)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, parts: Mapping[str, TagModel]) -> Self:
        return cls(parts, unpack_json(arrays["held_out"]))

    def _served(self, batch: Batch) -> dict[str, NDArray[np.bool_]]:
        choices = [self.choice(situation) for situation in situations_of(batch)]
        return {name: np.array(choices) == name for name in dict.fromkeys(choices)}
