"""The site's tags that a video's own text names, each at the rate at which uploaders who name it also use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from vidann.core.arrays import Arrays, Floats, Ints, nest, unnest
from vidann.core.suggestions import Evidence
from vidann.models.batch import Batch
from vidann.models.corpus import TAG_USES
from vidann.models.trials import Training
from vidann.models.words.overlap import Overlap
from vidann.models.words.reading import best_allowed, logs, spelt, writing_of
from vidann.models.words.study import PLACES, found_columns, study_of
from vidann.models.words.tallies import ROUNDING, Tally
from vidann.text.phrases import Finds, Phrases
from vidann.text.sparse import (
    BLOCK_ENTRIES,
    column_sums,
    entry_places,
    entry_rows,
    matrix_from_arrays,
    matrix_to_arrays,
    row_blocks,
    select,
    values_at,
    with_data,
)
from vidann.text.terms import Writing
from vidann.text.units import code_points

# A tag's rate is shrunk towards the usual one for its place and length, which counts as this many groups.
PSEUDO_COUNT = 2
# The usual rates before the library has shown its own, for each of PLACES, and the finds that this guess counts as.
FIRST_RATES, FIRST_FINDS = np.array([0.5, 0.2, 0.3]), 20
# Names of this many units or more have one usual rate.
LENGTHS = 3
# A tag whose words are all there, but not together, scores at most this, and half of it if so many groups use it.
SCATTERED, SCATTERED_GROUPS = 0.1, 10
# A word that nobody has used as a tag is this much less likely to be wanted as one.
UNTRIED = 0.1


@dataclass(frozen=True, slots=True)
class Named:
    """One entry for each query, place and tag."""

    queries: Ints
    places: Ints
    tags: Ints
    groups: Floats  # that name the tag there
    rates: Floats
    finds: Finds
    entries: Ints  # (finds,) the entry that each belongs to


@dataclass(frozen=True, eq=False)
class TextMatch:
    phrases: Phrases
    overlap: Overlap
    tally: Tally  # of PLACES x words
    using: csr_array  # (videos, PLACES x words) the shares of those that have the tag; negative where it was rejected
    used: Floats  # the sums of those
    usual: Floats  # (PLACES, LENGTHS)

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        corpus = training.corpus
        if not corpus.tags.any() or not len(corpus.keys):
            return None
        study, size = study_of(training), len(corpus.vocabulary)
        overlap, tally = Overlap.of(study.names, corpus), Tally.of(study.found, corpus.groups)
        shares = tally.shares
        blocks = row_blocks(np.diff(shares.indptr), BLOCK_ENTRIES)
        using = vstack([_using(shares[videos], study.labels[videos]) for videos in blocks], format="csr")
        used = column_sums(using).astype(np.float32)

        # Each tag counts alike, since the usual rate matters only to the rare ones.
        tried = (tally.totals.reshape(len(PLACES), size) > 0) & corpus.tags
        rates = (np.maximum(used, 0) / np.maximum(tally.totals, 1)).reshape(tried.shape) * tried
        lengths = (_lengths(overlap)[:, None] == np.arange(LENGTHS)).astype(np.float32)
        usual = (rates @ lengths + FIRST_FINDS * FIRST_RATES[:, None]) / (tried @ lengths + FIRST_FINDS)
        return cls(study.phrases, overlap, tally, using, used, usual.astype(np.float32))

    def score(self, batch: Batch) -> csr_array:
        named = batch.shared(self._named)
        shape = len(batch), len(batch.corpus.vocabulary)
        misses = csr_array((-np.log1p(-named.rates), (named.queries, named.tags)), shape=shape)
        scattered = self.overlap.proposals(batch)
        uses = batch.counts.total(TAG_USES, entry_rows(scattered), scattered.indices)
        uses = uses + batch.corpus.listed[scattered.indices]
        scattered = with_data(scattered, SCATTERED * scattered.data**3 * uses / (uses + SCATTERED_GROUPS))
        return best_allowed(batch, with_data(misses, -np.expm1(-misses.data)).maximum(scattered))

    def cues(self, batch: Batch, candidates: csr_array) -> Floats:
        """For each place: the rate, the groups behind it, how often the tag is named and how early. Then its form."""
        named, writing = batch.shared(self._named), batch.shared(writing_of)
        finds, units = named.finds, writing.units
        places = entry_places(candidates, named.queries, named.tags)
        kept = places >= 0
        offsets = np.full(len(places), np.inf)
        np.minimum.at(offsets, named.entries, finds.firsts - np.searchsorted(units.texts, units.texts[finds.firsts]))
        table = np.full((4, candidates.nnz, len(PLACES)), np.nan, np.float32)
        times = np.bincount(named.entries, minlength=len(places))
        table[:, places[kept], named.places[kept]] = np.stack([named.rates, named.groups, times, offsets])[:, kept]

        forms = _forms(writing, finds)
        at = places[named.entries]
        shown = np.full((len(forms), candidates.nnz), np.nan, np.float32)
        for column, form in zip(shown, forms, strict=True):
            np.fmax.at(column, at[at >= 0], form[at >= 0].astype(np.float32))
        return np.hstack([*logs(table), shown.T, self.overlap.cues(batch, candidates)])

    def explain(self, batch: Batch, words: Sequence[Ints]) -> list[list[Evidence]]:
        named, writing = batch.shared(self._named), batch.shared(writing_of)
        finds, size = named.finds, np.int64(len(batch.corpus.vocabulary))
        cells = writing.videos[finds.firsts] * size + finds.tags
        order = np.lexsort((finds.firsts, cells))
        evidence = []
        for query, wanted in enumerate(words):
            own = []
            bounds = (np.searchsorted(cells, query * size + wanted, side, order) for side in ("left", "right"))
            for word, start, end in zip(wanted, *bounds, strict=True):
                runs = finds.firsts[order[start:end]], finds.lasts[order[start:end]]
                own.append(
                    Evidence(words=spelt(writing, *(runs if end > start else self.overlap.runs(batch, query, word))))
                )
            evidence.append(own)
        return evidence

    def summary(self) -> dict[str, Any]:
        usual = {
            place.name.lower(): [round(rate, 3) for rate in self.usual[n].tolist()] for n, place in enumerate(PLACES)
        }
        return {"names": len(self.phrases.hashes), "usual_rates": usual}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            **nest("phrases", self.phrases.to_arrays()),
            **nest("overlap", self.overlap.to_arrays()),
            **nest("tally", self.tally.to_arrays()),
            **nest("using", matrix_to_arrays(self.using)),
            "used": self.used,
            "usual": self.usual,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            Phrases.from_arrays(unnest("phrases", arrays)),
            Overlap.from_arrays(unnest("overlap", arrays)),
            Tally.from_arrays(unnest("tally", arrays)),
            matrix_from_arrays(unnest("using", arrays), len(arrays["used"])),
            arrays["used"],
            arrays["usual"],
        )

    def _named(self, batch: Batch) -> Named:
        writing, size = batch.shared(writing_of), len(batch.corpus.vocabulary)
        finds = self.phrases.find(writing)
        cells = writing.videos[finds.firsts] * len(self.used) + found_columns(writing, finds, size)
        cells, entries = np.unique(cells, return_inverse=True)
        queries, columns = np.divmod(cells, len(self.used))
        places, tags = np.divmod(columns, size)
        groups, used = (
            tally.remaining(columns, tally.left_out(batch, queries, columns))
            for tally in (self.tally, Tally(self.using, self.used))
        )
        tried = batch.corpus.listed[tags] | (batch.counts.total(TAG_USES, queries, tags) > ROUNDING)
        usual = self.usual[places, _lengths(self.overlap)[tags]] * np.where(tried, 1, UNTRIED)
        rates = (np.minimum(used, groups) + PSEUDO_COUNT * usual) / (groups + PSEUDO_COUNT)
        return Named(queries, places, tags, groups, rates.astype(np.float32), finds, entries)


def _using(shares: csr_array, labels: csr_array) -> csr_array:
    using = with_data(shares, shares.data * values_at(labels, entry_rows(shares), shares.indices % labels.shape[1]))
    return select(using, using.data != 0)


def _lengths(overlap: Overlap) -> Ints:
    return np.asarray(np.clip(np.diff(overlap.words.indptr), 1, LENGTHS) - 1)


def _forms(writing: Writing, finds: Finds) -> list[NDArray[Any]]:
    """Of each find: whether it is spaced as the tag is, a hashtag, capitalised, set off by punctuation, and not part of
    a longer find."""
    units = writing.units
    points = code_points(units.letters)
    starts = units.starts[finds.firsts]
    capitals = np.array([units.letters[start].isupper() for start in starts.tolist()], np.bool_)
    spaced = (units.starts[1:] - units.ends[:-1] <= 1) & (units.texts[1:] == units.texts[:-1])
    spaced &= (units.starts[1:] == units.ends[:-1]) | (points[units.ends[:-1]] == ord(" "))
    apart = np.concatenate([[True], ~spaced, [True]]).astype(np.int8)
    reach = np.full(len(units) + 1, -1)
    np.maximum.at(reach, finds.firsts + 1, finds.lasts)
    outermost = (np.maximum.accumulate(reach)[finds.firsts] < finds.lasts) & (reach[finds.firsts + 1] == finds.lasts)
    return [
        finds.exact,
        points[starts - 1] == ord("#"),
        capitals,
        apart[finds.firsts] + apart[finds.lasts + 1],
        outermost,
    ]
