"""What a tag model must do. To add one, write it in a file of its own and name it in `names.PARTS`."""

from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Floats, Ints
from vidann.core.suggestions import Evidence
from vidann.models.batch import Batch
from vidann.models.trials import Training


class Scorer(Protocol):
    def score(self, batch: Batch) -> csr_array:
        """(queries, words) in (0, 1]. A word that is absent is no candidate, and none of `batch.known` is one.

        A query's scores do not depend on the others in its batch, nor on the videos that it leaves out.
        """


class Explainer(Scorer, Protocol):
    def explain(self, batch: Batch, words: Sequence[Ints]) -> list[list[Evidence]]:
        """For each query, the evidence for each of the given words."""


@runtime_checkable
class Advisor(Protocol):
    """A model that can tell the fusion more than its own best scores. This is optional."""

    def cues(self, batch: Batch, candidates: csr_array) -> Floats:
        """(candidates.nnz, a fixed width) raw features of every candidate; NaN where there is nothing to say."""


class TagModel(Explainer, Protocol):
    """Its scores are taken as rough chances. One whose scores only rank says so with a class attribute `rough`."""

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        """None if the library gives it nothing to work with."""

    def summary(self) -> dict[str, Any]:
        """What was learnt, in brief, as JSON."""

    def to_arrays(self) -> dict[str, NDArray[Any]]: ...

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...
