"""How a listing avoids reading again the objects that an earlier one read."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

from vidann.core.uploads import Upload
from vidann.sources.files import Entry


class Memory:
    """This one remembers nothing."""

    def expect(self, marks: Sequence[str]) -> None:
        """These are the marks that will be recalled next."""

    def recall(self, mark: str) -> Any | None:
        """The note kept under this mark, if it still holds. Its uploads then count as unchanged."""
        return None

    def keep(self, mark: str, note: Any, uploads: Sequence[Upload] = ()) -> None:
        """Keep a note, which is JSON, once each of the uploads has been dealt with."""


def mark_of(entries: Iterable[Entry], context: object) -> str:
    """A digest that changes with any of the objects or their metadata, or "" if none can be trusted to.

    An object written within the last second could be written again with no change in its time.
    """
    states = [(entry.file, entry.written_at) if entry.age else None for entry in entries]
    return blake2b(repr((states, context)).encode(), digest_size=16).hexdigest() if all(states) else ""
