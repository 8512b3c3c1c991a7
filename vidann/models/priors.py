"""What a fit knows beside its teachers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from vidann.core.arrays import Floats
from vidann.core.features import Rows

TagVectors = Callable[[Sequence[str]], Floats]
"""Unit vectors for tags, in the space of the pictures. Give the most wanted first: those past a budget are zero."""


@dataclass(frozen=True, slots=True)
class Priors:
    added: Sequence[str] = ()
    """Tags that may be suggested even if no video has them yet."""
    closed: bool = False
    """Whether only the added tags may be suggested. The others are still learnt from."""
    blocked: frozenset[str] = frozenset()
    """The keys that are never suggested."""
    other_labels: Mapping[str, str] = field(default_factory=dict)
    """Further names by which a tag may be found in text, each with its tag. Videos' tags are already merged."""
    starter: Sequence[str] = ()
    """Everyday tags for a library that has few of its own."""
    tag_vectors: TagVectors | None = None
    """None if the encoder has no text tower, or the library no pictures."""
    background: Sequence[Rows] = ()
    """A sample of the library's videos, tagged or not, which shows what is usual in it."""


NO_PRIORS = Priors()
