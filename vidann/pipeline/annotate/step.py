"""Annotate: store suggestions for new and edited videos, then for those whose suggestions are the stalest."""

from vidann.pipeline.annotate.hidden_videos import cleanse
from vidann.pipeline.dispatch import drain
from vidann.pipeline.services import Services
from vidann.storage import snapshots, stale, work

BATCH_VIDEOS = 256


def annotate(services: Services, *, refresh: int | None = None) -> int | None:
    """How many videos were annotated, or None if there is no snapshot. At most `refresh` stale ones are redone."""
    with services.catalog.read() as db:
        live = snapshots.live(db)
    if not live:
        return None
    stale.queue(services.catalog, live, refresh)
    cleanse(services)
    return sum(result["videos"] for result in drain(services, "Annotating", "annotate", [work.ANNOTATE], BATCH_VIDEOS))
