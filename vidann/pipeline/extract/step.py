"""Extract: decode the videos that lack features, and store what comes of each."""

import logging
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from vidann.core.errors import InputError, Outage, Unavailable, UnreadableVideo
from vidann.pipeline.dispatch import drain
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.extract.shared_models import ready_encoder
from vidann.pipeline.services import Services
from vidann.processes.decoder import Decoder, Extraction, about
from vidann.processes.quota import usable_processes
from vidann.sources import container_metadata
from vidann.storage import codebooks, counters, features, packs, searching, snapshots, suggestions, videos, work
from vidann.storage.catalog import Record
from vidann.storage.encoders import encoders_in_use, queue_keyframes
from vidann.storage.leases import hold_lease
from vidann.storage.work import Claim, Priority

log = logging.getLogger(__name__)

BATCH_SECONDS = 3.0
"""How long finished videos wait to share a pack. It is the most finished work that a kill can lose."""


@dataclass
class Extracted:
    videos: int = 0
    set_aside: list[str] = field(default_factory=list)
    """Each file that cannot be decoded, with the reason."""
    postponed: list[str] = field(default_factory=list)
    """Each file that could not be read this time, with the reason. The next run tries it again."""
    warnings: list[str] = field(default_factory=list)
    """Each file of which only a part could be used."""
    keyframes: int = 0
    """How many videos got their keyframes."""

    def add(self, other: "Extracted") -> "Extracted":
        self.videos += other.videos
        self.keyframes += other.keyframes
        self.set_aside += other.set_aside
        self.postponed += other.postponed
        self.warnings += other.warnings
        return self


def extract(services: Services, *, vectors: bool = True, keyframes: bool = True) -> Extracted:
    """Keyframes are extracted only while detectors use them."""
    if vectors:
        settle_encoder(services)
    with services.catalog.read() as db:
        steps = (encoders_in_use(db) if vectors else []) + (codebooks.in_use(db) if keyframes else [])
    what, live_task = ("Extracting", "extract_live") if vectors else ("Extracting keyframes", None)
    total = Extracted()
    if not steps:
        return total
    for result in drain(services, what, "extract", steps, live_task=live_task, vectors=vectors, keyframes=keyframes):
        for kind, label in (("set_aside", "Set aside"), ("postponed", "Postponed"), ("warnings", "Used in part")):
            for message in result[kind]:
                log.warning("%s: %s", label, message)
        total.add(Extracted(**{name: result[name] for name in vars(total)}))
    return total


