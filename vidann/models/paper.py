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
from vidann.metrics.ranking import best_places, hits_in
from vidann.models.batch import Batch
from vidann.models.candidates import Candidates, find_candidates
from vidann.models.cues import Smoothing, find_cues
from vidann.models.evidence import picture_evidence, word_evidence
from vidann.models.lookalikes import Doubles, Kernel, find_lookalikes
from vidann.models.trials import POSITION_WEIGHTS, Situation, Training, Trial
from vidann.models.tuning import Knob, Setting, defaults, tune
from vidann.text.sparse import summing, with_data

KNOBS = {
    "pseudo_count": Knob(2, (0, 2, 8, 32)),
    "background": Knob(0.5, (0.03, 0.15, 0.5, 0.85, 0.97)),
    "word_damping": Knob(0.5, (0, 0.25, 0.5, 0.75, 1)),
    # 2 sigma², as a share of the usual gap in squared distance from a row's nearest neighbour to its last.
    "width": Knob(0.25, (0.03, 0.06, 0.125, 0.25, 0.5, 1, 2)),
    # How far the log of the kernel at the usual last neighbour lies above the log of epsilon.
    "margin": Knob(8, (-2, 0, 2, 4, 8, 16, 64)),
    "row_damping": Knob(0.5, (0, 0.5, 0.75, 1)),
    "picture_weight": Knob(0.5, (0.1, 0.25, 0.5, 1)),
    "rarity": Knob(0.25, (0, 0.125, 0.25, 0.375, 0.5, 0.75, 1)),
}
_PICTURE_KNOBS = {"width", "margin", "row_damping", "picture_weight"}
_SHARPNESSES = 2.0 ** np.arange(-6, 1.6, 0.5)
# Far below any threshold, and clear of the numbers that floating point handles slowly.
LOG_FLOOR = -600.0


