"""The ways to train a detector: vidann's own, and the paper's six runs. Importing this loads nothing numeric."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vidann.concepts.interface import Detectors, Training
    from vidann.core.arrays import Arrays

_LEARNED, _PAPER = "vidann.concepts.learned", "vidann.concepts.paper"


@dataclass(frozen=True, slots=True)
class Run:
    module: str
    weak: bool
    """Whether it learns from the videos that the query matches, rather than from shots that were judged."""
    models: tuple[str, ...] = ()
    """The paper's models whose scores are fused."""

    @property
    def needs_keyframes(self) -> bool:
        return self.module == _PAPER

    def train(self, training: "Training") -> "Detectors":
        detectors: Detectors = import_module(self.module).train(training, self)
        return detectors

    def load(self, arrays: "Arrays") -> "Detectors":
        detectors: Detectors = import_module(self.module).load(arrays)
        return detectors


DEFAULT_RUN, JUDGED_RUN = "learned", "learned-shots"
RUNS = {
    DEFAULT_RUN: Run(_LEARNED, weak=True),
    JUDGED_RUN: Run(_LEARNED, weak=False),
    "tv-m": Run(_PAPER, weak=False, models=("maxent",)),
    "tv-mf": Run(_PAPER, weak=False, models=("maxent", "colour-texture", "motion")),
    "tv-s": Run(_PAPER, weak=False, models=("svm",)),
    "tv-sf": Run(_PAPER, weak=False, models=("svm", "colour-texture", "motion")),
    "youtube-s": Run(_PAPER, weak=True, models=("svm",)),
    "youtube-m": Run(_PAPER, weak=True, models=("maxent",)),
}
