"""`vidann tags`: the vocabulary and its rules."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option, Typer

from vidann.cli.options import Global, Source, open_library
from vidann.cli.output import count, emit, say, table
from vidann.cli.reports import tell_reading
from vidann.cli.review import Tags
from vidann.core.errors import UsageError

if TYPE_CHECKING:
    from vidann.pipeline.review.vocabulary import Tag

app = Typer(rich_markup_mode=None)

TABLE_ROWS = 200
_NEXT = "The next `vidann run` or `vidann rebuild` learns from this."


@app.callback(invoke_without_command=True)
def _tags(context: Context, home: Global.home = None, json: Global.json = False) -> None:
    """List, add, block, merge or import tags."""
    context.default_map = {"list": {"json": json}}
    if not context.invoked_subcommand:
        list_tags(json=json)


@app.command("list")
def list_tags(home: Global.home = None, json: Global.json = False) -> None:
    """List the tags, commonest first, with their measured quality."""
    with open_library() as library:
        tags = library.tags()
    if json:
        for tag in tags:
            emit(tag)
        return
    if not tags:
        say("No tag has been learnt from uploaders, and none has been added. Everyday starter tags are not listed.")
        return
    table(["tag", "videos", "quality", "accepted", "rejected", "rule"], map(_row, tags[:TABLE_ROWS]))
    if len(tags) > TABLE_ROWS:
        say(f"These are the first {TABLE_ROWS} of {len(tags):,}. Add --json for all.")


def _row(tag: "Tag") -> list[object]:
    rules = (
        tag.id,
        tag.added and not tag.id and "added",
        tag.blocked and "blocked",
        tag.merged_into and f"merged into {tag.merged_into}",
    )
    quality = "" if tag.quality is None else f"{tag.quality:.2f}"
    return [
        tag.tag,
        f"{tag.videos:,}",
        quality,
        tag.accepted or "",
        tag.rejected or "",
        ", ".join(rule for rule in rules if rule),
    ]


@app.command()
def add(
    tags: Annotated[list[str] | None, Argument(metavar="TAG")] = None,
    file: Annotated[str | None, Option("--file", metavar="FILE", help="A word list, one tag a line.")] = None,
    encoding: Source.encoding = "utf-8",
    home: Global.home = None,
) -> None:
    """Let tags be suggested although no video has them yet."""
    if not tags and not file:
        raise UsageError("Name some tags, or a word list with --file.")
    with open_library() as library:
        added = library.add_tags(*tags or (), file=file, encoding=encoding)
    say(f"Added {count(added, 'tag')}. {_NEXT}")


@app.command()
def block(tags: Tags, home: Global.home = None) -> None:
    """Never suggest these tags."""
    with open_library() as library:
        library.block_tags(*tags)
    say(f"Blocked {_named(tags)}, in stored suggestions too.")


@app.command()
def unblock(tags: Tags, home: Global.home = None) -> None:
    """Let blocked tags be suggested again."""
    with open_library() as library:
        changed = library.block_tags(*tags, blocked=False)
    _tell_undone("Unblocked", changed, tags, "Not blocked")


@app.command()
def merge(
    tags: Tags, into: Annotated[str, Argument(metavar="INTO", help="The tag that stays.")], home: Global.home = None
) -> None:
    """Count tags as another. Uploaders' own tags are not changed."""
    with open_library() as library:
        library.merge_tags(*tags, into=into)
    say(f"Merged {_named(tags)} into {into!r}. {_NEXT}")


@app.command()
def reset(tags: Tags, home: Global.home = None) -> None:
    """Forget that tags were added, blocked or merged."""
    with open_library() as library:
        changed = library.reset_tags(*tags)
    _tell_undone("Reset", changed, tags, "Not added, blocked or merged")


@app.command("import")
def import_vocabulary(
    file: Annotated[str, Argument(metavar="FILE")],
    closed: Annotated[bool, Option("--closed/--open", help="Whether only its terms are suggested.")] = True,
    tag_separator: Source.tag_separator = None,
    encoding: Source.encoding = "utf-8",
    home: Global.home = None,
) -> None:
    """Read a controlled vocabulary from CSV or JSON Lines. Its columns are id, label and other labels."""
    with open_library() as library:
        terms, reading = library.import_vocabulary(file, closed=closed, encoding=encoding, separator=tag_separator)
    ok = tell_reading(reading)
    say(f"Imported {count(terms, 'term')}{'; only these are now suggested' * closed}. {_NEXT}")
    raise Exit(0 if ok else 1)


@app.command("open")
def open_vocabulary(home: Global.home = None) -> None:
    """Suggest uploaders' tags too, beside imported terms."""
    with open_library() as library:
        library.open_vocabulary()
    say(f"The vocabulary is open. {_NEXT}")


def _named(tags: list[str]) -> str:
    """One by one, so that `block chopping wood` is seen to be two tags."""
    return ", ".join(map(repr, tags))


def _tell_undone(verb: str, changed: list[str], asked: list[str], why_not: str) -> None:
    if changed:
        say(f"{verb} {_named(changed)}. {_NEXT}")
    if others := [tag for tag in asked if tag not in changed]:
        say(f"{why_not}, so left alone: {_named(others)}. `vidann tags` lists the rules.")
