"""The default model: it gathers the candidates of every part, and ranks them by the chance that they are right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, logit

from vidann.core.arrays import Arrays, Ints, nest, unnest
from vidann.core.suggestions import Evidence, Match
from vidann.models.batch import Batch
from vidann.models.caution import marked_down
from vidann.models.corpus import TAG_USES
from vidann.models.evidence import MAX_MATCHES, MAX_WORDS
from vidann.models.gathering import Gathered, weight_of
from vidann.models.interface import Explainer
from vidann.models.practice import Practice, learn, measure
from vidann.models.ranker import Ranker
from vidann.models.record import Record
from vidann.models.rehearsals import rehearse
from vidann.models.rejections import Rejections
from vidann.models.trials import Training
from vidann.text.sparse import values_at, with_data
from vidann.text.tags import tag_key

# A part's evidence is shown if its score is at least this share of the keenest part's.
_MIN_SAY = 0.2


@dataclass(frozen=True, slots=True)
class Fusion:
    parts: Mapping[str, Explainer]
    rejections: Rejections
    ranker: Ranker | None
    record: Record

    @classmethod
    def fit(cls, training: Training, parts: Mapping[str, Explainer]) -> Self:
        rejections = Rejections.count(training.teachers.rejecting(), training.corpus)
        practices = [
            Practice.of(rehearsal, Gathered.of(rehearsal.batch, list(parts.values()), rejections))
            for rehearsal in rehearse(training, rejections.videos)
            if len(rehearsal.batch)
        ]
        ranker = learn(practices)
        record = measure(practices if training.has_tags else [], ranker, training.corpus.totals[TAG_USES])
        return cls(parts, rejections, ranker, record)

    def score(self, batch: Batch) -> csr_array:
        gathered = Gathered.of(batch, list(self.parts.values()), self.rejections)
        scores = gathered.plain.data.copy()
        if self.ranker and (learnt := gathered.select(gathered.learnt)).plain.nnz:
            scores[gathered.learnt] = expit(logit(learnt.plain.data) + self.ranker.corrections(learnt.features()))
        chances, record = with_data(gathered.plain, scores), self.record
        if not (self.ranker and record.caution):
            return chances
        # It was measured on videos that show no tags, and on tags in use.
        untagged = np.array([not video.metadata.tags for video in batch.videos])
        lowered = marked_down(chances, batch.counts.totals[TAG_USES], record.threshold, record.caution)
        return with_data(chances, np.where(untagged[gathered.queries] & gathered.learnt, lowered.data, scores))

    def explain(self, batch: Batch, words: Sequence[Ints]) -> list[list[Evidence]]:
        sizes = list(map(len, words))
        queries, wanted = np.repeat(np.arange(len(words)), sizes), np.concatenate([np.empty(0, np.intp), *words])
        says = np.array([values_at(batch.scores(part), queries, wanted) for part in self.parts.values()])
        weighted = says * np.array([[weight_of(part)] for part in self.parts.values()])
        spoken: list[list[tuple[float, Evidence]]] = [[] for _ in wanted]
        for part, say, rank in zip(self.parts.values(), says, weighted, strict=True):
            asked = np.flatnonzero((say > 0) & (say >= _MIN_SAY * weighted.max(axis=0)))
            if len(asked):
                asks = np.split(wanted[asked], np.searchsorted(queries[asked], np.arange(1, len(words))))
                for place, evidence in zip(asked, chain.from_iterable(part.explain(batch, asks)), strict=True):
                    spoken[place].append((rank[place], evidence))
        merged = (_merged([evidence for _, evidence in sorted(own, key=lambda one: -one[0])]) for own in spoken)
        return [[next(merged) for _ in range(size)] for size in sizes]

    def summary(self) -> dict[str, Any]:
        return {
            "fused": list(self.parts),
            "learnt": self.ranker is not None,
            "threshold": round(self.record.threshold, 3),
            "caution": self.record.caution,
            "held_out": self.record.summary(),
        }

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = nest("rejections", self.rejections.to_arrays()) | nest("record", self.record.to_arrays())
        return arrays | (nest("ranker", self.ranker.to_arrays()) if self.ranker else {})

    @classmethod
    def from_arrays(cls, arrays: Arrays, parts: Mapping[str, Explainer]) -> Self:
        ranker = unnest("ranker", arrays)
        return cls(
            parts,
            Rejections.from_arrays(unnest("rejections", arrays)),
            Ranker.from_arrays(ranker) if ranker else None,
            Record.from_arrays(unnest("record", arrays)),
        )


def _merged(found: Sequence[Evidence]) -> Evidence:
    """The keenest part comes first. The time codes are one part's, since two parts' spans together would blur them."""
    matches: dict[int, Match] = {}
    for evidence in sorted(found, key=lambda one: not one.seconds):
        for match in evidence.matches:
            matches.setdefault(match.video, match)
    words: dict[str, str] = {}
    for word in chain.from_iterable(one.words for one in found):
        words.setdefault(tag_key(word), word)
    return Evidence(
        next((one.seconds for one in found if one.seconds), ()),
        tuple(matches.values())[:MAX_MATCHES],
        tuple(words.values())[:MAX_WORDS],
    )
