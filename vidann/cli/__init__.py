"""The `vidann` command: parse, call the library, present. The library is imported only once a command runs."""

import os
import sys

import typer

from vidann import __version__
from vidann.cli import (
    backup,
    care,
    concepts,
    duplicates,
    export,
    looking,
    review,
    search,
    serve,
    steps,
    tags,
    trying,
)
from vidann.cli.options import Global
from vidann.core.errors import UsageError, VidannError, disk_errors, disk_failure
from vidann.processes.garbage import collect_seldom

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (steps, serve, looking, trying, search, duplicates, export, care, backup):
    app.add_typer(commands.app)
app.add_typer(review.app, name="review")
app.add_typer(concepts.app, name="concepts")
app.add_typer(tags.app, name="tags")


def _version(asked: bool) -> None:
    if asked:
        print(f"vidann {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    home: Global.home = None,
    encoder: Global.encoder = None,
    version: bool = typer.Option(False, "--version", callback=_version, is_eager=True, help="Show the version."),
) -> None:
    """Suggests tags for videos, learnt from the tags that uploaders already wrote. Start with `vidann demo`."""


def _flush() -> None:
    """Left to Python's exit, a full disk under standard output would end in a traceback and status 120."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise disk_failure(error, "Standard output") from error


def main() -> None:
    collect_seldom()
    try:
        with disk_errors():
            try:
                app(prog_name="vidann")
            finally:
                _flush()
    except VidannError as error:
        from vidann.cli.output import complain

        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
