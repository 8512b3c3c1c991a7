"""Storing what came of decoding, and queuing the work that follows from it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection

from vidann.pipeline.extract.searchable import make_terms, summarise_piece
from vidann.pipeline.extract.step import Extracted
from vidann.pipeline.services import Services
from vidann.processes.decoder import Extraction, about
from vidann.sources import container_metadata
from vidann.storage import counters, features, packs, searching, snapshots, videos, work
from vidann.storage.encoders import queue_keyframes
from vidann.storage.work import Claim, Priority


def store_extractions(services: Services, finished: Mapping[Claim, Extraction]) -> Extracted:
    """In one pack and one transaction. The result of a claim that no longer holds is dropped."""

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
        if video.declared is None and found.container_tags is not None:
            embedded = replace(container_metadata(found.container_tags), group=video.group, private=video.private)
            videos.edit(db, claim.video, embedded, claim.priority)
    videos.mark_revised(db, described)
    snapshots.forget_barren(db)  # Even untagged pictures can be given tags by zero-shot.
    counters.add(db, Counter(f"extracted:{work.lane(claim.priority)}" for claim in claims))
    for priority in {claim.priority for claim in claims}:
        keys = {claim.video for claim in claims if claim.priority == priority}
        work.queue(db, work.ANNOTATE, keys, priority)
        queue_keyframes(db, keys, priority)
