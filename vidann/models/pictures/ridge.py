"""Kernel ridge regression from a video's vector to all its tags at once."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from vidann.core.arrays import Arrays, Floats, Ints, nest, pack_json, unnest, unpack_json
from vidann.core.neighbours import NOBODY
from vidann.metrics.folds import spread_sample
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus
from vidann.models.pictures.examples import Examples, Removal
from vidann.models.pictures.kernel import Basis, Setting, choose_landmarks
from vidann.models.pictures.linear import LinearModel, Sight
from vidann.models.pictures.logistic import fit_logistic
from vidann.models.pictures.syllabus import Syllabus
from vidann.models.pictures.views import Views
from vidann.models.trials import MAX_PER_GROUP, Training
from vidann.text.sparse import entry_rows, find, values_at

# A library up to this size gets exact kernel ridge regression. A fit's cost grows with the square.
MAX_LANDMARKS = 2048
# A large vocabulary gets fewer landmarks, so that the table stays near 400 MB and a video takes milliseconds.
_MAX_COEFFICIENTS = 100_000_000
_MIN_LANDMARKS = 256
# The best kernel and penalty hardly move with the library's size, so a sample finds them.
_TUNING_VIDEOS = 800
_TUNING_TAGS = 400
# What one stretch of a long video says counts for this much of what the whole would.
_STRETCH_WEIGHT = 0.7
# A tag's uses are rounded to this many steps a doubling. Exact, they would be one lower just where the answer is yes.
_STEPS_PER_DOUBLING = 2
_MIN_USES = 1e-3
# The regression's noise for a tag is about this times the root of its share.
_NOISE = 0.15
_DEFAULT_LINK = np.array([1, 0, 0, 3, 0], np.float32)


@dataclass(frozen=True, eq=False)
class Ridge(LinearModel):
    words: NDArray[np.int32]
    table: Floats  # (tags, landmarks + 2) see `Examples.table`
    basis: Basis
    examples: Examples
    link: Floats
    """The weights of `_signs` in a score's log odds."""

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        syllabus = Syllabus.read(training)
        if not syllabus:
            return None
        vectors, weights, groups = syllabus.vectors, syllabus.weights, syllabus.groups
        tried = spread_sample(groups, _TUNING_VIDEOS, MAX_PER_GROUP, syllabus.marks)
        targets = syllabus.targets[tried]
        commonest = np.argsort(-targets.sum(axis=0), kind="stable")[:_TUNING_TAGS]
        setting = Setting.choose(
            vectors[tried].astype(np.float32), weights[tried], groups[tried], targets[:, commonest]
        )

        count = min(MAX_LANDMARKS, max(_MAX_COEFFICIENTS // len(syllabus.words), _MIN_LANDMARKS))
        basis = Basis.fit(setting, choose_landmarks(vectors, groups, syllabus.marks, count), vectors, weights)
        examples = Examples(syllabus.keys, weights, vectors, syllabus.targets)
        model = cls(syllabus.words, examples.table(basis), basis, examples, _DEFAULT_LINK)
        return replace(model, link=model._fit_link(training))

    def cues(self, batch: Batch, candidates: csr_array) -> Floats:
        """The lift over the tag's base rate, in standard units too; the same for parts of the video; the base rate."""
        readings = self._read(batch, candidates)
        shares = self._shares(readings.last_coefficient)
        lifts = (readings.whole, readings.best_stretch, readings.best_row, readings.mean_row)
        cues = np.stack([readings.whole, *(lift / np.sqrt(shares) for lift in lifts), shares], axis=1)
        cues[np.isnan(shares)] = np.nan
        return cues

    def summary(self) -> dict[str, Any]:
        sizes = {"videos": len(self.examples.keys), "tags": len(self.words), "landmarks": len(self.basis.landmarks)}
        return sizes | asdict(self.basis.setting)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "words": self.words,
            "table": self.table,
            "link": self.link,
            "setting": pack_json(asdict(self.basis.setting)),
            "landmarks": self.basis.landmarks,
            "mixing": self.basis.mixing,
            **nest("examples", self.examples.to_arrays()),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        basis = Basis(Setting(**unpack_json(arrays["setting"])), arrays["landmarks"], arrays["mixing"])
        examples = Examples.from_arrays(unnest("examples", arrays), len(arrays["words"]))
        return cls(arrays["words"], arrays["table"], basis, examples, arrays["link"])

    def _see(self, batch: Batch, queries: Sequence[int], views: Sequence[Views]) -> list[Sight]:
        """Each query sees the model that a fit without the videos that it leaves out would have made."""
        examples = self.examples
        hidden = find(examples.keys, batch.hidden)
        hidden = hidden[hidden >= 0]
        owners: dict[tuple[int, int], list[int]] = {}
        for place, query in enumerate(queries):
            key, group = batch.leave_out.videos[query], batch.leave_out.groups[query]
            owners.setdefault((key if group == NOBODY else NOBODY, group), []).append(place)
        left_out = [find(examples.keys, _keys_of(batch.corpus, *owner)) for owner in owners]
        left_out = [own[(own >= 0) & (find(hidden, own) < 0)] for own in left_out]
        (weighted, hidden_sums), *taught = self._taught([hidden, *left_out])

        without_hidden = Removal.of(weighted)
        shown_weight = self._weight - examples.weights[hidden].sum()
        features = without_hidden.whiten(self.basis.features(np.concatenate([one.vectors for one in views])))
        by_query = np.split(features, np.cumsum([len(one.vectors) for one in views])[:-1])
        sights = {}
        for places, own, (weighted, own_sums) in zip(owners.values(), left_out, taught, strict=True):
            without_own = Removal.of(without_hidden.whiten(weighted))
            unlearnt = [sums for sums in (hidden_sums, own_sums) if len(sums[0])]
            # Against the sum of a tag's targets, this takes its base rate off: what is left is the pictures' doing.
            centring = np.array([-1 / max(shown_weight - examples.weights[own].sum(), _MIN_USES), 0], np.float32)
            for place in places:
                solved = without_hidden.whiten(without_own.whiten(without_own.whiten(by_query[place])))
                solved = np.hstack([solved, np.tile(centring, (len(solved), 1))])
                sights[place] = Sight(solved, views[place].overviews, unlearnt)
        return [sights[place] for place in range(len(queries))]

    @cached_property
    def _weight(self) -> float:
        return float(self.examples.weights.sum())

    def _taught(self, sets: Sequence[Ints]) -> Iterator[tuple[Floats, tuple[Ints, Floats]]]:
        """What each set of examples adds to the normal equations, as weighted features, and to the table."""
        features = self.basis.features(self.examples.vectors[np.concatenate(sets)])
        for places, own in zip(sets, np.split(features, np.cumsum(list(map(len, sets)))), strict=False):
            yield own * np.sqrt(self.examples.weights[places, None]), self.examples.sums(places, own)

    def _shares(self, uses: Floats) -> Floats:
        """NaN for a tag that only the videos left out had."""
        steps = np.round(np.log2(np.where(uses > _MIN_USES, uses, np.nan)) * _STEPS_PER_DOUBLING)
        shares: Floats = 2 ** (steps / _STEPS_PER_DOUBLING) / (self._weight + 1)
        return shares

    def _signs(self, batch: Batch, candidates: csr_array) -> Floats:
        readings = self._read(batch, candidates)
        shares = self._shares(readings.last_coefficient)
        lifts = np.maximum(readings.whole, np.minimum(readings.best_stretch, _STRETCH_WEIGHT * readings.best_stretch))
        overall, at_best = _estimates(shares, lifts), _estimates(shares, readings.best_row)
        return np.stack([np.log(overall), np.log(at_best), np.log(shares), overall, np.ones_like(shares)], axis=1)

    def _chances(self, batch: Batch, candidates: csr_array) -> Floats:
        chances: Floats = expit(self._signs(batch, candidates) @ self.link)
        return chances

    def _fit_link(self, training: Training) -> Floats:
        batch = replace(training.sample)  # with a cache of its own, since this model is not the last
        candidates = self._candidates(batch)
        signs, queries = self._signs(batch, candidates), entry_rows(candidates)
        places = find(self.examples.keys, batch.leave_out.videos)[queries]
        kept = np.isfinite(signs).all(axis=1) & (places >= 0) & (batch.counts.uses(queries, candidates.indices) > 0)
        targets = values_at(self.examples.targets, places[kept], find(self.words, candidates.indices[kept]))
        return fit_logistic(signs[kept], targets > 0, _DEFAULT_LINK)


def _keys_of(corpus: Corpus, key: int, group: int) -> Ints:
    return np.array([key]) if group == NOBODY else corpus.keys[corpus.members(np.array([group]))[1]]


def _estimates(shares: Floats, lifts: Floats) -> Floats:
    """Their sums, made positive: those well above the noise stay, and the others approach zero in the same order."""
    noise = _NOISE * np.sqrt(shares)
    return np.multiply(noise / 2, np.exp(np.arcsinh((shares + lifts) / noise)), dtype=np.float32)
