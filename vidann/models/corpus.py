"""The teachers' tags and words as numbers: read once, then counted for a fit or for each fold."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Floats, Ints, nest, unnest
from vidann.models.priors import NO_PRIORS, Priors
from vidann.models.videos import Lesson
from vidann.text.cooccurrence import count_pairs, group_weights
from vidann.text.sparse import column_sums, matrix_from_arrays, matrix_to_arrays, ranges, select, with_data
from vidann.text.tags import tag_key
from vidann.text.vocabulary import Vocabulary
from vidann.text.words import Annotation

WORD, TAG = 1, 2
# With this many tagged groups a site has shown what it calls things, and the starter tags have faded out.
STARTER_GROUPS = 200


@dataclass(frozen=True, slots=True)
class Transcript:
    """Every tag and word of every teacher, however rare, and the added and starter tags."""

    vocabulary: Vocabulary
    keys: NDArray[np.int32]  # (videos,) sorted
    groups: NDArray[np.int64]
    marks: NDArray[np.int64]
    row_counts: NDArray[np.int32]
    uses: csr_array  # (videos, words) WORD or TAG

    @classmethod
    def read(cls, lessons: Iterable[Lesson], priors: Priors = NO_PRIORS) -> Self:
        numbers: dict[str, int] = {}
        spellings: dict[int, Counter[str]] = {WORD: Counter(), TAG: Counter()}
        videos, words, kinds, starts = array("q"), array("i"), array("b"), array("q", [0])
        for lesson in lessons:
            annotation = Annotation.of(lesson.metadata)
            for kind, spelt in ((TAG, annotation.tags), (WORD, annotation.words)):
                words.extend([numbers.setdefault(key, len(numbers)) for key in spelt])
                kinds.extend([kind] * len(spelt))
                spellings[kind].update(spelt.values())
            videos.extend((lesson.key, lesson.group, lesson.mark, lesson.row_count))
            starts.append(len(words))

        # The last spelling of a key is the one that is shown.
        spelt = (
            _commonest(spellings[WORD]) | _by_key(priors.starter) | _commonest(spellings[TAG]) | _by_key(priors.added)
        )
        vocabulary = Vocabulary.of(list(spelt.values()))
        columns = vocabulary.numbers(numbers).astype(np.int32)[np.asarray(words)]
        offsets = np.asarray(starts, np.int32 if len(words) <= np.iinfo(np.int32).max else np.int64)
        keys, groups, marks, row_counts = np.asarray(videos).reshape(-1, 4).T.copy()
        uses = csr_array((np.asarray(kinds), columns, offsets), shape=(len(keys), len(vocabulary)))
        return cls(vocabulary, keys.astype(np.int32), groups, marks, row_counts.astype(np.int32), uses.sorted_indices())

    @property
    def tags(self) -> csr_array:
        return select(self.uses, self.uses.data == TAG)


def _commonest(spellings: Counter[str]) -> dict[str, str]:
    return _by_key(sorted(spellings, key=lambda one: (spellings[one], one)))


def _by_key(spellings: Iterable[str]) -> dict[str, str]:
    return {key: spelling for spelling in spellings if (key := tag_key(spelling))}


def offered_words(vocabulary: Vocabulary, priors: Priors) -> NDArray[np.bool_]:
    """(words,) those that are neither blocked nor outside a closed vocabulary."""
    return ~marked(vocabulary, priors.blocked) & (marked(vocabulary, map(tag_key, priors.added)) | (not priors.closed))


def marked(vocabulary: Vocabulary, keys: Iterable[str]) -> NDArray[np.bool_]:
    """(words,) those with one of the keys."""
    return np.isin(np.arange(len(vocabulary)), vocabulary.numbers(keys))


@dataclass(frozen=True, slots=True)
class Corpus:
    """The vocabulary, and the counts that the models share. Counts are of groups; see `group_weights`."""

    vocabulary: Vocabulary
    min_count: int
    keys: NDArray[np.int32]  # (videos,) sorted
    groups: NDArray[np.int64]
    marks: NDArray[np.int64]  # (videos,) see `Lesson.mark`
    by_group: NDArray[np.int64]  # (videos,) their places, in the order of their groups
    group_shares: Floats  # (videos,) 1 / the size of the video's group
    row_counts: NDArray[np.int32]
    weights: csr_array  # (videos, words) negative where the word is only in the title or description
    pairs: csr_array  # (words, words)
    totals: NDArray[np.float64]  # (3, words) see `tally`
    group_count: int
    typical_tags: int
    """The median number of tags of a video that has any."""
    added: NDArray[np.bool_]  # (words,) in the vocabulary however rare: at the site's wish, or everyday and used
    starter: NDArray[np.bool_]  # (words,) in it as an everyday tag, which the site has not made its own
    offered: NDArray[np.bool_]  # (words,) neither blocked nor outside a closed vocabulary
    starter_share: float
    """How much of its score a starter tag keeps: 1 on day one, falling to 0 as groups tag their videos."""

    @classmethod
    def count(cls, transcript: Transcript, min_count: int, hidden: Ints, priors: Priors = NO_PRIORS) -> Self:
        teaching = np.flatnonzero(~np.isin(transcript.keys, hidden))
        uses, groups, row_counts = (
            transcript.uses[teaching],
            transcript.groups[teaching],
            transcript.row_counts[teaching],
        )
        weights = group_weights(uses, groups)
        kept = column_sums(with_data(weights, weights.data**2)).round() >= max(min_count, 1)
        weights = with_data(weights, np.where(uses.data == TAG, weights.data, -weights.data))
        added = marked(transcript.vocabulary, map(tag_key, priors.added))
        usable = priors.tag_vectors is not None and not priors.closed
        everyday = marked(transcript.vocabulary, map(tag_key, priors.starter if usable else ()))
        tagged = column_sums(with_data(weights, weights.data > 0)) > 0
        # An everyday tag is no group's private label, so one use shows that the site wants it.
        added |= everyday & tagged
        own_tags = select(weights, (weights.data > 0) & (kept | added)[weights.indices])
        starter_share = max(1 - len(np.unique(groups[np.diff(own_tags.indptr) > 0])) / STARTER_GROUPS, 0)
        starter = everyday & ~added & (starter_share > 0)
        offered = offered_words(transcript.vocabulary, priors)
        kept |= added | (starter & offered)
        weights = weights[:, kept].sorted_indices()
        _, group_places, group_sizes = np.unique(groups, return_inverse=True, return_counts=True)
        tag_counts = np.diff(select(weights, weights.data > 0).indptr)
        return cls(
            vocabulary=transcript.vocabulary.subset(kept),
            min_count=max(min_count, 1),
            keys=transcript.keys[teaching],
            groups=groups,
            marks=transcript.marks[teaching],
            by_group=np.argsort(groups, kind="stable"),
            group_shares=(1 / group_sizes[group_places]).astype(np.float32),
            row_counts=row_counts,
            weights=weights,
            pairs=count_pairs(abs(weights)),
            totals=np.stack([part.sum(axis=0) for part in tally(weights, row_counts)]),
            group_count=len(group_sizes),
            typical_tags=int(np.median(tag_counts[tag_counts > 0])) if tag_counts.any() else 1,
            added=added[kept],
            starter=starter[kept],
            offered=offered[kept],
            starter_share=starter_share,
        )

    def members(self, groups: Ints) -> tuple[Ints, Ints]:
        """The places of these groups' videos, each group's in ascending order, after which of them each is in."""
        starts, ends = (np.searchsorted(self.groups, groups, side, self.by_group) for side in ("left", "right"))
        owners, turns = ranges(starts, ends)
        return owners, self.by_group[turns]

    @property
    def listed(self) -> NDArray[np.bool_]:
        """(words,) the tags that need no uses."""
        return self.added | self.starter

    @property
    def tags(self) -> NDArray[np.bool_]:
        """(words,) those that are tags, and not mere words of titles and descriptions."""
        tags: NDArray[np.bool_] = self.listed | (self.totals[TAG_USES] > 0)
        return tags

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            **nest("vocabulary", self.vocabulary.to_arrays()),
            **nest("weights", matrix_to_arrays(self.weights)),
            **nest("pairs", matrix_to_arrays(self.pairs)),
            **{name: getattr(self, name) for name in _PLAIN_ARRAYS},
            "numbers": np.array([self.min_count, self.group_count, self.typical_tags]),
            "starter_share": np.array([self.starter_share], np.float64),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        vocabulary = Vocabulary.from_arrays(unnest("vocabulary", arrays))
        min_count, group_count, typical_tags = arrays["numbers"].tolist()
        return cls(
            vocabulary=vocabulary,
            weights=matrix_from_arrays(unnest("weights", arrays), len(vocabulary)),
            pairs=matrix_from_arrays(unnest("pairs", arrays), len(vocabulary)),
            min_count=min_count,
            group_count=group_count,
            typical_tags=typical_tags,
            starter_share=float(arrays["starter_share"][0]),
            **{name: arrays[name] for name in _PLAIN_ARRAYS},
        )


_PER_VIDEO = ("keys", "groups", "marks", "by_group", "group_shares", "row_counts")
_PLAIN_ARRAYS = (*_PER_VIDEO, "totals", "added", "starter", "offered")
USES, TAG_USES, ROWS = range(3)


def tally(weights: csr_array, row_counts: Ints) -> list[csr_array]:
    """What each video adds to a word's USES, to its TAG_USES, and to the ROWS of the videos that have it."""
    shares = weights.data.astype(np.float64) ** 2
    rows = np.repeat(row_counts, np.diff(weights.indptr))
    return [with_data(weights, data) for data in (shares, shares * (weights.data > 0), shares * rows)]
