"""The four steps, together and one at a time."""

from typing import Annotated

from typer import Exit, Option, Typer

from vidann.cli.options import Global, Source, open_library, source_options
from vidann.cli.output import emit, say
from vidann.cli.reports import list_suggestions, tell_annotated, tell_extracted, tell_ingested

app = Typer()

TABLE_ROWS = 100
QUICK_COPIES = 500
"""So many videos are compared in seconds, and need no word to the user."""


@app.command()
def run(
    sources: Source.sources,
    include: Source.include = None,
    exclude: Source.exclude = None,
    limit: Source.limit = None,
    dry_run: Source.dry_run = False,
    column: Source.column = None,
    tag_separator: Source.tag_separator = None,
    encoding: Source.encoding = "utf-8",
    root: Source.root = None,
    home: Global.home = None,
    encoder: Global.encoder = None,
    json: Global.json = False,
) -> None:
    """Ingest, extract, rebuild when due, annotate, show the suggestions, and find copies."""
    options = source_options(include, exclude, column, tag_separator, encoding, root)
    with open_library() as library:
        ingested = library.ingest(*sources, options=options, limit=limit, dry_run=dry_run)
        ok = tell_ingested(ingested, dry_run, json and dry_run)
        if not dry_run:
            ok &= tell_extracted(library.extract(keyframes=False))
            say(library.rebuild(only_if_due=True).message)
            if (annotated := library.annotate()) is not None:
                tell_annotated(annotated)
            if json or annotated is not None:
                list_suggestions((v for v in library.results(ingested) if v.state != "failed"), json, TABLE_ROWS)
            if (later := library.finish_keyframes()).keyframes or later.set_aside or later.postponed:
                ok &= tell_extracted(later)
            if failed := library.status().failed:
                say(f"Set aside in all: {failed:,}. `vidann status` lists them with the reasons.")
            library.collect()
            if len(ingested.keys) > QUICK_COPIES:
                say("The suggestions are stored. Now looking for copies. After Ctrl-C, `vidann duplicates` goes on.")
            library.find_copies()  # Last, since an archive's take hours.
    raise Exit(0 if ok else 1)


@app.command()
def ingest(
    sources: Source.sources,
    include: Source.include = None,
    exclude: Source.exclude = None,
    limit: Source.limit = None,
    dry_run: Source.dry_run = False,
    column: Source.column = None,
    tag_separator: Source.tag_separator = None,
    encoding: Source.encoding = "utf-8",
    root: Source.root = None,
    backfill: Annotated[bool, Option("--backfill", help="Queue these videos behind live uploads.")] = False,
    home: Global.home = None,
    encoder: Global.encoder = None,
    json: Global.json = False,
) -> None:
    """Catalog the videos that are new or have changed."""
    options = source_options(include, exclude, column, tag_separator, encoding, root)
    with open_library() as library:
        ingested = library.ingest(*sources, options=options, limit=limit, dry_run=dry_run, backfill=backfill)
    ok = tell_ingested(ingested, dry_run, json)
    raise Exit(0 if ok else 1)


@app.command()
def extract(home: Global.home = None, encoder: Global.encoder = None, json: Global.json = False) -> None:
    """Decode the videos that lack features."""
    with open_library() as library:
        extracted = library.extract()
    ok = tell_extracted(extracted)
    if json:
        emit(extracted)
    raise Exit(0 if ok else 1)


@app.command()
def rebuild(
    if_due: Annotated[
        bool, Option("--if-due", help="Only if a tenth of the tagged videos are new or changed.")
    ] = False,
    home: Global.home = None,
    encoder: Global.encoder = None,
    json: Global.json = False,
) -> None:
    """Learn a new snapshot from the whole library, and publish it."""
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
    """Store suggestions for new and edited videos, then for the stalest."""
    with open_library() as library:
        annotated = library.annotate(refresh=refresh)
    tell_annotated(annotated)
    if json:
        emit({"annotated": annotated or 0})
