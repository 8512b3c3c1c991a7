"""`vidann export`."""

import sys
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from vidann.cli.options import Global, open_library
from vidann.cli.output import complain, count, say
from vidann.cli.reports import tell_if_unknown

app = Typer()


@app.command()
def export(
    ids: Annotated[list[str] | None, Argument(metavar="ID", help="[default: every video]")] = None,
    form: Annotated[
        str | None,
        Option(
            "--format", metavar="NAME", help="jsonl, csv, vtt, google or sidecar. [default: jsonl; sidecar with --to]"
        ),
    ] = None,
    to: Annotated[str | None, Option(metavar="FOLDER", help="Write a file for each video here.")] = None,
    category: Annotated[str | None, Option(metavar="NAME", help="Only videos of this category.")] = None,
    tag: Annotated[
        str | None, Option("--tag", metavar="TAG", help="Only videos for which it is suggested or accepted.")
    ] = None,
    min_score: Annotated[float, Option(min=0, max=1, metavar="P", help="Leave out lower scores.")] = 0,
    since: Annotated[int | None, Option(min=0, metavar="CURSOR", help="Only videos that changed after it.")] = None,
    private: Annotated[bool, Option("--private/--no-private", help="Whether private videos are included.")] = True,
    home: Global.home = None,
    json: Annotated[bool, Option("--json", hidden=True)] = False,
) -> None:
    """Write the stored suggestions for another system."""
    from vidann.export.videos import Filters

    filters = Filters(ids or (), category, tag, min_score, since, private)
    with open_library() as library:
        if category:
            tell_if_unknown(category, library)
        if not to:
            sys.stdout.buffer.writelines(text.encode() for text in library.export((form or "jsonl").lower(), filters))
            return
        written = library.export_files(to, (form or "sidecar").lower(), filters)
    for problem in written.problems:
        complain(problem)
    say(f"Wrote {count(written.files, 'file')} in {to}.")
    raise Exit(1 if written.problems else 0)
