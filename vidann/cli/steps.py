"""The four steps, together and one at a time."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from vidann.cli.options import Global, Source, open_library, reads_sources
from vidann.cli.output import emit, say
from vidann.cli.reports import tell_annotated, tell_extracted, tell_ingested

if TYPE_CHECKING:
    from vidann.sources import SourceOptions

app = Typer()


@app.command()
@reads_sources
def run(
    sources: Source.sources,
    options: "SourceOptions",
    limit: Source.limit = None,
    dry_run: Source.dry_run = False,
    home: Global.home = None,
    encoder: Global.encoder = None,
    json: Global.json = False,
) -> None:
    """Learn from videos, and suggest tags for them.

    It ingests, extracts, rebuilds when due, annotates, shows the suggestions, and finds copies.
    """
    from vidann.cli.narrator import Narrator

    with open_library() as library:
        if dry_run:
            ok = tell_ingested(library.ingest(*sources, options=options, limit=limit, dry_run=True), dry_run, json)
        else:
            narrator = Narrator(library, json)
            library.run(*sources, options=options, limit=limit, watcher=narrator)
            ok = narrator.ok
    raise Exit(0 if ok else 1)


@app.command()
@reads_sources
def ingest(
    sources: Source.sources,
    options: "SourceOptions",
    limit: Source.limit = None,
    dry_run: Source.dry_run = False,
    backfill: Annotated[bool, Option("--backfill", help="Queue these videos behind live uploads.")] = False,
    home: Global.home = None,
    encoder: Global.encoder = None,
    json: Global.json = False,
) -> None:
    """Step 1 of run: catalog new and changed videos."""
    with open_library() as library:
        ingested = library.ingest(*sources, options=options, limit=limit, dry_run=dry_run, backfill=backfill)
    ok = tell_ingested(ingested, dry_run, json)
    raise Exit(0 if ok else 1)


@app.command()
def extract(home: Global.home = None, encoder: Global.encoder = None, json: Global.json = False) -> None:
    """Step 2: decode the videos that lack features."""
    with open_library() as library:
        extracted = library.extract()
    ok = tell_extracted(extracted)
    if json:
        emit(extracted)
    raise Exit(0 if ok else 1)


@app.command()
def rebuild(
    if_due: Annotated[bool, Option("--if-due", help="Only if enough has changed, as `run` does.")] = False,
    home: Global.home = None,
    encoder: Global.encoder = None,
    json: Global.json = False,
) -> None:
    """Step 3: learn a new snapshot, and publish it."""
    with open_library() as library:
        rebuilt = library.rebuild(only_if_due=if_due)
        say(rebuilt.message)
        library.collect()
    if json:
        emit(rebuilt)
    raise Exit(1 if rebuilt.refused else 0)


@app.command()
def annotate(
    refresh: Annotated[int | None, Option(min=0, metavar="N", help="Redo at most N stale videos.")] = None,
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Step 4: store suggestions. New and edited videos come first, then the stalest."""
    with open_library() as library:
        annotated = library.annotate(refresh=refresh)
    tell_annotated(annotated)
    if json:
        emit({"annotated": annotated or 0})
