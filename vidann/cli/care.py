"""Commands that look after a library."""

from datetime import datetime
from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option, Typer

from vidann.cli.options import Global, open_library
from vidann.cli.output import complain, count, emit, say, table
from vidann.cli.reports import tell_annotated

app = Typer()
snapshots = Typer(rich_markup_mode=None)
app.add_typer(snapshots, name="snapshots")

SnapshotId = Annotated[str | None, Argument(metavar="SNAPSHOT")]


@app.command()
def retry(
    ids: Annotated[list[str] | None, Argument(metavar="ID")] = None,
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Queue set-aside videos again, or let a removed video back in."""
    with open_library() as library:
        retried = library.retry(*ids or ())
    if json:
        emit(retried)
    if retried.queued:
        say(f"Queued {count(retried.queued, 'video')}. The next `vidann run` or `vidann extract` tries them.")
    elif not retried.readmitted:
        say("Nothing was queued: only videos that are set aside can be.")
    for video_id in retried.readmitted:
        say(f"{video_id} will be taken in at the next ingest of its source.")
    _exit_naming(retried.unknown)


@app.command()
def remove(
    ids: Annotated[list[str], Argument(metavar="ID")],
    purge: Annotated[bool, Option("--purge", help="Delete their features and thumbnails now.")] = False,
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Remove videos from the library. Their files in your sources are not touched."""
    ids = list(dict.fromkeys(ids))
    with open_library() as library:
        unknown = library.remove(*ids)
        if purge:
            library.collect()
        delayed = purge and library.status().backing_up
    if json:
        emit({"removed": len(ids) - len(unknown), "unknown": unknown})
    say(f"Removed {count(len(ids) - len(unknown), 'video')}.")
    if purge:
        say("Snapshots keep their coded vectors and word counts, unused, until a week after the next rebuild.")
    if delayed:
        complain("A backup is open, so their features and thumbnails stay until the first collection after it.")
    _exit_naming(unknown)
    raise Exit(int(delayed))


def _exit_naming(unknown: list[str]) -> None:
    for video_id in unknown:
        complain(f"The library has no video {video_id!r}. `vidann show ID` tells whether it was removed.")
    if unknown:
        raise Exit(1)


@app.command()
def backfill(
    action: Annotated[Literal["pause", "resume"], Argument(metavar="ACTION")], home: Global.home = None
) -> None:
    """Pause or resume the extraction of a backfill. Live uploads go on."""
    with open_library() as library:
        library.pause_backfill(action == "pause")
    say(f"The backfill is {action}d.")


@snapshots.callback(invoke_without_command=True)
def _snapshots(context: Context, home: Global.home = None, json: Global.json = False) -> None:
    """List snapshots, roll back, or publish."""
    context.default_map = {command: {"json": json} for command in ("list", "rollback", "publish")}
    if not context.invoked_subcommand:
        list_snapshots(json=json)


@snapshots.command("list")
def list_snapshots(home: Global.home = None, json: Global.json = False) -> None:
    """List the kept snapshots, newest first."""
    with open_library() as library:
        kept, live = library.snapshots(), library.status().snapshot
    records = [
        {
            "id": snapshot.id,
            "state": "live" if snapshot.id == live else "refused" if snapshot.refusal else snapshot.state,
            "built": datetime.fromtimestamp(snapshot.started_at).astimezone().isoformat(timespec="seconds"),
            "encoder": snapshot.encoder,
            "videos": snapshot.videos,
            "tags": snapshot.summary["vocabulary_size"],
            "shards": snapshot.shards,
        }
        for snapshot in kept
    ]
    if json:
        for record, snapshot in zip(records, kept, strict=True):
            emit(record | {"refusal": snapshot.refusal, "summary": snapshot.summary})
    elif records:
        table(list(records[0]), (list(record.values()) for record in records))
    else:
        say("There is no snapshot yet. `vidann rebuild` builds one.")


@snapshots.command()
def rollback(snapshot: SnapshotId = None, home: Global.home = None, json: Global.json = False) -> None:
    """Go back to an earlier snapshot, and redo the suggestions."""
    with open_library() as library:
        live = library.rollback(snapshot).id
        say(f"Rolled back to {live}. Rebuilds are not published until `vidann snapshots publish`.")
        tell_annotated(library.annotate(refresh=0))
    if json:
        emit({"snapshot": live})


@snapshots.command()
def publish(snapshot: SnapshotId = None, home: Global.home = None, json: Global.json = False) -> None:
    """Publish a snapshot, and resume automatic publishing. By default, the newest that was not withdrawn."""
    with open_library() as library:
        live = library.publish(snapshot).id
        say(f"Published {live}. `vidann annotate` refreshes the stored suggestions.")
    if json:
        emit({"snapshot": live})