@dataclass(frozen=True, slots=True)
class PaperModel:
    """With no damping, no rarity and every power at 1, the paper's equations, smoothed."""

    kernel: Kernel
    smoothing: Smoothing
    rarity: float
    """A word's likelihood is divided by its prior to this power."""
    picture_weight: float = 1.0
    """What the pictures add to the prior is raised to this power, so that weak features cannot drown the words."""
    sharpness: float = 1.0
    """Likelihoods are raised to this power before they are normalised, which changes no ranking."""

    rough: ClassVar[bool] = True
    sees_pictures: ClassVar[bool] = True
    sees_words: ClassVar[bool] = True
    tuned: ClassVar[tuple[str, ...]] = tuple(KNOBS)
    """The knobs that are turned. Row damping, the picture weight and rarity are off unless they are named here."""

    def picture_term(self, candidates: Candidates) -> Doubles:
        """(queries, places) log p(w_h, pictures), but for a constant of each query. It depends on `kernel` alone."""
        raise NotImplementedError

    def log_votes(self, batch: Batch) -> Doubles:
        """For each pair of a query and a lookalike, how well the two match."""
        lookalikes = batch.shared(find_lookalikes)
        return lookalikes.video_log_lifts(self.kernel) * self.kernel.powers(batch.row_counts)[lookalikes.pair_queries]

    def score(self, batch: Batch) -> csr_array:
        candidates = self._candidates(batch)
        table = self.sharpness * self._log_likelihoods(candidates)
        return candidates.as_matrix(_scores(table, batch.corpus.typical_tags))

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
        pictured = training.trials.get(Situation.PICTURES) if cls.sees_pictures else None
        seen = pictured.batch if pictured else training.sample
        scale = seen.shared(_distance_scale) if cls.sees_pictures else (1.0, 0.0)
        knobs, trials = {name: KNOBS[name] for name in cls.tuned}, cls._trials(training)
        untuned = cls._set(defaults(knobs), *scale)
        if not trials:
            return untuned
        if not pictured:
            knobs = knobs | {
                name: Knob(knobs[name].default, (knobs[name].default,)) for name in _PICTURE_KNOBS & set(knobs)
            }
        measures = [untuned._measure_on(trial) for trial in trials]
        best = cls._set(tune(knobs, lambda setting: sum(one(cls._set(setting, *scale)) for one in measures)), *scale)
        errors = sum(best._errors_by_sharpness(trial) for trial in trials)
        return replace(best, sharpness=float(_SHARPNESSES[np.argmin(errors)]))

    def summary(self) -> dict[str, Any]:
        pictures = {"kernel": asdict(self.kernel), "picture_weight": self.picture_weight} if self.sees_pictures else {}
        words = {"smoothing": asdict(self.smoothing)} if self.sees_words else {}
        return {**pictures, **words, "rarity": self.rarity, "sharpness": self.sharpness}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"parameters": pack_json(asdict(self))}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parameters = unpack_json(arrays["parameters"])
        return cls(
            **parameters | {"kernel": Kernel(**parameters["kernel"]), "smoothing": Smoothing(**parameters["smoothing"])}
        )

    @classmethod
    def _set(cls, setting: Setting, gap: float, reach: float) -> Self:
        knobs = defaults(KNOBS) | {"row_damping": 0.0, "picture_weight": 1.0, "rarity": 0.0} | setting
        two_variances = gap * knobs["width"]
        kernel = Kernel((two_variances / 2) ** 0.5, -reach / two_variances - knobs["margin"], knobs["row_damping"])
        smoothing = Smoothing(knobs["background"], knobs["pseudo_count"], knobs["word_damping"])
        return cls(kernel, smoothing, knobs["rarity"], knobs["picture_weight"])

    def _candidates(self, batch: Batch) -> Candidates:
        return batch.shared(find_candidates, self.sees_pictures, self.sees_words)

    def _word_term(self, candidates: Candidates) -> Doubles | float:
        """The log of the product of p(w_q | w_h) over the query's words, but for a constant of each query."""
        if not self.sees_words:
            return 0.0
        ratios, queries = candidates.cue_ratios, candidates.batch.shared(find_cues).queries
        powers = np.bincount(queries)[queries].astype(np.float32) ** -self.smoothing.damping
        lifts = with_data(ratios, self.smoothing.log_lifts(ratios.data, candidates.cue_partner_uses))
        term: Doubles = (summing(queries, len(candidates.batch), powers) @ lifts).toarray()
        return term

    def _combined(self, candidates: Candidates, picture_term: Doubles, word_term: Doubles | float) -> Doubles:
        priors = (1 - self.picture_weight - self.rarity) * candidates.log_priors
        return self.picture_weight * picture_term + word_term + priors + candidates.log_tag_shares

    def _log_likelihoods(self, candidates: Candidates) -> Doubles:
        return self._combined(candidates, self.picture_term(candidates), self._word_term(candidates))

    @classmethod
    def _trials(cls, training: Training) -> list[Trial]:
        """The trials that show the model all that it can use, or failing that, as much as there is."""
        both = [[Situation.PICTURES_AND_TEXT, Situation.PICTURES_AND_TAGS]] * (cls.sees_pictures and cls.sees_words)
        choices = (
            both + [[Situation.PICTURES]] * cls.sees_pictures + [[Situation.TEXT, Situation.TAGS]] * cls.sees_words
        )
        found = ([training.trials[one] for one in choice if one in training.trials] for choice in choices)
        return next(filter(None, found), [])

    def _measure_on(self, trial: Trial) -> Callable[["PaperModel"], float]:
        """One knob is turned at a time, so the terms that it does not touch are kept."""
        candidates = self._candidates(trial.batch)
        picture_term = lru_cache(8)(lambda kernel: replace(self, kernel=kernel).picture_term(candidates))
        word_term = lru_cache(8)(lambda smoothing: replace(self, smoothing=smoothing)._word_term(candidates))

        def measure(model: PaperModel) -> float:
            table = model._combined(candidates, picture_term(model.kernel), word_term(model.smoothing))
            return trial.measure(candidates.lists(best_places(table, len(POSITION_WEIGHTS))))

        return measure

    def _errors_by_sharpness(self, trial: Trial) -> Doubles:
        """At each sharpness, the squared error of the leading scores as chances of being right."""
        candidates = self._candidates(trial.batch)
        table = self._log_likelihoods(candidates)
        places = best_places(table, len(POSITION_WEIGHTS))
        hits, wanted = hits_in(candidates.lists(places), trial.answers), np.diff(trial.answers.indptr)[:, None]
        scores = (np.take_along_axis(_scores(one * table, wanted), places, axis=1) for one in _SHARPNESSES)
        return np.array([np.square(own - hits).mean() for own in scores])


def _scores(log_likelihoods: Doubles, draws: Ints | int) -> Doubles:
    """A video has several tags: each word's expected number among that many draws, squeezed to below 1."""
    best = log_likelihoods.max(axis=1, keepdims=True)
    relative = np.exp(np.maximum(log_likelihoods - np.where(np.isfinite(best), best, 0), LOG_FLOOR))
    scores: Doubles = np.tanh(relative * (draws / relative.sum(axis=1, keepdims=True)))
    return scores


def _distance_scale(batch: Batch) -> tuple[float, float]:
    """The usual gap from a row's nearest neighbour to its last, and the usual distance of the last. Both squared."""
    distances = batch.neighbours.distances.astype(np.float64)
    distances = distances[np.isfinite(distances[:, 0])]
    lasts = np.where(np.isfinite(distances), distances, 0).max(axis=1)
    gaps = (lasts - distances[:, 0])[lasts > distances[:, 0]]
    reach = float(np.median(lasts)) if len(lasts) else 0.0
    return float(np.median(gaps)) if len(gaps) else reach or 1.0, reach
