"""What a search finds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Moment:
    id: str
    score: float
    start: float | None
    """None, like `end`, for a video that has no pictures to point at."""
    end: float | None
    title: str


@dataclass(frozen=True, slots=True)
class Found:
    moments: list[Moment]
    """Best first, one for each video."""
    note: str | None = None
    """What the user should know about how they were found."""
