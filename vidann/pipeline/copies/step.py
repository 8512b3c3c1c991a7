"""Find copies: index the fingerprints of new videos, and compare each with those that the index offers.

A video is compared only once it is in the index, so of any two videos at least one meets the other.
"""

import logging
from math import inf

from vidann.pipeline.dispatch import run_all, run_one
from vidann.pipeline.services import Services
from vidann.storage import copies, ownership, prints
from vidann.storage.catalog import PAGE, library_state
from vidann.storage.copies import Stage
from vidann.storage.encoders import encoders_in_use

log = logging.getLogger(__name__)

INDEX_VIDEOS = 5_000
COMPARE_VIDEOS = 250
CATCH_UP_VIDEOS = 10_000
"""A rebuild first compares the videos that wait, unless they are more than this and would hold it up."""
_INDEPENDENT = "so their copies count as independent. Run `vidann duplicates`."


def find_copies(services: Services, limit: int | None = None) -> int:
    """Returns how many videos were compared. With a `limit`, about that many are, and the rest wait."""
    _enrol(services)
    compared = 0
    while True:
        if new := _ranges(services, Stage.NEW, INDEX_VIDEOS, limit):
            ownership.require(services.catalog, services.objects)
            run_all(services, "Indexing fingerprints", "index_prints", new)
        if not (waiting := _ranges(services, Stage.INDEXED, COMPARE_VIDEOS, limit)):
            return compared
        with services.catalog.read() as db:
            before = prints.runs(db)
        if len(before) > 1:
            run_one(services, "Merging fingerprints", "merge_prints")
        counts = run_all(services, "Looking for copies", "compare_prints", waiting)
        compared += sum(count or 0 for count in counts)
        if None not in counts:
            return compared


def catch_up(services: Services) -> None:
    """Copies only refine the groups, so neither a backlog nor a failure here keeps a library from its tags."""
    with services.catalog.read() as db:
        waiting = len(copies.unenrolled(db, encoders_in_use(db), 0, CATCH_UP_VIDEOS + 1))
        waiting += sum(
            len(copies.at_stage(db, stage, limit=CATCH_UP_VIDEOS + 1)) for stage in (Stage.NEW, Stage.INDEXED)
        )
    if waiting > CATCH_UP_VIDEOS:
        log.warning("Many videos have not been compared, %s", _INDEPENDENT)
        return
    try:
        find_copies(services)
    except Exception as error:
        log.warning("Comparing videos failed (%s), %s", error, _INDEPENDENT, exc_info=True)


def purge(services: Services) -> None:
    """Take removed, replaced and private videos out of the index."""
    with services.catalog.write() as db:
        copies.drop_hidden(db)
        gone = copies.gone(db)
    if gone:
        from vidann.pipeline.copies.indexing import purge_prints

        purge_prints(services)


def _enrol(services: Services) -> None:
    with services.catalog.write() as db:
        copies.drop_hidden(db)
        began = library_state(db).counter
    last = 0
    while True:
        with services.catalog.read() as db:
            encoders = encoders_in_use(db)
            keys = copies.unenrolled(db, encoders, last, PAGE)
        with services.catalog.write() as db:
            if not keys:
                copies.note_enrolled(db, began)
                return
            copies.enrol(db, encoders, keys)
        last = keys[-1]


def _ranges(services: Services, stage: Stage, size: int, limit: int | None) -> list[dict[str, int]]:
    ranges: list[dict[str, int]] = []
    left = inf if limit is None else limit
    while left:
        with services.catalog.read() as db:
            serials = copies.at_stage(db, stage, ranges[-1]["last"] + 1 if ranges else 0, limit=int(min(size, left)))
        if not serials:
            break
        ranges.append({"first": serials[0], "last": serials[-1]})
        left -= len(serials)
    return ranges
