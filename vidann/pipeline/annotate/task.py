"""The task that claims videos, asks for their suggestions and stores them."""

from collections.abc import Sequence
from typing import Any

from vidann.models.videos import Video
from vidann.models.worth import teaching_worth
from vidann.pipeline.annotate.asking import ask, stored_videos
from vidann.pipeline.annotate.step import BATCH_VIDEOS
from vidann.pipeline.concepts.detecting import find_hits
from vidann.pipeline.services import Services
from vidann.storage import counters, features, hits, snapshots, suggestions, teaching, work
from vidann.storage.catalog import library_state
from vidann.storage.indexes import open_tagger
from vidann.storage.leases import hold_lease
from vidann.storage.work import Claim

DAMAGED = "its stored features are damaged. `vidann extract` decodes it again."


def annotate_batch(services: Services, since: float, sharers: int) -> dict[str, Any]:
    """A video that lacks features is let go, because storing them queues it again."""
    settings = services.settings
    with hold_lease(services.catalog, settings.lease_seconds) as lease:
        with services.catalog.claim() as db:
            live = snapshots.live(db)
            began = library_state(db).counter
            claims = work.claim(db, lease, work.ANNOTATE, BATCH_VIDEOS, since) if live else []
        if not live or not claims:
            return {"handled": 0, "videos": 0}
        batch = _readable_videos(services, live.encoder, claims)
        found = ask(services, live, list(batch.values()), settings)
        results = dict(zip(batch, found, strict=True))
        corpus = open_tagger(services.objects, live).corpus
        worth = {key: teaching_worth(corpus, batch[key], own) for key, own in results.items()}
        sighted = find_hits(services, live, batch)
        with services.catalog.write() as db:
            # Otherwise the claims lapse with the lease, and the batch is done again.
            state, hidden = library_state(db), teaching.hidden_since(db, began)
            current = state.snapshot == live.id and state.ruled_at <= began and not suggestions.cite(found, hidden)
            held = work.finish(db, claims) if current else []
            kept = {claim.video: results[claim.video] for claim in held if claim.video in results}
            counters.count_annotations(db, [claim for claim in held if claim.video in kept])
            suggestions.store(db, live.id, kept, worth)
            hits.store(db, {key: sighted[key] for key in kept})
    return {"handled": len(held), "videos": len(kept)}


def _readable_videos(services: Services, encoder: str, claims: Sequence[Claim]) -> dict[int, Video]:
    """A video whose features are damaged waits, or its stale suggestions would queue it without end."""
    batch = stored_videos(services, encoder, [claim.video for claim in claims])
    if lacking := {claim.video: claim for claim in claims if claim.video not in batch}:
        with services.catalog.write() as db:
            for key in features.of_videos(db, encoder, lacking):
                work.give_up(db, lacking[key], DAMAGED, set_aside=False)
    return batch
