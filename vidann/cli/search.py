"""`vidann search`."""

from typing import Annotated

from typer import Argument, Option, Typer

from vidann.cli.options import Global, open_library
from vidann.cli.output import clock, emit, say, table
from vidann.cli.reports import tell_if_unknown

app = Typer()


@app.command()
def search(
    text: Annotated[list[str] | None, Argument(metavar="TEXT", help="What to find.")] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="The most videos to show.")] = 20,
    image: Annotated[str | None, Option(metavar="FILE", help="Find what looks like this picture.")] = None,
    clip: Annotated[str | None, Option(metavar="FILE", help="Find what looks like this clip.")] = None,
    video: Annotated[str | None, Option(metavar="ID", help="Find what looks like this video of the library.")] = None,
    start: Annotated[float | None, Option(metavar="SECONDS", help="Use the video from this time.")] = None,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Use the video up to this time.")] = None,
    tag: Annotated[str | None, Option("--tag", metavar="TAG", help="Only videos that have this tag.")] = None,
    category: Annotated[str | None, Option(metavar="NAME", help="Only videos in this category.")] = None,
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Find moments by words, by an image or by a clip."""
    like = {"image": image, "clip": clip, "video": video, "start": start, "end": end}
    with open_library() as library:
        found = library.search(" ".join(text or ()), **like, top=top, tag=tag, category=category)
        if category and not found.moments:
            tell_if_unknown(category, library)
    if found.note:
        say(found.note)
    if not found.moments:
        say("Nothing was found.")
    elif json:
        for moment in found.moments:
            emit(moment)
    else:
        rows = (
            (moment.id, f"{moment.score:.3f}", _span(moment.start, moment.end), moment.title)
            for moment in found.moments
        )
        table(["video", "score", "seen at", "title"], rows)


def _span(start: float | None, end: float | None) -> str:
    return "" if start is None or end is None else f"{clock(start)}-{clock(end)}"