def extract_batch(
    services: Services,
    since: float,
    sharers: int,
    live_only: bool = False,
    vectors: bool = True,
    keyframes: bool = True,
) -> dict[str, Any]:
    """The task. Videos are claimed one at a time, so that a long one keeps none from an idle worker."""
    settings = services.settings
    threads = max(1, usable_processes(settings) // sharers)
    batch = _Batch(services)
    handled = 0
    with hold_lease(services.catalog, settings.lease_seconds) as lease, services.decoders.borrow() as decoder:
        while not batch.is_due() and (claimed := _claim_next(services, lease, since, live_only, vectors, keyframes)):
            claim, video = claimed
            # One that may be what killed its last worker risks no other video's result, and tags wait for no keyframes.
            if claim.tries or (claim.is_for_keyframes and batch.holds_vectors()):
                batch.commit()
            batch.extract(decoder, claim, video, threads)
            handled += 1
            if claim.tries:
                break
        batch.commit()
    return vars(batch.report) | {"handled": handled}


def _claim_next(
    services: Services, lease: str, since: float, live_only: bool, vectors: bool, keyframes: bool
) -> tuple[Claim, Record] | None:
    with services.catalog.claim() as db:
        encoders = encoders_in_use(db) if vectors else []
        words = codebooks.in_use(db) if keyframes and not live_only else []
        # A live upload's keyframes come after all live uploads' vectors, and before an archive's.
        turns = [(step, True) for step in encoders + words if words] + [(step, live_only) for step in encoders + words]
        for step, only_live in turns:
            for claim in work.claim(db, lease, step, 1, since, only_live):
                return claim, videos.describe(db, [claim.video])[claim.video]
    return None


class _Batch:
    def __init__(self, services: Services) -> None:
        self.report = Extracted()
        self._services = services
        self._finished: dict[Claim, Extraction] = {}
        self._deadline = time.monotonic() + BATCH_SECONDS

    def is_due(self) -> bool:
        return time.monotonic() > self._deadline

    def holds_vectors(self) -> bool:
        return not all(claim.is_for_keyframes for claim in self._finished)

    def extract(self, decoder: Decoder, claim: Claim, video: Record, threads: int) -> None:
        if claim.is_for_keyframes:
            decoder.prepare(keyframes=True)
            with self._services.catalog.read() as db:
                read = partial(decoder.keyframes, video.location, codebooks.words(db, claim.step))
        else:
            name = ready_encoder(self._services, claim.step)
            decoder.prepare(name, threads)
            read = partial(decoder.extract, video.location, name)
        try:
            found = read(threads, lambda: self.commit() if self.is_due() else None)
        except Outage:
            raise
        except (InputError, Unavailable) as error:
            broken = isinstance(error, UnreadableVideo)
            advice = "" if broken else f" If it is gone for good, remove the video {video.id!r}."
            self._give_up(claim, video, f"{error}{advice}", set_aside=broken)
            return
        if found.content == video.content:
            self._finished[claim] = found
        else:
            self._give_up(claim, video, "it has changed since it was ingested. Ingest it again.", set_aside=False)

    def commit(self) -> None:
        if self._finished:
            self.report.add(store_extractions(self._services, self._finished))
            self._finished.clear()

    def _give_up(self, claim: Claim, video: Record, reason: str, *, set_aside: bool) -> None:
        if claim.is_for_keyframes:
            reason = f"{about(video.location, reason)} Only its keyframes are missing."
        with self._services.catalog.write() as db:
            if not work.give_up(db, claim, reason, set_aside=set_aside):
                return
            counters.add(db, {"set_aside" if set_aside else "postponed": 1})
            if set_aside and not features.has_any(db, claim.video):
                suggestions.clear(db, claim.video, video.id)
        (self.report.set_aside if set_aside else self.report.postponed).append(about(video.location, reason))


def store_extractions(services: Services, finished: Mapping[Claim, Extraction]) -> Extracted:
    """In one pack and one transaction. The result of a claim that no longer holds is dropped."""
    from vidann.pipeline.extract.searchable import (  # Commands that store nothing need no NumPy.
        make_terms,
        summarise_piece,
    )

    report = Extracted()
    pictured = (claim for claim, found in finished.items() if found.row_count and not claim.is_for_keyframes)
    summaries = {claim: summarise_piece(claim.step, finished[claim].pieces["rows"]) for claim in pictured}
    pack = packs.write_pack(services.objects, [found.pieces for found in finished.values()])
    places = dict(zip(finished, pack.places, strict=True))
    with services.catalog.write() as db:
        packs.register(db, pack)
        held = work.finish(db, list(finished))
        for claim in held:
            found = finished[claim]
            counts = {"duration": found.duration, "shot_count": found.shot_count, "row_count": found.row_count}
            features.add(db, claim.video, claim.step, warning=found.warning, **counts, **places[claim])
            if claim.is_for_keyframes:
                priority = Priority.LIVE_HITS if claim.priority == Priority.LIVE else Priority.STALE
                work.queue_again(db, work.ANNOTATE, claim.video, priority)
        searching.add_summaries(db, {(c.video, c.step): summaries[c] for c in held if c in summaries})
        if with_vectors := [claim for claim in held if not claim.is_for_keyframes]:
            _follow_vectors(db, with_vectors, finished, report)
            searching.store_terms(db, make_terms(db, [claim.video for claim in with_vectors]))
    report.videos += len(with_vectors)
    report.keyframes += len(held) - len(with_vectors)
    return report


def _follow_vectors(
    db: Connection, claims: list[Claim], finished: Mapping[Claim, Extraction], report: Extracted
) -> None:
    described = videos.describe(db, [claim.video for claim in claims])
    for claim in claims:
        found, video = finished[claim], described[claim.video]
        if found.warning:
            report.warnings.append(about(video.location, found.warning))
        if video.declared is None:
            embedded = replace(container_metadata(found.container_tags), group=video.group, private=video.private)
            videos.edit(db, claim.video, embedded, claim.priority)
    videos.mark_revised(db, described)
    snapshots.forget_barren(db)  # Even untagged pictures can be given tags by zero-shot.
    counters.add(db, Counter(f"extracted:{work.lane(claim.priority)}" for claim in claims))
    for priority in {claim.priority for claim in claims}:
        keys = {claim.video for claim in claims if claim.priority == priority}
        work.queue(db, work.ANNOTATE, keys, priority)
        queue_keyframes(db, keys, priority)
