"""What the paper's models share: a term from the pictures, times one from the words, tuned on held-out videos."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Ints, pack_json, unpack_json
from vidann.core.suggestions import Evidence
from vidann.metrics.ranking import NO_TAG, best_places
from vidann.models.batch import Batch
from vidann.models.candidates import Candidates, find_candidates
from vidann.models.cues import find_cues, log_lifts
from vidann.models.evidence import picture_evidence, word_evidence
from vidann.models.lookalikes import Doubles, Kernel, find_lookalikes
from vidann.models.trials import POSITION_WEIGHTS, Situation, Training, Trial
from vidann.models.tuning import Knob, Setting, defaults, tune
from vidann.text.sparse import entry_rows, summing, with_data

KNOBS = {
    # 2 sigma², as a share of the usual gap in squared distance from a row's nearest neighbour to its last.
    "width": Knob(0.25, (0.03, 0.06, 0.125, 0.25, 0.5, 1, 2)),
    # How far the log of the kernel at the usual last neighbour lies above the log of epsilon.
    "margin": Knob(8, (-2, 0, 2, 4, 8, 16, 64)),
    "row_damping": Knob(0.5, (0, 0.5, 0.75, 1)),
    "smoothing": Knob(0.5, (0.03, 0.15, 0.5, 0.85, 0.97)),
    "word_damping": Knob(0.5, (0, 0.25, 0.5, 0.75, 1)),
    "rarity": Knob(0.25, (0, 0.25, 0.5, 0.75, 1)),
}
_SHARPNESSES = 2.0 ** np.arange(-5, 1.1, 0.5)
# Far below any threshold, and clear of the numbers that floating point handles slowly.
LOG_FLOOR = -600.0


@dataclass(frozen=True, slots=True)
class PaperModel:
    """With no damping, no rarity and a sharpness of 1, the paper's equations as printed, smoothed."""

    kernel: Kernel
    smoothing: float
    word_damping: float
    """The product over a query's n words is raised to the power n ** -word_damping."""
    rarity: float
    """A word's likelihood is divided by its prior to this power."""
    sharpness: float = 1.0
    """Likelihoods are raised to this power before they are normalised, which changes no ranking."""

    sees_pictures: ClassVar[bool] = True
    sees_words: ClassVar[bool] = True
    tuned: ClassVar[tuple[str, ...]] = tuple(KNOBS)
    """The knobs that are turned. The rest are set to 0 where that switches them off."""

    def picture_term(self, candidates: Candidates) -> Doubles:
        """(queries, places) log p(w_h, pictures), but for a constant of each query. It depends on `kernel` alone."""
        raise NotImplementedError

    def log_votes(self, batch: Batch) -> Doubles:
        """For each pair of a query and a lookalike, how well the two match."""
        lookalikes = batch.shared(find_lookalikes)
        return lookalikes.video_log_lifts(self.kernel) * self.kernel.powers(batch.row_counts)[lookalikes.pair_queries]

    def score(self, batch: Batch) -> csr_array:
        candidates = self._candidates(batch)
        shares = np.exp(_normalised(self.sharpness * self._log_likelihoods(candidates)))
        # A video has several tags. Their expected number among that many draws is squeezed to below 1.
        return candidates.as_matrix(np.tanh(shares * batch.corpus.typical_tags))

    def explain(self, batch: Batch, words: Sequence[Ints]) -> list[list[Evidence]]:
        if self.sees_pictures:
            evidence = picture_evidence(batch, words, self.kernel, self.log_votes(batch))
        else:
            evidence = [[Evidence()] * len(own) for own in words]
        if not self.sees_words:
            return evidence
        return [
            [replace(one, words=cues) for one, cues in zip(seen, said, strict=True)]
            for seen, said in zip(evidence, word_evidence(batch, words), strict=True)
        ]

    @classmethod
    def fit(cls, training: Training) -> Self:
        gap, reach = training.sample.shared(_distance_scale) if cls.sees_pictures else (1.0, 0.0)

        def model(setting: Setting) -> Self:
            values = defaults(KNOBS) | {"row_damping": 0.0, "rarity": 0.0} | setting
            two_variances = gap * values["width"]
            kernel = Kernel(
                (two_variances / 2) ** 0.5, -reach / two_variances - values["margin"], values["row_damping"]
            )
            return cls(kernel, values["smoothing"], values["word_damping"], values["rarity"])

        knobs, trials = {name: KNOBS[name] for name in cls.tuned}, cls._trials(training)
        if not trials:
            return model(defaults(knobs))
        measures = [model(defaults(knobs))._measure_on(trial) for trial in trials]
        best = model(tune(knobs, lambda setting: sum(measure(model(setting)) for measure in measures)))
        fits = sum(best._fit_by_sharpness(trial) for trial in trials)
        return replace(best, sharpness=float(_SHARPNESSES[np.argmax(fits)]))

    def summary(self) -> dict[str, Any]:
        pictures = {
            "sigma": self.kernel.sigma,
            "log_epsilon": self.kernel.log_epsilon,
            "row_damping": self.kernel.damping,
        }
        words = {"smoothing": self.smoothing, "word_damping": self.word_damping}
        seen = (pictures if self.sees_pictures else {}) | (words if self.sees_words else {})
        return seen | {"rarity": self.rarity, "sharpness": self.sharpness}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"parameters": pack_json(asdict(self))}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parameters = unpack_json(arrays["parameters"])
        return cls(**parameters | {"kernel": Kernel(**parameters["kernel"])})

    def _candidates(self, batch: Batch) -> Candidates:
        return batch.shared(find_candidates, self.sees_pictures, self.sees_words)

    def _log_likelihoods(
        self, candidates: Candidates, picture_term: Doubles | None = None, word_term: Doubles | None = None
    ) -> Doubles:
        total = candidates.log_tag_shares - self.rarity * candidates.log_priors
        total += self.picture_term(candidates) if picture_term is None else picture_term
        if self.sees_words:
            cue_counts = np.bincount(candidates.batch.shared(find_cues).queries, minlength=len(total))
            powers = np.maximum(cue_counts, 1.0) ** -self.word_damping
            total += powers[:, None] * (_word_term(candidates, self.smoothing) if word_term is None else word_term)
        return total

    @classmethod
    def _trials(cls, training: Training) -> list[Trial]:
        """The trials that show the model all that it can use, or failing that, as much as there is."""
        both = [[Situation.PICTURES_AND_TEXT, Situation.PICTURES_AND_TAGS]] * (cls.sees_pictures and cls.sees_words)
        choices = (
            both + [[Situation.PICTURES]] * cls.sees_pictures + [[Situation.TEXT, Situation.TAGS]] * cls.sees_words
        )
        found = ([training.trials[one] for one in choice if one in training.trials] for choice in choices)
        return next(filter(None, found), [])

    def _measure_on(self, trial: Trial) -> Callable[[Self], float]:
        """One knob is turned at a time, so the terms that it does not touch are kept."""
        candidates = self._candidates(trial.batch)
        picture_term = lru_cache(8)(lambda kernel: replace(self, kernel=kernel).picture_term(candidates))
        word_term = lru_cache(8)(lambda smoothing: _word_term(candidates, smoothing) if self.sees_words else None)

        def measure(model: Self) -> float:
            table = model._log_likelihoods(candidates, picture_term(model.kernel), word_term(model.smoothing))
            lists = np.take_along_axis(candidates.words, best_places(table, len(POSITION_WEIGHTS)), axis=1)
            return trial.measure(np.where(lists < trial.answers.shape[1], lists, NO_TAG))

        return measure

    def _fit_by_sharpness(self, trial: Trial) -> Doubles:
        """The log-likelihood of the hidden words at each sharpness."""
        candidates = self._candidates(trial.batch)
        queries = entry_rows(trial.answers)
        places = candidates.places_of(queries, trial.answers.indices)
        table = self._log_likelihoods(candidates)
        queries, places = queries[places >= 0], places[places >= 0]
        return np.array([_normalised(one * table)[queries, places].sum() for one in _SHARPNESSES]) / trial.answers.nnz


