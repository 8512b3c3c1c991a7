"""How much of a tag a video's text holds, where it does not name the tag outright."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.core.arrays import Arrays, Floats, Ints, nest, unnest
from vidann.models.batch import Batch
from vidann.models.corpus import TAG_USES, Corpus
from vidann.models.words.reading import writing_of
from vidann.text.sparse import (
    entry_places,
    entry_rows,
    find,
    matrix_from_arrays,
    matrix_to_arrays,
    select,
    strongest,
    with_data,
)
from vidann.text.terms import Field, shortened
from vidann.text.units import Units

# A word leads to the commonest tags that hold it, this many at most.
MAX_TAGS_OF_WORD = 300
# A tag is proposed if the text has more than this share of it.
MIN_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class Overlap:
    hashes: NDArray[np.int64]  # (pieces,) sorted; the units that tags are made of
    words: csr_array  # (words, pieces) each piece's share of the word, by its rarity
    leads: csr_array  # (pieces, words) the same shares

    @classmethod
    def of(cls, names: Sequence[str], corpus: Corpus) -> Self:
        units = Units.of(names)
        hashes, pieces = np.unique(shortened(units.hashes), return_inverse=True)
        cells = units.texts.astype(np.int32), pieces.astype(np.int32)
        words = csr_array((np.ones(len(pieces), np.float32), cells), shape=(len(names), len(hashes)))
        rarities = np.log1p(len(names) / np.bincount(words.indices))[words.indices]
        rows = entry_rows(words)
        words = with_data(words, (rarities / np.bincount(rows, rarities)[rows]).astype(np.float32))
        leads = select(words, corpus.tags[rows] & (words.data < 1)).T.tocsr()
        return cls(hashes, words, strongest(leads, corpus.totals[TAG_USES][leads.indices], MAX_TAGS_OF_WORD))

    def proposals(self, batch: Batch) -> csr_array:
        """(queries, words) the share of each tag of several words that is in the title or the other tags."""
        shares = self._present(batch, (Field.TITLE, Field.TAGS)) @ self.leads
        return select(shares, shares.data > MIN_SHARE + 1e-3)

    def cues(self, batch: Batch, candidates: csr_array) -> Floats:
        """The tag's share in the title, the description, the other tags and any of them, and its length."""
        queries, pieces = entry_rows(candidates), self.words[candidates.indices]
        rows, columns = entry_rows(pieces), []
        writing = batch.shared(writing_of)
        for fields in ((Field.TITLE,), (Field.DESCRIPTION,), (Field.TAGS,), tuple(Field)):
            there = entry_places(self._present(batch, fields), queries[rows], pieces.indices) >= 0
            written = np.bincount(writing.videos[np.isin(writing.fields, fields)], minlength=len(batch))
            columns.append(np.where(written[queries], np.bincount(rows, pieces.data * there, len(queries)), np.nan))
            columns.append(np.log1p(written[queries]))
        return np.stack([*columns, np.diff(pieces.indptr)], axis=1).astype(np.float32)

    def runs(self, batch: Batch, query: int, word: int) -> tuple[Ints, Ints]:
        """The first and last units of each stretch of a query's text that is part of the word, if most is there."""
        writing = batch.shared(writing_of)
        start, end = np.searchsorted(writing.videos, [query, query + 1])
        entries = slice(self.words.indptr[word], self.words.indptr[word + 1])
        there = shortened(writing.units.hashes[start:end])[:, None] == self.hashes[self.words.indices[entries]]
        places = start + np.flatnonzero(there.any(axis=1) & (there.any(axis=0) @ self.words.data[entries] > MIN_SHARE))
        breaks = (np.diff(places) > 1) | ~writing.units.followed(places[:-1])
        return places[np.r_[True, breaks][: len(places)]], places[np.r_[breaks, True][: len(places)]]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        words, leads = matrix_to_arrays(self.words), matrix_to_arrays(self.leads)
        return {"hashes": self.hashes, **nest("words", words), **nest("leads", leads)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        words = matrix_from_arrays(unnest("words", arrays), len(arrays["hashes"]))
        return cls(arrays["hashes"], words, matrix_from_arrays(unnest("leads", arrays), words.shape[0]))

    def _present(self, batch: Batch, fields: Sequence[Field]) -> csr_array:
        """(queries, pieces)"""
        writing = batch.shared(writing_of)
        units = np.flatnonzero(np.isin(writing.fields, fields))
        pieces = find(self.hashes, shortened(writing.units.hashes[units]))
        cells = writing.videos[units[pieces >= 0]].astype(np.int32), pieces[pieces >= 0].astype(np.int32)
        present = csr_array((np.ones(len(cells[0]), np.bool_), cells), shape=(len(batch), len(self.hashes)))
        return present.astype(np.float32)
