"""Commands that look at a library."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from vidann.cli.options import Global, open_library
from vidann.cli.output import clock, emit, say, table

if TYPE_CHECKING:
    from vidann.storage.suggestions import SuggestedTag

app = Typer()


@app.command()
def show(video_id: Annotated[str, Argument(metavar="ID")], home: Global.home = None, json: Global.json = False) -> None:
    """Show a video's stored suggestions, with their evidence."""
    with open_library() as library:
        video = library.show(video_id)
    if json:
        emit(video)
        return
    facts = {
        "video": video.id + " (private)" * video.private,
        "title": video.title,
        "file": video.path,
        "length": video.duration is not None and f"{clock(video.duration)}, shots: {video.shot_count}",
        "uploader's tags": ", ".join(video.uploader_tags),
        "accepted": ", ".join(video.accepted),
        "rejected": ", ".join(video.rejected),
        "state": f"annotated by snapshot {video.snapshot}" if video.state == "annotated" else video.state,
        "reason": video.reason,
    }
    table(["", ""], ((name, fact) for name, fact in facts.items() if fact))
    if video.tags:
        print()
        table(["suggested tag", "score", "seen at", "looks like", "from its words"], map(_reasons, video.tags))
    if video.concepts:
        print()
        rows = ((hit.concept, f"{hit.score:.2f}", f"{clock(hit.start)}-{clock(hit.end)}") for hit in video.concepts)
        table(["concept", "score", "seen at"], rows)


def _reasons(tag: "SuggestedTag") -> Sequence[str]:
    seen = ", ".join(f"{clock(start)}-{clock(end)}" for start, end in tag.evidence.seconds)
    similar = ", ".join(video.id for video in tag.evidence.videos)
    return (
        f"{tag.tag} <{tag.id}>" if tag.id else tag.tag,
        f"{tag.score:.2f}",
        seen,
        similar,
        ", ".join(tag.evidence.words),
    )


@app.command()
def status(home: Global.home = None, json: Global.json = False) -> None:
    """Count the videos at each stage, and list problems."""
    with open_library() as library:
        found = library.status()
    if json:
        emit(found)
        return
    counts = ("videos", "text_only", "extracted", "annotated", "waiting")
    held = " (a rollback holds publishing until `vidann snapshots publish`)" * found.held
    table(
        ["", ""],
        [
            *((name.replace("_", " "), f"{getattr(found, name):,}") for name in counts),
            ("set aside", f"{found.failed:,}"),
            *[("backfill", "paused until `vidann backfill resume`")] * found.backfill_paused,
            *[("backup", "open, so collection deletes nothing")] * found.backing_up,
            ("encoder", found.encoder or "none yet"),
            ("snapshot", (found.snapshot or "none yet") + held),
            *[("not published", found.refusal)] * bool(found.refusal),
        ],
    )
    if found.problems:
        print()
        rows = ((p.id, "set aside" if p.set_aside else "waiting", p.reason) for p in found.problems)
        table(["video", "state", "reason"], rows)
    if not found.videos:
        say(f"{library.settings.home} has no videos. Add some with `vidann run SOURCE`, or name another --home.")


@app.command()
def doctor(
    repair: Annotated[bool, Option("--repair", help="Queue the videos of damaged packs for extraction.")] = False,
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Check everything that the library depends on."""
    with open_library() as library:
        checks = list(library.doctor(repair=repair))
    if json:
        for check in checks:
            emit(check)
    else:
        table(["", "", ""], ((check.name, "ok" if check.ok else "FAILED", check.detail) for check in checks))
    raise Exit(0 if all(check.ok for check in checks) else 1)
