"""Options that several commands share."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Argument, Option

from vidann.core.errors import UsageError

if TYPE_CHECKING:
    from vidann.library import Library
    from vidann.sources import SourceOptions


def _sets(variable: str) -> Callable[[str | None], None]:
    """The option is its variable by another name, so it may stand before or after the command."""

    def set_variable(value: str | None) -> None:
        if value:
            os.environ[variable] = value

    return set_variable


def page_file(path: Path | None) -> Path | None:
    """A slip such as `--sheet concepts.csv` must not cost the file."""
    if path and (path.is_dir() or not path.parent.is_dir()):  # Said now, and not after hours of work.
        raise UsageError(f"{path} cannot be written. Name a file in a folder that exists.")
    if path and path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{path} would be replaced by a web page. Name a new file, or one that ends in .html.")
    return path


class Global:
    home: TypeAlias = Annotated[
        str | None, Option(metavar="FOLDER", callback=_sets("VIDANN_HOME"), help="The library. [default: ~/.vidann]")
    ]
    encoder: TypeAlias = Annotated[
        str | None,
        Option(
            metavar="NAME", callback=_sets("VIDANN_ENCODER"), help="Switch to siglip, dinov2, or jec (no download)."
        ),
    ]
    json: TypeAlias = Annotated[bool, Option("--json", help="Write JSON Lines instead of a table.")]


class Source:
    sources: TypeAlias = Annotated[list[str], Argument(metavar="SOURCE", help="Folders, videos or manifests.")]
    include: TypeAlias = Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Take only paths that match, as in .gitignore. Repeatable.")
    ]
    exclude: TypeAlias = Annotated[list[str] | None, Option(metavar="PATTERN", help="Leave out paths that match.")]
    limit: TypeAlias = Annotated[int | None, Option(min=1, metavar="N", help="Stop after the first N videos.")]
    dry_run: TypeAlias = Annotated[bool, Option("--dry-run", help="Say what would be ingested, and change nothing.")]
    column: TypeAlias = Annotated[
        list[str] | None, Option(metavar="FIELD=HEADER", help="The manifest's column for a field. Repeatable.")
    ]
    tag_separator: TypeAlias = Annotated[str | None, Option(metavar="TEXT", help="What stands between two tags.")]
    encoding: TypeAlias = Annotated[str, Option(metavar="NAME", help="The text encoding of manifests and sidecars.")]
    root: TypeAlias = Annotated[str | None, Option(metavar="FOLDER", help="Where a manifest's relative paths start.")]


def reads_sources(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options. This puts those of `_source_options` in the place of a parameter `options`."""
    shared, own = signature(_source_options).parameters, signature(command).parameters
    parameters = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        for name in own
        for each in (shared.values() if name == "options" else [own[name]])
    ]

    @wraps(command)
    def with_options(**given: Any) -> None:
        options = _source_options(**{name: given.pop(name) for name in shared})
        command(options=options, **given)

    with_options.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


def _source_options(
    include: Source.include = None,
    exclude: Source.exclude = None,
    column: Source.column = None,
    tag_separator: Source.tag_separator = None,
    encoding: Source.encoding = "utf-8",
    root: Source.root = None,
) -> "SourceOptions":
    from vidann.sources import SourceOptions

    columns = {}
    for pair in column or ():
        field, equals, header = pair.partition("=")
        if not equals:
            raise UsageError(f"--column {pair}: write FIELD=HEADER, such as --column id=video_id.")
        columns[field.strip().lower()] = header
    return SourceOptions(tuple(include or ()), tuple(exclude or ()), columns, tag_separator, encoding, root)


@contextmanager
def open_library() -> Iterator["Library"]:
    from vidann.cli.output import progress, say, tell_of_waiting
    from vidann.library import Library

    tell_of_waiting()
    try:
        with Library(progress=progress.update) as library:
            yield library
    except KeyboardInterrupt:
        say("Interrupted. Finished work is kept, and the same command goes on from there.")
        raise
    finally:
        progress.stop()
