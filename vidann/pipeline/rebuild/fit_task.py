"""The task that fits a snapshot's tag models."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from vidann.core.errors import LibraryError, Unavailable
from vidann.core.neighbours import Searcher
from vidann.evaluation.gate import judge
from vidann.models.tagger import Tagger, fit_tagger
from vidann.pipeline.rebuild.priors import gather_priors
from vidann.pipeline.rebuild.teachers import Chunk, StoredTeachers
from vidann.pipeline.services import Services
from vidann.storage import snapshots, teaching
from vidann.storage.catalog import library_state
from vidann.storage.indexes import TAGGER, open_tagger, save_arrays
from vidann.storage.snapshots import Snapshot


def fit(services: Services, snapshot: str, chunks: Sequence[Chunk]) -> dict[str, Any]:
    """Fit the models, and ask the gate whether they may replace the live ones."""
    with services.catalog.read() as db:
        building = snapshots.get(db, snapshot)
    teachers, searcher = StoredTeachers(services, building.encoder, chunks), services.searchers.open(building)
    priors, background = gather_priors(services, building.encoder)
    tagger = fit_tagger(teachers, searcher, min_count=services.settings.min_count, priors=priors)
    return {
        "checksums": save_arrays(services.objects, snapshot, TAGGER, tagger.to_arrays()),
        "summary": tagger.summary() | {"background": background},
        "refusal": _judge(services, building, tagger, teachers, searcher) if tagger.vocabulary_size else None,
    }


def _judge(
    services: Services, building: Snapshot, tagger: Tagger, teachers: StoredTeachers, searcher: Searcher
) -> str | None:
    with services.catalog.read() as db:
        live = snapshots.live(db)
        if not live:
            return None
        hidden, same_rules = teaching.hidden_since(db, live.counter), library_state(db).ruled_at <= live.counter
    try:
        serving, live_searcher = open_tagger(services.objects, live), None
        with suppress(Unavailable):  # A shard that no node can load must not hold up the rebuild that replaces it.
            services.searchers.check()
            live_searcher = services.searchers.open(live) if live.encoder == building.encoder else None
    except LibraryError:  # Anything is better than a snapshot that cannot be opened.
        return None
    return judge(tagger, serving, teachers, searcher, live_searcher, hidden, same_rules=same_rules) or None
