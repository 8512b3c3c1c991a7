"""Applies a snapshot's detectors to the library's videos."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from vidann.concepts.interface import Spans
from vidann.core.arrays import Floats
from vidann.core.errors import Unavailable
from vidann.pipeline.concepts.footage import FOOTAGE_PAGE, read_footage
from vidann.pipeline.services import Services
from vidann.storage.catalog import pages
from vidann.storage.hits import Hit, of_videos
from vidann.storage.indexes import Trained, open_detectors
from vidann.storage.snapshots import Snapshot

HIT_SCORE = 0.5


def score_shots(
    services: Services, encoder: str, trained: Trained, keys: Collection[int], shots: Mapping[int, Spans] | None = None
) -> Iterator[tuple[int, Spans, Floats]]:
    """Each video's key, shots and (shots, concepts) scores. One that lacks the features so far is left out."""
    stored = read_footage(services, encoder, trained.keyframes, keys)
    ready = (footage for footage in stored if footage.keyframes is not None or not trained.keyframes)
    for page in pages((replace(each, shots=shots[each.key]) if shots else each for each in ready), FOOTAGE_PAGE):
        for footage, scores in zip(page, trained.detectors.score(page), strict=True):
            yield footage.key, footage.shots, scores


def find_hits(services: Services, snapshot: Snapshot, keys: Collection[int]) -> defaultdict[int, list[Hit]]:
    """If the detectors fail, the videos keep the hits that they have, and still get their tags."""
    try:
        return _hits(services, snapshot, keys)
    except Unavailable:
        raise
    except Exception:
        logging.getLogger(__name__).exception("The detectors failed. `vidann concepts train` makes new ones.")
        with services.catalog.read() as db:
            return of_videos(db, keys)


def _hits(services: Services, snapshot: Snapshot, keys: Collection[int]) -> defaultdict[int, list[Hit]]:
    """Neighbouring shots that show a concept make one hit, with their best score."""
    found: defaultdict[int, list[Hit]] = defaultdict(list)
    for trained in open_detectors(services.objects, snapshot):
        for key, shots, scores in score_shots(services, snapshot.encoder, trained, keys):
            edges = np.diff(scores.T >= HIT_SCORE, axis=1, prepend=False, append=False)
            columns, places = np.nonzero(edges)
            for column, first, after in zip(columns[::2], places[::2], places[1::2], strict=True):
                start, end, best = shots[first, 0], shots[after - 1, 1], scores[first:after, column].max()
                found[key].append(Hit(trained.concepts[column], *(round(float(x), 3) for x in (start, end, best))))
    return found
