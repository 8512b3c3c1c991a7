"""A video's annotation: its tags, and the words of its title and description."""

from dataclasses import dataclass, replace
from itertools import islice

import regex
from icu4py.breakers import WordBreaker

from vidann.core.uploads import Metadata
from vidann.text.stop_lists import stop_words_among
from vidann.text.tags import tag_key

# Pairs of words grow with the square of these, and a description soon turns from the video to links and credits.
MAX_WORDS = 40
MAX_TAGS = 200
MAX_TEXT_CHARACTERS = 1000

ADDRESSES = regex.compile(r"(?:https?://|www\.)[!-~]+|[\w.+-]+@[\w-]+\.[\w.]+|\p{Cs}")
# ICU would cut the signs off C++ and F#.
_SIGNED_LETTERS = regex.compile(r"((?<![A-Za-z0-9])[A-Za-z](?:\+\+|#)(?![A-Za-z]))")
_GAPS = regex.compile(r"[\s\p{Cc}\p{Cs}]+")
_LETTER = regex.compile(r"\p{L}")


@dataclass(frozen=True, slots=True)
class Annotation:
    """Spellings by key. A word that is also one of the tags is listed as the tag only."""

    tags: dict[str, str]
    words: dict[str, str]

    @classmethod
    def of(cls, metadata: Metadata) -> "Annotation":
        spellings = (_GAPS.sub(" ", tag).strip() for tag in metadata.tags[:MAX_TAGS])
        tags = {key: tag for tag in spellings if (key := tag_key(tag))}
        words = content_words(metadata.title) | content_words(metadata.description)
        return cls(tags, {key: words[key] for key in islice(words, MAX_WORDS) if key not in tags})


def content_words(text: str) -> dict[str, str]:
    """Spellings by key, in the order of the text, without addresses, numbers, lone letters and stop words."""
    words = {tag_key(word): word for word in map(str.lower, _split(text))}
    stopped = stop_words_among(words)
    return {key: word for key, word in words.items() if key not in stopped and (len(key) > 1 or not key.isascii())}


def withhold(metadata: Metadata, key: str) -> Metadata:
    """The metadata without one tag or word, and with none of that tag's words left in the title or description."""
    own_words = {key, *map(tag_key, _split(key))}

    def cleaned(text: str) -> str:
        return " ".join(word for word in _split(text) if tag_key(word) not in own_words)

    tags = tuple(tag for tag in metadata.tags if tag_key(tag) != key)
    return replace(metadata, tags=tags, title=cleaned(metadata.title), description=cleaned(metadata.description))


def _split(text: str) -> list[str]:
    """ICU's dictionaries find the words of Chinese, Japanese and Thai, which are written without spaces."""
    words = []
    for place, part in enumerate(_SIGNED_LETTERS.split(ADDRESSES.sub(" ", text[:MAX_TEXT_CHARACTERS]))):
        if place % 2:
            words.append(part)
        elif part:
            words.extend(filter(_LETTER.search, WordBreaker(part, "und")))
    return words
