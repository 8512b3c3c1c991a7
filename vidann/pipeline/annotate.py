"""Annotate: store suggestions for new and edited videos, then for those whose suggestions are the stalest."""

from vidann.pipeline.dispatch import drain
from vidann.pipeline.services import Services
from vidann.storage import snapshots, suggestions, videos, work
from vidann.storage.catalog import PAGE, library_state

BATCH_VIDEOS = 256


def annotate(services: Services, *, refresh: int | None = None) -> int | None:
    """How many videos were annotated, or None if there is no snapshot. At most `refresh` stale ones are redone."""
    with services.catalog.read() as db:
        live = snapshots.live(db)
    if not live:
        return None
    suggestions.queue_stale(services.catalog, live, refresh)
    _queue_citing_hidden(services)
    return sum(result["videos"] for result in drain(services, "Annotating", "annotate", [work.ANNOTATE], BATCH_VIDEOS))


def _queue_citing_hidden(services: Services) -> None:
    """Suggestions that drew on a video since made private or removed are redone without it."""
    with services.catalog.read() as db:
        state = library_state(db)
        hidden = set(videos.hidden_since(db, state.cleansed_at))
    after: int | None = 0
    while hidden and after is not None:
        with services.catalog.read() as db:
            citing, after = suggestions.citing(db, hidden, after, 10 * PAGE)
        if citing or after is None:
            with services.catalog.write() as db:
                work.queue(db, work.ANNOTATE, citing, work.Priority.LIVE)
                if after is None:
                    suggestions.note_cleansed(db, state.counter)
