"""Tags that say the same thing, so that one of them is enough in a list."""

import numpy as np
import regex
from scipy.sparse import csr_array

from vidann.core.arrays import Floats
from vidann.metrics.ranking import best_places
from vidann.models.corpus import TAG_USES, USES, Corpus
from vidann.models.pictures.standards import ORDINARY_WORDS
from vidann.models.priors import TagVectors
from vidann.text.sparse import entry_rows

# Every two of these are compared. Rarer tags are still compared by their spelling.
MAX_COMPARED = 4096
# Cosines of text vectors, once what all of them share is taken out: the same by meaning alone, or with use to back it.
_SAME_MEANING, _CLOSE_MEANING = 0.85, 0.6
# Two tags go together if this share of the groups that use the commoner one have both on a video.
_TOGETHER = 0.7
# A text tower hardly tells `ps4` from `ps5`, nor two words of a script that it has not learnt.
_PLAIN = regex.compile(r"[A-Za-z -]+")
_PLURAL = regex.compile(r"(?<=ss|x|[cs]h)es$|(?<=\p{L}{2}[^\Ws\d])(?<!new)s$")


def stem(key: str) -> str:
    """The same for `car` and `cars`, and for `hip hop` and `hiphop`."""
    return _PLURAL.sub("", key.replace(" ", ""))


def find_synonyms(corpus: Corpus, tag_vectors: TagVectors | None) -> csr_array:
    """(words, words) Going together is not enough, or `wave` would never follow `surf`: the names must be close too."""
    size = len(corpus.vocabulary)
    tags = np.flatnonzero(corpus.tags & corpus.offered)
    tags = tags[best_places((corpus.totals[TAG_USES] + corpus.listed)[None, tags], MAX_COMPARED)[0]]
    pairs = corpus.pairs[tags][:, tags]
    uses = corpus.totals[USES][tags]
    together = pairs.data >= _TOGETHER * np.maximum(uses[entry_rows(pairs)], uses[pairs.indices])
    ones, others = entry_rows(pairs)[together], pairs.indices[together]
    terms = [set(corpus.vocabulary.key(tag).split()) for tag in tags]
    close = np.array([terms[a] < terms[b] or terms[b] < terms[a] for a, b in zip(ones, others, strict=True)], np.bool_)
    found = [(ones[close], others[close])]
    if tag_vectors and len(tags) > 1:
        # What all tags share cannot be told from a handful, so ordinary words join them.
        names = [*map(corpus.vocabulary.spelling, tags), *ORDINARY_WORDS.split()]
        plain = np.array([bool(_PLAIN.fullmatch(name)) for name in names])
        cosines = _cosines(tag_vectors(names) * plain[:, None], len(tags))
        close = cosines[ones, others] >= _CLOSE_MEANING
        found += [(ones[close], others[close]), np.nonzero(cosines >= _SAME_MEANING)]
    ones, others = np.concatenate(found, axis=1)
    synonyms = csr_array((np.ones(len(ones), np.bool_), (tags[ones], tags[others])), shape=(size, size))
    return synonyms + synonyms.T


def _cosines(vectors: Floats, count: int) -> Floats:
    known = np.count_nonzero(vectors, axis=1) > 0
    centred = np.where(known[:, None], vectors - vectors.sum(axis=0) / max(known.sum(), 1), 0)[:count]
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
    cosines: Floats = np.triu(centred @ centred.T, 1)
    return cosines
