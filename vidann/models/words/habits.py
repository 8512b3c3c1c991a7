"""A channel's habits: the tags that it put on its other videos.

The fusion learns from videos whose whole group is left out, so it cannot learn what these are worth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from vidann.core.arrays import Ints
from vidann.core.suggestions import Evidence, Match
from vidann.models.batch import Batch
from vidann.models.evidence import MAX_MATCHES
from vidann.models.interface import Explainer
from vidann.models.words.reading import best_allowed, query_slices
from vidann.text.sparse import entry_rows, find, ranges, summing, with_data

# Habits change, and a channel may be huge: only its latest tagged videos count.
MAX_VIDEOS = 50
# The more of its tags a channel repeats, the fewer are new. But what is in the video must keep a chance.
_MAX_DISCOUNT = 0.5
# A channel may have several subjects. A video that is this much less alike than the likest, by cosine, counts for 1/e.
_LIKENESS_SCALE = 0.15
# A habit is shown as evidence from this rate up.
_MIN_SHOWN = 0.1


@dataclass(frozen=True, slots=True)
class Habits:
    queries: Ints  # (siblings,) sorted
    siblings: Ints  # places in the corpus, latest first
    tags: csr_array  # (siblings, words)


@dataclass(frozen=True, slots=True)
class WithHabits:
    """A tag is right if the model is, or if the channel repeats it, at the rate at which it has done so."""

    model: Explainer

    def score(self, batch: Batch) -> csr_array:
        scores = self.model.score(batch)
        rates = _rates(batch.shared(_habits), scores + batch.tags)
        missing = best_allowed(batch, rates)
        repeated = missing.power(2).sum(axis=1) / np.maximum(rates.sum(axis=1), 1)
        fresh = with_data(scores, scores.data * (1 - _MAX_DISCOUNT * repeated)[entry_rows(scores)])
        return (fresh + missing - fresh.multiply(missing)).tocsr()

    def explain(self, batch: Batch, words: Sequence[Ints]) -> list[list[Evidence]]:
        habits, evidence = batch.shared(_habits), self.model.explain(batch, words)
        for rows, wanted, own in zip(query_slices(habits.queries, len(batch)), words, evidence, strict=True):
            if rows.stop > rows.start and len(wanted):
                having = habits.tags[rows][:, wanted].toarray()
                for place in np.flatnonzero(having.sum(axis=0) / (len(having) + 1) >= _MIN_SHOWN):
                    latest = int(batch.corpus.keys[habits.siblings[rows][having[:, place].argmax()]])
                    own[place] = _with_match(own[place], latest)
        return evidence


def _with_match(evidence: Evidence, video: int) -> Evidence:
    if len(evidence.matches) == MAX_MATCHES or any(match.video == video for match in evidence.matches):
        return evidence
    return replace(evidence, matches=(*evidence.matches, Match(video, 0, 0)))


def _habits(batch: Batch) -> Habits:
    corpus = batch.corpus
    groups = np.array([video.group for video in batch.videos], np.int64)
    members = corpus.members(groups[:0] if batch.without_groups else np.unique(groups))[1][::-1]
    members = members[find(batch.hidden, corpus.keys[members]) < 0]
    members = members[(corpus.weights[members] > 0).sum(axis=1) > 0]
    members = members[np.argsort(corpus.groups[members], kind="stable")]
    starts, ends = (np.searchsorted(corpus.groups[members], groups, side) for side in ("left", "right"))
    queries, places = ranges(starts, np.minimum(ends, starts + MAX_VIDEOS))
    others = corpus.keys[members[places]] != batch.leave_out.videos[queries]
    queries, siblings = queries[others], members[places[others]]
    return Habits(queries, siblings, (corpus.weights[siblings] > 0).astype(np.float32))


def _rates(habits: Habits, believed: csr_array) -> csr_array:
    """(queries, words) how often the channel used each tag, on videos with tags like those `believed`."""
    queries, tags, count = habits.queries, habits.tags, believed.shape[0]
    lengths = np.sqrt(np.maximum(believed.power(2).sum(axis=1), 1)[queries] * tags.sum(axis=1))
    likeness = believed[queries].multiply(tags).sum(axis=1) / lengths
    likest = np.zeros(count)
    np.maximum.at(likest, queries, likeness)
    weights = np.exp((likeness - likest[queries]) / _LIKENESS_SCALE)
    # One more video without the tag is counted, so that a single earlier video makes it an even chance.
    return summing(queries, count, weights / (np.bincount(queries, weights)[queries] + 1)) @ tags
