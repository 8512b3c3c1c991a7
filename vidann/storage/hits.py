"""Where the detectors found their concepts."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from vidann.storage import changes
from vidann.storage.catalog import pages
from vidann.storage.schema import concepts, hits, videos


@dataclass(frozen=True, slots=True)
class Hit:
    concept: str
    start: float
    end: float
    score: float


def store(db: Connection, found: Mapping[int, Sequence[Hit]]) -> None:
    """The snapshot may still have the detector of a concept that has been removed."""
    names, before = set(db.scalars(select(concepts.c.name))), of_videos(db, found)
    wanted = {key: [hit for hit in own if hit.concept in names] for key, own in found.items()}
    changed = [key for key, own in wanted.items() if set(own) != set(before[key])]
    db.execute(delete(hits).where(hits.c.video.in_(changed)))
    rows = [
        {"video": key, "concept": hit.concept, "start_seconds": hit.start, "end_seconds": hit.end, "score": hit.score}
        for key in changed
        for hit in wanted[key]
    ]
    if rows:
        db.execute(insert(hits), rows)
    _announce(db, changed)


def of_videos(db: Connection, keys: Collection[int]) -> defaultdict[int, list[Hit]]:
    found: defaultdict[int, list[Hit]] = defaultdict(list)
    rows = select(hits).where(hits.c.video.in_(list(keys))).order_by(hits.c.start_seconds, hits.c.concept)
    for video, *fields in db.execute(rows):
        found[video].append(Hit(*fields))
    return found


def forget(db: Connection, names: Collection[str]) -> None:
    _announce(db, set(db.scalars(delete(hits).where(hits.c.concept.in_(names)).returning(hits.c.video))))


def _announce(db: Connection, keys: Collection[int]) -> None:
    for page in pages(keys):
        changes.record(db, db.scalars(select(videos.c.id).where(videos.c.key.in_(page))).all())
