"""A suggested tag and the reasons for it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Match:
    """A tagged video that looks like this one, and where in it."""

    video: int
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Evidence:
    seconds: tuple[tuple[float, float], ...] = ()
    """The spans of this video that speak for the tag."""
    matches: tuple[Match, ...] = ()
    words: tuple[str, ...] = ()
    """The video's own tags and words that speak for it."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    key: str
    tag: str
    """The commonest spelling of `key`."""
    score: float
    evidence: Evidence
