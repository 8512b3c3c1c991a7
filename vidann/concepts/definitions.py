"""A concept as the archivist defines it: which of the library's videos are taken to show it."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import regex

from vidann.concepts.query import Query, Words, parse_query
from vidann.core.errors import InputError
from vidann.text.tags import tag_key

# Two small letters must come first, which spares iPhone and McDonald.
_HUMP = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")
_CATEGORY_FILLER = regex.compile(r"&amp;|\band\b|[^\p{L}\p{M}\p{N}]")


@dataclass(frozen=True)
class Concept:
    name: str
    query: str
    category: str = ""
    max_videos: int | None = None
    """Left to whoever gathers the videos that match."""
    max_seconds: float | None = None

    def __post_init__(self) -> None:
        if not self.prompt:
            raise InputError("the concept has no name. Give it one, in words that say what is seen.")
        if self.max_videos is not None and self.max_videos < 1:
            raise InputError(f"max_videos is {self.max_videos}. Give 1 or more, or leave it empty for no cap.")
        if self.max_seconds is not None and not 0 < self.max_seconds < math.inf:
            raise InputError(f"max_seconds is {self.max_seconds:g}. Give more than 0, or leave it empty for no cap.")
        self.parsed  # noqa: B018 - a query that does not parse is refused at once

    @cached_property
    def parsed(self) -> Query:
        return parse_query(self.query)

    @property
    def prompt(self) -> str:
        """The name as plain words, for an encoder that reads text."""
        return tag_key(_HUMP.sub(" ", self.name))

    def matches(self, words: Words, category: str, duration: float) -> bool:
        return (
            self.parsed.matches(words)
            and (not self.category or _category_key(category) == _category_key(self.category))
            and (self.max_seconds is None or duration <= self.max_seconds)
        )


def concept_key(name: str) -> str:
    """Names with the same key are one concept, in definitions and judgements alike."""
    return tag_key(name)


@lru_cache(maxsize=4096)
def _category_key(category: str) -> str:
    return _CATEGORY_FILLER.sub("", tag_key(category))
