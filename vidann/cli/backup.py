"""Commands for backups. PostgreSQL's and S3's own tools do the copying."""

from typing import Annotated

from typer import Argument, Option, Typer

from vidann.cli.options import Global, open_library
from vidann.cli.output import count, emit, say

app = Typer()
backup = Typer(no_args_is_help=True, rich_markup_mode=None, help="Keep a running library's dump and objects in step.")
app.add_typer(backup, name="backup")


@backup.command()
def begin(
    hours: Annotated[float, Option(metavar="N", help="When collection resumes if the backup never ends.")] = 6,
    home: Global.home = None,
) -> None:
    """Keep every object until `backup end`, and print the backup's name. Dump the catalog, then copy the objects."""
    with open_library() as library:
        print(library.begin_backup(hours))


@backup.command()
def end(name: Annotated[str, Argument(metavar="NAME")], home: Global.home = None) -> None:
    """Let collection go on. Fails if the backup's time ran out."""
    with open_library() as library:
        library.end_backup(name)
    say(f"Backup {name} has ended.")


@app.command()
def restore(
    repair: Annotated[bool, Option("--repair", help="Extract and rebuild again what the backup lacks.")] = False,
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Make a restored backup fit to run. It repeats the removals made since."""
    with open_library() as library:
        restored = library.restore(repair=repair)
    if json:
        emit(restored)
    say(
        f"Restored. From the journal, {count(restored.removed, 'video')} removed again "
        f"and {restored.made_private:,} made private again."
    )
    if restored.lost_packs or restored.lost_snapshots:
        lost = f"{count(restored.lost_packs, 'pack')} and {count(restored.lost_snapshots, 'snapshot')}"
        say(f"{lost} were missing. The DAGs, or `vidann extract` and `vidann rebuild`, make up for them.")
    if restored.lost_uploads:
        lacking = count(restored.lost_uploads, "uploaded file")
        say(f"The object store lacks {lacking}. Copy the backup's originals/ there, or upload them again.")
    if restored.unclaimed_uploads:
        moved = count(restored.unclaimed_uploads, "uploaded file")
        say(f"Moved {moved} that the catalog does not know to unclaimed/. Upload those you need, then delete it.")
