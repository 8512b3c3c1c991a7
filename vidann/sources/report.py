"""What the user should be told about a reading."""

from collections import Counter
from dataclasses import dataclass, field

from vidann.sources.locations import printable

# A wrong option can fail each of a million rows in the same way.
MAX_MESSAGES = 1_000
MAX_MESSAGE_LENGTH = 2_000


@dataclass(slots=True)
class SourceReport:
    """Filled while sources are read. One report can serve several sources."""

    problems: list[str] = field(default_factory=list)
    """The first `MAX_MESSAGES` inputs that could not be used, each with its place, cause and next step."""
    problem_count: int = 0
    notes: list[str] = field(default_factory=list)
    """Choices that were made for the user. They are not failures."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """How many files of each kind were not taken. A kind is a plural noun that reads well after a number."""
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each manifest, the header that gave each field."""
    text_only: int = 0
    """Rows that named no video."""
    filtered: int = 0
    """Files, rows and whole folders that `include` or `exclude` left out."""
    held_back: set[str] = field(default_factory=set)
    """Locations of videos that are there, but whose sidecar could not be used. They may be private."""
    private_ids: set[str] = field(default_factory=set)
    """Ids that a row marks private. The mark holds even if the row cannot be used, as when its file was taken down."""
    incomplete: set[str] = field(default_factory=set)
    """Addresses of sources that could not be read to the end, so that absence from them proves nothing."""
    unreachable: dict[str, str] = field(default_factory=dict)
    """Those of them that failed as a whole, with the reason."""
    waiting: int = 0
    """Videos so new that their sidecars may still come."""

    def problem(self, message: str) -> None:
        self.problem_count += 1
        _keep(self.problems, message)

    def note(self, message: str) -> None:
        _keep(self.notes, message)

    def add(self, other: "SourceReport") -> None:
        self.problems += other.problems[: MAX_MESSAGES - len(self.problems)]
        self.notes += other.notes[: MAX_MESSAGES - len(self.notes)]
        for name in ("problem_count", "text_only", "filtered", "waiting"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name in ("passed_over", "columns", "held_back", "private_ids", "incomplete", "unreachable"):
            getattr(self, name).update(getattr(other, name))


def _keep(messages: list[str], message: str) -> None:
    if len(messages) < MAX_MESSAGES:
        messages.append(printable(message[:MAX_MESSAGE_LENGTH]))
