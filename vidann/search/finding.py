"""A search, from its arguments to its moments."""

import os
from functools import cache

from vidann.core.errors import UsageError
from vidann.features.encoders import load_text_tower
from vidann.pipeline.delivery import ready_encoder
from vidann.pipeline.services import Services
from vidann.search.results import Found, Moment
from vidann.storage import packs, videos
from vidann.storage.encoders import encoders_in_use
from vidann.storage.pieces import rows_from

_tower = cache(load_text_tower)


def search(
    services: Services,
    words: str | None = None,
    *,
    image: str | os.PathLike[str] | None = None,
    clip: str | os.PathLike[str] | None = None,
    video: str | None = None,
    start: float | None = None,
    end: float | None = None,
    top: int = 20,
    tag: str | None = None,
    category: str | None = None,
) -> Found:
    if not words or tag or category:
        raise UsageError("Only plain words can be searched for so far.")
    with services.catalog.read() as db:
        encoder = encoders_in_use(db)[0]
        known = {row.key: row for row in videos.pictured(db, encoder, 0, 5000)}
    query = _tower(ready_encoder(services, encoder), services.settings.model_places()).embed([words])[0]
    moments = []
    for row, piece in packs.read_pieces(services.catalog, services.objects, encoder, "rows", known):
        if len(rows := rows_from(piece)):
            scores = rows.vectors @ query
            first, last = rows.spans[scores.argmax()].tolist()
            moments.append(Moment(row.id, float(scores.max()), first, last, known[row.video].title))
    return Found(sorted(moments, key=lambda moment: -moment.score)[:top])


def warm(services: Services) -> None:
    """Load what a first query would."""
