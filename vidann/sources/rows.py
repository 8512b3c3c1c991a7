"""What the readers of each manifest format hand on."""

from collections.abc import Mapping
from typing import NamedTuple


class Row(NamedTuple):
    line: int
    """Where the row starts."""
    record: Mapping[str, object] = {}
    fault: str = ""
    """Why the row could not be read, with the next step. The record is then empty."""
