"""How a user narrows a source, and describes another system's export."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pathspec import GitIgnoreSpec

from vidann.core.errors import UsageError
from vidann.sources.columns import FIELDS


@dataclass(frozen=True)
class SourceOptions:
    include: tuple[str, ...] = ()
    """Gitignore-style patterns on the path relative to the source, or on the id of a row that is text only."""
    exclude: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header that holds each field. An empty header means that the field is not read."""
    tag_separator: str | None = None
    encoding: str = "utf-8"
    """Of the files that have no byte-order mark."""
    root: str | None = None
    """What a manifest's relative paths start from, if not the manifest's own folder."""
    sidecar_seconds: float = 0
    """A video in a bucket that has no sidecar is left for a later listing until it is this old."""

    def __post_init__(self) -> None:
        if isinstance(self.include, str) or isinstance(self.exclude, str):  # Each letter would be a pattern.
            raise UsageError("Give `include` and `exclude` as tuples of patterns, such as ('*.avi',).")
        for name in self.columns:
            if name not in FIELDS:
                raise UsageError(f"--column: there is no field {name!r}. Choose from {', '.join(FIELDS)}.")
        if self.tag_separator == "":
            raise UsageError("--tag-separator is empty. Give the text between two tags, such as '|'.")
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            raise UsageError(f"--encoding: {self.encoding!r} is not known. Try utf-8, cp1252 or shift_jis.") from None
        _ = self._included, self._excluded  # A bad pattern is refused before any work is done.

    @cached_property
    def reading(self) -> str:
        """The options that change what a sidecar is taken to say."""
        return repr((sorted(self.columns.items()), self.tag_separator, self.encoding))

    def selects(self, path: str) -> bool:
        if self.include and not self._included.match_file(path):
            return False
        return not (self.exclude and self._excluded.match_file(path))

    def excludes_folder(self, path: str) -> bool:
        """Whether nothing below this folder can be selected, so that it need not be listed."""
        exceptions = any(pattern.startswith("!") for pattern in self.exclude)
        return not exceptions and self._excluded.match_file(f"{path}/")

    @cached_property
    def _included(self) -> GitIgnoreSpec:
        return _compile("--include", self.include)

    @cached_property
    def _excluded(self) -> GitIgnoreSpec:
        return _compile("--exclude", self.exclude)


def _compile(option: str, patterns: tuple[str, ...]) -> GitIgnoreSpec:
    lines = []
    for pattern in patterns:
        line = unicodedata.normalize("NFC", pattern)
        # On a command line, `./clips` is a path and `#1.mp4` is a name, not a comment.
        lines.append(line[1:] if line.startswith("./") else f"\\{line}" if line.startswith("#") else line)
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise UsageError(f"{option}: {error}. Write patterns as in .gitignore, such as '2024/**/*.mp4'.") from None
