"""What an ingest tells its caller."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from vidann.sources import SourceReport

EXAMPLES = 10


class Keys(Collection[int]):
    """Videos' keys, each once, in the order in which they came. A million take about a megabyte."""

    def __init__(self, runs: Iterable[Iterable[int]] = ()) -> None:
        self.runs: list[list[int]] = []
        """The start and stop of each stretch of consecutive keys."""
        self._held = bytearray()
        for start, stop in runs:
            self.add_run(start, stop)

    def add(self, key: int) -> None:
        if key not in self:
            self._append(key, key + 1)

    def add_run(self, start: int, stop: int) -> None:
        if self._held.find(1, start, stop) < 0:
            self._append(start, stop)
        else:
            for key in range(start, stop):
                self.add(key)

    def lacking(self, keys: Iterable[int]) -> list[int]:
        held, size = self._held, len(self._held)
        return [key for key in keys if key >= size or not held[key]]

    def _append(self, start: int, stop: int) -> None:
        if stop > len(self._held):
            self._held += bytes(2 * stop - len(self._held))
        self._held[start:stop] = b"\1" * (stop - start)
        if self.runs and self.runs[-1][1] == start:
            self.runs[-1][1] = stop
        else:
            self.runs.append([start, stop])

    def __contains__(self, key: object) -> bool:
        return isinstance(key, int) and 0 <= key < len(self._held) and self._held[key] == 1

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(range(*run) for run in self.runs)

    def __len__(self) -> int:
        return self._held.count(1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Keys) and self.runs == other.runs

    __hash__ = None  # type: ignore[assignment]


@dataclass
class Ingested:
    new: int = 0
    replaced: int = 0
    """Videos whose file has other content, and will be decoded again."""
    edited: int = 0
    moved: int = 0
    unchanged: int = 0
    removed: int = 0
    """Uploads that were left out because they have been removed from the library."""
    removed_examples: list[str] = field(default_factory=list)
    vanished: int = 0
    """Videos that their source no longer lists. They stay in the library."""
    vanished_examples: list[str] = field(default_factory=list)
    reading: SourceReport = field(default_factory=SourceReport)
    keys: Keys = field(default_factory=Keys, repr=False)
    """The videos that the sources hold, in their order."""

    def outcomes(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("new", "replaced", "edited", "moved", "unchanged")}

    def count_removed(self, video_id: str) -> None:
        self.removed += 1
        self.removed_examples = [*self.removed_examples, video_id][:EXAMPLES]

    def count_vanished(self, video_id: str) -> None:
        self.vanished += 1
        self.vanished_examples = [*self.vanished_examples, video_id][:EXAMPLES]

    def add(self, other: "Ingested") -> None:
        for name in (*self.outcomes(), "removed", "vanished"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.removed_examples = (self.removed_examples + other.removed_examples)[:EXAMPLES]
        self.vanished_examples = (self.vanished_examples + other.vanished_examples)[:EXAMPLES]
        self.reading.add(other.reading)
        for start, stop in other.keys.runs:
            self.keys.add_run(start, stop)
