"""Commands that give an answer and store nothing."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from vidann.cli.options import Global, Source, open_library, page_file, reads_sources
from vidann.cli.output import clock, complain, emit, progress, say, table, write_page
from vidann.cli.reports import list_suggestions, tell_reading
from vidann.core.errors import UsageError
from vidann.models.names import MODEL_NAMES

if TYPE_CHECKING:
    from vidann.sources import SourceOptions

app = Typer()


@app.command()
def demo(encoder: Global.encoder = None, json: Global.json = False) -> None:
    """Tag sample clips, in a throw-away library."""
    from vidann.demo.run import run_demo

    found = run_demo(say, progress.update)
    if json:
        list_suggestions((suggestions for suggestions, _ in found), json)
    else:
        table(
            ["new clip", "it shows", "suggested tags (score)"],
            (
                (s.id, ", then ".join(shows), ", ".join(f"{t.tag} ({t.score:.2f})" for t in s.tags))
                for s, shows in found
            ),
        )
    say(f"\nNow try your own videos:\n\n    {_command()} run /path/to/your/videos")


def _command() -> str:
    import shutil
    import sys

    script = Path(sys.executable).with_name("vidann")
    return "vidann" if shutil.which("vidann") or not script.exists() else str(script)


@app.command()
@reads_sources
def suggest(
    sources: Annotated[list[str] | None, Argument(metavar="SOURCE", help="Folders, videos or manifests.")] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="Suggest from these words, and at most one file.")] = None,
    description: Annotated[str | None, Option(metavar="TEXT", help="As --title.")] = None,
    tag: Annotated[list[str] | None, Option(metavar="TEXT", help="A tag that it already has. Repeatable.")] = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="The most tags for a video. [default: 10]")] = None,
    threshold: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="The lowest score to show; 0 fills the list.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help=f"One of {', '.join(MODEL_NAMES)}.")] = None,
    *,
    options: "SourceOptions",
    limit: Source.limit = None,
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Suggest tags now, and store nothing."""
    from vidann.sources import SourceReport
    from vidann.storage.suggestions import Suggestions

    sources, written = sources or [], bool(title or description or tag)
    if len(sources) > 1 if written else not sources:
        raise UsageError("Give sources, or else --title, --description or --tag with at most one file.")
    if written:
        file = next(iter(sources), None)
        with open_library() as library:
            tags = library.suggest_now(
                file, top=top, threshold=threshold, model=model, title=title, description=description, tags=tag
            )
        list_suggestions([Suggestions(file or title or "", tags)], json)
        return
    report = SourceReport()
    with open_library() as library:
        found = library.suggest(
            *sources, top=top, threshold=threshold, model=model, options=options, limit=limit, report=report
        )
        list_suggestions(found, json)
    raise Exit(0 if tell_reading(report) else 1)


@app.command()
def shots(
    files: Annotated[list[str], Argument(metavar="FILE")], home: Global.home = None, json: Global.json = False
) -> None:
    """Find shot boundaries. Needs no library and no model."""
    from vidann.pipeline.shots import find_all_shots
    from vidann.settings import Settings

    ok = True
    progress.update("Finding shots", 0, len(files))
    for done, found in enumerate(find_all_shots(files, Settings.load()), 1):
        if isinstance(found, Exception):
            complain(str(found))
            ok = False
            continue
        if found.warning:
            say(f"warning: {found.warning}")
        if json:
            emit(found)
        else:
            rows = ((found.id, number, clock(s.start), clock(s.end)) for number, s in enumerate(found.shots, 1))
            table(["video", "shot", "start", "end"], rows)
        if done < len(files):
            progress.update("Finding shots", done, len(files))
    raise Exit(0 if ok else 1)


@app.command()
def evaluate(
    report: Annotated[
        Path | None, Option(metavar="FILE", callback=page_file, help="The HTML report. [default: a temporary file]")
    ] = None,
    folds: Annotated[int, Option(min=2, metavar="N", help="Folds of the cross-validation.")] = 5,
    max_videos: Annotated[int, Option(min=1, metavar="N", help="Score a sample of this size at most.")] = 2000,
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Measure every model on the library's own videos. They are split by group."""
    from vidann.evaluation.results import TITLES

    with open_library() as library:
        evaluation = library.evaluate(folds=folds, max_videos=max_videos)
        made = library.browse.report()
    assert made
    records = evaluation.records()
    for protocol, title in TITLES.items():
        rows = [record for record in records if record["protocol"] == protocol]
        if json:
            for row in rows:
                emit(row)
        elif rows:
            table([title, *list(rows[0])[2:]], (list(row.values())[1:] for row in rows))
            print()
    say(f"The report is in {write_page(made.page, report)}")
