"""What each step did, in words. A function that returns a bool says whether every input succeeded."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from typing import TYPE_CHECKING

from vidann.cli.output import complain, count, emit, say, table

if TYPE_CHECKING:
    from vidann.library import Library
    from vidann.pipeline.extract.step import Extracted
    from vidann.pipeline.ingest.report import Ingested
    from vidann.sources import SourceReport
    from vidann.storage.suggestions import Suggestions


def tell_reading(reading: "SourceReport") -> bool:
    for manifest, columns in reading.columns.items():
        used = (field if header == field else f"{field} from {header!r}" for field, header in columns.items())
        say(f"{manifest}: read the columns {', '.join(used)}.")
    for note in reading.notes:
        say(note)
    if reading.text_only:
        say(f"{count(reading.text_only, 'row')} had no video, and will be tagged from text alone.")
    if reading.passed_over:
        say(f"Passed over: {', '.join(f'{kind} ({n:,})' for kind, n in reading.passed_over.most_common())}.")
    if reading.filtered:
        say(f"--include and --exclude left out {reading.filtered:,}.")
    for problem in reading.problems:
        complain(problem)
    if unlisted := reading.problem_count - len(reading.problems):
        complain(f"{unlisted:,} more inputs failed.")
    return not reading.problem_count


def tell_ingested(ingested: "Ingested", dry_run: bool, json: bool) -> bool:
    ok = tell_reading(ingested.reading)
    counts = ", ".join(f"{number:,} {outcome}" for outcome, number in ingested.outcomes().items() if number)
    say(f"{'Would ingest' if dry_run else 'Ingested'}: {counts or 'no videos'}.")
    if ingested.removed:
        say(
            f"Left out {count(ingested.removed, 'removed video')}, such as {', '.join(ingested.removed_examples)}. "
            "`vidann retry ID` lets one back in."
        )
    if ingested.vanished:
        say(
            f"{count(ingested.vanished, 'video')} vanished from the source, such as "
            f"{', '.join(ingested.vanished_examples)}. The library keeps them until `vidann remove ID`."
        )
    if json:
        left_out = {
            "removed": ingested.removed,
            "vanished": ingested.vanished,
            "failed": ingested.reading.problem_count,
        }
        emit(ingested.outcomes() | left_out | {"text_only": ingested.reading.text_only})
    return ok


def tell_extracted(extracted: "Extracted") -> bool:
    for warning in extracted.warnings:
        say(f"warning: {warning}")
    for problem in (*extracted.set_aside, *extracted.postponed):
        complain(problem)
    aside = f" Set aside {len(extracted.set_aside):,}; `vidann retry` queues them again." * bool(extracted.set_aside)
    later = f" {len(extracted.postponed):,} will be tried at the next run." * bool(extracted.postponed)
    parts = [count(extracted.videos, "video")] if extracted.videos or not extracted.keyframes else []
    parts += [f"the keyframes of {count(extracted.keyframes, 'video')}"] if extracted.keyframes else []
    say(f"Extracted {', and '.join(parts)}.{aside}{later}")
    return not (extracted.set_aside or extracted.postponed)


def tell_annotated(annotated: int | None) -> None:
    if annotated is None:
        say("There is no snapshot yet, so nothing was annotated. Run `vidann rebuild` first.")
    else:
        say(f"Annotated {count(annotated, 'video')}.")


def tell_if_unknown(category: str, library: "Library") -> None:
    """A slip in a filter would look like an empty library."""
    from vidann.library.browsing import MAX_CATEGORIES

    known = library.browse.categories()
    if category not in known and len(known) < MAX_CATEGORIES:
        alike = get_close_matches(category, known, 1)
        say(f"No video has the category {category!r}." + (f" Did you mean {alike[0]!r}?" if alike else ""))


def list_suggestions(videos: Iterable["Suggestions"], json: bool, at_most: int | None = None) -> None:
    """`at_most` bounds the table alone."""
    if json:
        for video in videos:
            emit(video)
        return
    remaining = iter(videos)
    rows = [
        (video.id, ", ".join(f"{tag.tag} ({tag.score:.2f})" for tag in video.tags) or "-")
        for video in islice(remaining, at_most)
    ]
    if rows:
        table(["video", "suggested tags (score)"], rows)
    if any(tags == "-" for _, tags in rows):
        say("- means that no tag is likely enough. A video's own tags are never suggested for it.")
    if next(remaining, None):
        say(f"These are the first {at_most}. Add --json for all, or see one with `vidann show ID`.")
