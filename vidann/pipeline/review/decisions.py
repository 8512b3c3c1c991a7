"""Review: accept or reject a tag for a video, or undo that."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import cast, get_args

from vidann.pipeline.ingest.identity import listed_videos
from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.sources import SourceReport
from vidann.sources.limits import MAX_TAG
from vidann.sources.lists import ListedDecision
from vidann.storage import decisions
from vidann.storage.catalog import pages
from vidann.storage.decisions import Verdict
from vidann.text.tags import tag_key

PAGE = 100
"""Each decision is several statements, and other writers wait for the page."""


@dataclass(frozen=True, slots=True)
class Reviewed:
    accepted: int
    rejected: int
    undone: int
    reading: SourceReport = field(repr=False)


def review(services: Services, listed: Iterable[ListedDecision], report: SourceReport) -> Reviewed:
    """The later of two decisions on one tag stands. One that cannot be stored goes to the report."""
    done: Counter[str] = Counter()
    for page in pages(listed, PAGE):
        rules = current_rules(services.catalog)
        with services.catalog.write() as db:
            found = listed_videos(db, (one.id for one in page))
            for one in page:
                tag, fault = one.tag, ""
                if one.id not in found:
                    fault = f"the library has no video {one.id!r}. Check the id, or ingest the video first."
                elif one.verdict not in get_args(Verdict):
                    fault = f"{one.verdict!r} is no verdict. Choose from {', '.join(get_args(Verdict))}."
                elif not tag_key(tag) or len(tag) > MAX_TAG:
                    fault = f"a tag needs 1 to {MAX_TAG} characters. Correct it."
                elif decisions.decide(db, *found[one.id], rules.spellings(tag), tag, cast(Verdict, one.verdict)):
                    done[one.verdict] += 1
                else:
                    report.note(f"{one.origin}: there was no decision to undo.")
                if fault:
                    report.problem(f"{one.origin}: {fault}")
    return Reviewed(done["accept"], done["reject"], done["undo"], report)