def _word_term(candidates: Candidates, smoothing: float) -> Doubles:
    """The log of the product of p(w_q | w_h) over the query's words, but for a constant of each query."""
    ratios = candidates.cue_ratios
    by_query = summing(candidates.batch.shared(find_cues).queries, len(candidates.batch))
    term: Doubles = (by_query @ with_data(ratios, log_lifts(ratios.data, smoothing))).toarray()
    return term


def _normalised(table: Doubles) -> Doubles:
    """The logs of shares that add up to 1 in each row."""
    best = table.max(axis=1, keepdims=True)
    relative = np.maximum(table - np.where(np.isfinite(best), best, 0), LOG_FLOOR)
    normalised: Doubles = relative - np.log(np.exp(relative).sum(axis=1, keepdims=True))
    return normalised


def _distance_scale(batch: Batch) -> tuple[float, float]:
    """The usual gap from a row's nearest neighbour to its last, and the usual distance of the last. Both squared."""
    distances = batch.neighbours.distances.astype(np.float64)
    distances = distances[np.isfinite(distances[:, 0])]
    lasts = np.where(np.isfinite(distances), distances, 0).max(axis=1)
    gaps = (lasts - distances[:, 0])[lasts > distances[:, 0]]
    reach = float(np.median(lasts)) if len(lasts) else 0.0
    return float(np.median(gaps)) if len(gaps) else reach or 1.0, reach
