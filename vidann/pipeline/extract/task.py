"""The task that claims videos, has each decoded, and stores them a batch at a time."""

import time
from functools import partial
from typing import Any

from vidann.core.errors import InputError, Outage, Unavailable, UnreadableVideo
from vidann.pipeline.extract.shared_models import ready_encoder
from vidann.pipeline.extract.step import Extracted
from vidann.pipeline.extract.storing import store_extractions
from vidann.pipeline.services import Services
from vidann.processes.decoder import Decoder, Extraction, about
from vidann.processes.quota import usable_processes
from vidann.storage import codebooks, counters, features, packs, suggestions, videos, work
from vidann.storage.catalog import Record
from vidann.storage.encoders import encoders_in_use
from vidann.storage.leases import hold_lease
from vidann.storage.work import Claim

BATCH_SECONDS = 3.0
"""How long finished videos wait to share a pack. It is the most finished work that a kill can lose."""


def extract_batch(
    services: Services,
    since: float,
    sharers: int,
    live_only: bool = False,
    vectors: bool = True,
    keyframes: bool = True,
) -> dict[str, Any]:
    """Videos are claimed one at a time, so that a long one keeps none from an idle worker."""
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


def _come_back(services: Services, claim: Claim, video: Record) -> Extraction | None:
    """Features that were queued as damaged, and are whole again. The file may be slow to decode, or long gone."""
    with services.catalog.read() as db:
        stored = features.of_videos(db, claim.step, [claim.video])
    for row, pieces in packs.read_whole(services.objects, list(stored.values())).items():
        return Extraction(video.content, row.duration, row.shot_count, row.row_count, row.warning, None, pieces)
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
        if found := _come_back(self._services, claim, video):
            self._finished[claim] = found
            return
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
