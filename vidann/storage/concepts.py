"""Concepts in the catalog: their definitions, and the shots that people judged."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

from sqlalchemy import Connection, delete, insert, select, tuple_

from vidann.concepts.definitions import Concept, concept_key
from vidann.concepts.judgements import Judged
from vidann.storage import hits
from vidann.storage.catalog import pages
from vidann.storage.schema import concepts, shot_labels


@dataclass(frozen=True)
class Defined:
    concept: Concept
    run: str

    @cached_property
    def key(self) -> str:
        return concept_key(self.concept.name)


def defined(db: Connection) -> list[Defined]:
    rows = db.execute(select(concepts).order_by(concepts.c.key))
    return [Defined(Concept(*fields), run) for _, *fields, run in rows]


def define(db: Connection, definitions: Iterable[Defined]) -> None:
    """A concept that is given another name, query or category loses its hits, which were of something else."""
    before = {each.key: each.concept for each in defined(db)}
    for page in pages(definitions):
        pairs = [(before[each.key], each.concept) for each in page if each.key in before]
        hits.forget(db, [old.name for old, new in pairs if _meaning(old) != _meaning(new)])
        db.execute(delete(concepts).where(concepts.c.key.in_([each.key for each in page])))
        db.execute(insert(concepts), [asdict(each.concept) | {"key": each.key, "run": each.run} for each in page])


def forget(db: Connection, keys: Collection[str]) -> set[str]:
    """With their labels and hits. Returns those that were found."""
    found = db.execute(delete(concepts).where(concepts.c.key.in_(keys)).returning(*concepts.c["key", "name"])).all()
    db.execute(delete(shot_labels).where(shot_labels.c.concept.in_(keys)))
    hits.forget(db, [row.name for row in found])
    return {row.key for row in found}


def save_labels(db: Connection, labels: Mapping[tuple[int, str], Judged]) -> None:
    """By video and concept. Each replaces what was judged of that pair before."""
    for page in pages(labels):
        db.execute(delete(shot_labels).where(tuple_(shot_labels.c.video, shot_labels.c.concept).in_(page)))
        db.execute(insert(shot_labels), [{"video": v, "concept": c, "judged": labels[v, c]} for v, c in page])


def _meaning(concept: Concept) -> tuple[str, str, str]:
    return concept.name, concept.query, concept.category


def labels_of(db: Connection, keys: Collection[int]) -> defaultdict[int, dict[str, Judged]]:
    found: defaultdict[int, dict[str, Judged]] = defaultdict(dict)
    for video, concept, judged in db.execute(select(shot_labels).where(shot_labels.c.video.in_(keys))):
        found[video][concept] = judged
    return found
