"""Which steps have work to do."""

from dataclasses import dataclass

from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.rebuild.due import is_due
from vidann.pipeline.services import Services
from vidann.storage import codebooks, snapshots, stale, teaching, work
from vidann.storage.catalog import library_state
from vidann.storage.encoders import encoders_in_use
from vidann.storage.leases import expire_leases


@dataclass(frozen=True, slots=True)
class Pending:
    extract: bool
    annotate: bool
    first_rebuild: bool
    """A rebuild should not wait for the night: there is no snapshot of this encoder, or the library has doubled."""
    keyframes: bool = False
    """Some of the extraction that waits is of keyframes."""


def pending(services: Services) -> Pending:
    encoder = settle_encoder(services)
    expire_leases(services.catalog)
    since = services.catalog.now() - work.RETRY_SECONDS
    with services.catalog.read() as db:
        live = snapshots.live(db)
        annotate = live and (
            work.waiting(db, [work.ANNOTATE], since, 1)
            or stale.any_unqueued(db, live)
            or teaching.hidden_since(db, library_state(db).cleansed_at)
        )
        changing_encoder = live and live.encoder != encoder and work.untried(db, encoder)
        keyframes = bool(work.waiting(db, codebooks.in_use(db), since, 1))
        return Pending(
            extract=keyframes or bool(work.waiting(db, encoders_in_use(db), since, 1)),
            annotate=bool(annotate),
            first_rebuild=not changing_encoder and is_due(db, encoder, services.settings.min_count, share=1),
            keyframes=keyframes,
        )
