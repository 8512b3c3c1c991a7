"""`vidann review`: decisions on a video's tags."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Typer

from vidann.cli.options import Global, Source, open_library
from vidann.cli.output import emit, say
from vidann.cli.reports import tell_reading

if TYPE_CHECKING:
    from vidann.pipeline.review.decisions import Reviewed

app = Typer(rich_markup_mode=None, no_args_is_help=True, help="Accept or reject tags. Both teach the next rebuild.")

VideoId = Annotated[str, Argument(metavar="ID")]
Tags = Annotated[list[str], Argument(metavar="TAG", help="Put a tag of several words in quotes.")]


@app.command()
def accept(video_id: VideoId, tags: Tags, home: Global.home = None, json: Global.json = False) -> None:
    """Say that tags are right for a video. They need not have been suggested."""
    with open_library() as library:
        _tell(library.accept(video_id, *tags), json)


@app.command()
def reject(video_id: VideoId, tags: Tags, home: Global.home = None, json: Global.json = False) -> None:
    """Say that tags are wrong for a video. They are never suggested for it again."""
    with open_library() as library:
        _tell(library.reject(video_id, *tags), json)


@app.command()
def undo(video_id: VideoId, tags: Tags, home: Global.home = None, json: Global.json = False) -> None:
    """Take decisions back."""
    with open_library() as library:
        _tell(library.undo(video_id, *tags), json)


@app.command("import")
def import_decisions(
    file: Annotated[str, Argument(metavar="FILE")],
    encoding: Source.encoding = "utf-8",
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Read decisions from CSV or JSON Lines. Its columns are id, tag and decision (accept, reject or undo)."""
    with open_library() as library:
        _tell(library.import_decisions(file, encoding=encoding), json)


def _tell(reviewed: "Reviewed", json: bool) -> None:
    ok = tell_reading(reviewed.reading)
    counts = {"accepted": reviewed.accepted, "rejected": reviewed.rejected, "undone": reviewed.undone}
    say(f"Decisions: {', '.join(f'{number:,} {what}' for what, number in counts.items() if number) or 'none stored'}.")
    if json:
        emit(counts | {"failed": reviewed.reading.problem_count})
    raise Exit(0 if ok else 1)
