"""Which encoders a library extracts with: its own, and the live snapshot's until the new one is published."""

from sqlalchemy import Connection, delete, exists, select, update

from vidann.storage import work
from vidann.storage.catalog import Now, library_state
from vidann.storage.schema import features, library, snapshots, videos
from vidann.storage.schema import work as work_table


def encoders_in_use(db: Connection) -> list[str]:
    """The one that serves suggestions comes first."""
    state = library_state(db)
    serving = db.scalar(select(snapshots.c.encoder).where(snapshots.c.id == state.snapshot))
    return [encoder for encoder in dict.fromkeys([serving, state.encoder]) if encoder]


def use_encoder(db: Connection, encoder: str) -> None:
    db.execute(update(library).values(encoder=encoder, barren_at=None))
    queue_extractions(db)


def queue_extractions(db: Connection) -> None:
    """Queue the features that the encoders in use lack, and drop the work of any other."""
    encoders = encoders_in_use(db)
    db.execute(delete(work_table).where(work_table.c.step.not_in([work.ANNOTATE, *encoders])))
    for encoder in encoders:
        extracted = exists().where(features.c.video == videos.c.key, features.c.encoder == encoder)
        lacking = select(videos.c.key, Now()).where(videos.c.location.is_not(None), ~extracted)
        work.queue_missing(db, encoder, lacking, work.Priority.BACKFILL)
