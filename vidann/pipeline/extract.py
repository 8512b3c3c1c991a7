"""Extract: decode the videos that lack features, and store what comes of each."""

import logging
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection

from vidann.core.errors import InputError, Outage, Unavailable, UnreadableVideo
from vidann.pipeline.delivery import ready_encoder
from vidann.pipeline.dispatch import drain
from vidann.pipeline.encoders import settle_encoder
from vidann.pipeline.services import Services
from vidann.processes.decoder import Decoder, Extraction, about
from vidann.processes.quota import usable_processes
from vidann.sources import container_metadata
from vidann.storage import counters, features, packs, snapshots, suggestions, videos, work
from vidann.storage.catalog import Record
from vidann.storage.encoders import encoders_in_use
from vidann.storage.leases import hold_lease
from vidann.storage.work import Claim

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


def extract(services: Services) -> Extracted:
    settle_encoder(services)
    with services.catalog.read() as db:
        encoders = encoders_in_use(db)
    total = Extracted()
    for result in drain(services, "Extracting", "extract", encoders, live_task="extract_live"):
        for kind, label in (("set_aside", "Set aside"), ("postponed", "Postponed"), ("warnings", "Used in part")):
            for message in result[kind]:
                log.warning("%s: %s", label, message)
        total.videos += result["videos"]
        total.set_aside += result["set_aside"]
        total.postponed += result["postponed"]
        total.warnings += result["warnings"]
    return total


def extract_batch(services: Services, since: float, sharers: int, live_only: bool = False) -> dict[str, Any]:
    """The task. Videos are claimed one at a time, so that a long one keeps none from an idle worker."""
    settings = services.settings
    threads = max(1, usable_processes(settings) // sharers)
    batch = _Batch(services)
    handled = 0
    with hold_lease(services.catalog, settings.lease_seconds) as lease, services.decoders.borrow() as decoder:
        while not batch.is_due() and (claimed := _claim_next(services, lease, since, live_only)):
            claim, video = claimed
            if claim.tries:  # It may be what killed its last worker, so it risks no other video's result.
                batch.commit()
            batch.extract(decoder, claim, video, threads)
            handled += 1
            if claim.tries:
                break
        batch.commit()
    return vars(batch.report) | {"handled": handled}


def _claim_next(services: Services, lease: str, since: float, live_only: bool) -> tuple[Claim, Record] | None:
    with services.catalog.claim() as db:
        for encoder in encoders_in_use(db):
            for claim in work.claim(db, lease, encoder, 1, since, live_only):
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

    def extract(self, decoder: Decoder, claim: Claim, video: Record, threads: int) -> None:
        name = ready_encoder(self._services, claim.step)
        decoder.prepare(name, threads)
        try:
            found = decoder.extract(video.location, name, threads, lambda: self.commit() if self.is_due() else None)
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
        if not self._finished:
            return
        pack = packs.write_pack(self._services.objects, [found.pieces for found in self._finished.values()])
        places = dict(zip(self._finished, pack.places, strict=True))
        with self._services.catalog.write() as db:
            packs.register(db, pack)
            held = work.finish(db, list(self._finished))
            described = videos.describe(db, [claim.video for claim in held])
            for claim in held:
                self._store(db, claim, described[claim.video], places[claim])
            videos.mark_revised(db, described)
            snapshots.forget_barren(db)  # Even untagged pictures can be given tags by zero-shot.
            counters.add(db, Counter(f"extracted:{work.lane(claim.priority)}" for claim in held))
            for priority in {claim.priority for claim in held}:
                work.queue(db, work.ANNOTATE, {claim.video for claim in held if claim.priority == priority}, priority)
        self.report.videos += len(held)
        self._finished.clear()

    def _store(self, db: Connection, claim: Claim, video: Record, place: dict[str, Any]) -> None:
        found = self._finished[claim]
        counts = {"duration": found.duration, "shot_count": found.shot_count, "row_count": found.row_count}
        features.add(db, claim.video, claim.step, warning=found.warning, **counts, **place)
        if found.warning:
            self.report.warnings.append(about(video.location, found.warning))
        if video.declared is None:
            embedded = replace(container_metadata(found.container_tags), group=video.group, private=video.private)
            videos.edit(db, claim.video, embedded, claim.priority)

    def _give_up(self, claim: Claim, video: Record, reason: str, *, set_aside: bool) -> None:
        with self._services.catalog.write() as db:
            if not work.give_up(db, claim, reason, set_aside=set_aside):
                return
            counters.add(db, {"set_aside" if set_aside else "postponed": 1})
            if set_aside and not features.has_any(db, claim.video):
                suggestions.clear(db, claim.video, video.id)
        (self.report.set_aside if set_aside else self.report.postponed).append(about(video.location, reason))
