"""`vidann duplicates`."""

from typing import Annotated

from typer import Argument, Typer

from vidann.cli.options import Global, open_library
from vidann.cli.output import clock, emit, say, table

app = Typer()


@app.command()
def duplicates(
    video_id: Annotated[str | None, Argument(metavar="ID", help="Only this video's.")] = None,
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """List copies and excerpts, with their times."""
    with open_library() as library:
        found = library.duplicates(video_id)
        if json:
            for each in found:
                emit(each)
        elif rows := [
            (
                *(each.id, f"{clock(each.start)}-{clock(each.end)}"),
                *(each.other, f"{clock(each.other_start)}-{clock(each.other_end)}", f"{each.score:.2f}"),
            )
            for each in found
        ]:
            table(["video", "at", "is also in", "at", "score"], rows)
        else:
            say("No duplicates were found among the videos that are extracted and not private.")
