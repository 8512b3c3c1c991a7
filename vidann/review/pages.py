"""A page of a list, and the cursor that leads to the next."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from vidann.core.errors import UsageError

T = TypeVar("T")

MAX_PAGE = 1000
_LARGEST = 2**53


@dataclass(frozen=True)
class Listing(Generic[T]):
    items: list[T]
    next: str | None
    """Give it as `after` for the next page. None on the last."""


def read_cursor(after: str | None, width: int, limit: int) -> list[float]:
    if not 1 <= limit <= MAX_PAGE:
        raise UsageError(f"A page holds 1 to {MAX_PAGE} items.")
    try:
        place = [json.loads(part) for part in after.split(",")] if after else []
        if not place or (len(place) == width and all(math.fabs(number) < _LARGEST for number in place)):
            return [number + 0 for number in place]  # Adding makes a number of true and false.
    except (ValueError, TypeError, OverflowError, RecursionError):
        pass
    raise UsageError("`after` is not a cursor of this list. Give the `next` of its last page.")


def cursor_after(rows: Sequence[Sequence[object]], width: int, limit: int) -> str | None:
    """Each row ends in the columns of its place."""
    return ",".join(map(repr, rows[-1][-width:])) if len(rows) == limit else None
