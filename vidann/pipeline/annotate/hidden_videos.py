"""What private and removed videos leave behind in other videos' stored suggestions."""

from vidann.pipeline.services import Services
from vidann.storage import snapshots, suggestions, teaching, work
from vidann.storage.catalog import PAGE, library_state


def withdraw_untaught(services: Services) -> None:
    """Take out the tags that are in the vocabulary only thanks to them. Their evidence need not name any video."""
    with services.catalog.read() as db:
        live = snapshots.live(db)
        hidden = teaching.hidden_since(db, live.counter) if live else []
    if live and hidden:
        from vidann.models.counts import untaught
        from vidann.storage.indexes import open_tagger

        if keys := untaught(open_tagger(services.objects, live).corpus, hidden):
            with services.catalog.write() as db:
                suggestions.withdraw(db, keys)


def cleanse(services: Services) -> None:
    """Queue the suggestions that drew on them, to be redone."""
    with services.catalog.read() as db:
        state = library_state(db)
        hidden = set(teaching.hidden_since(db, state.cleansed_at))
    if not hidden:
        return
    withdraw_untaught(services)
    after: int | None = 0
    while after is not None:
        with services.catalog.read() as db:
            citing, after = suggestions.citing(db, hidden, after, 10 * PAGE)
        if citing or after is None:
            with services.catalog.write() as db:
                work.queue(db, work.ANNOTATE, citing, work.Priority.LIVE)
                if after is None:
                    suggestions.note_cleansed(db, state.counter)
