"""Measures detectors on videos whose whole group they have not learnt from."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from vidann.concepts.interface import LACKS, SHOWS, Spans, Training
from vidann.concepts.judgements import Judged, shot_relevance
from vidann.concepts.redundancy import MIN_SHARE, TrainingPrints, repeated_shots
from vidann.concepts.runs import RUNS
from vidann.core.arrays import Floats
from vidann.evaluation.concepts import ConceptScore, score_concept
from vidann.metrics.folds import fold_of
from vidann.pipeline.concepts.choosing import Chosen, choose
from vidann.pipeline.concepts.detecting import score_shots
from vidann.pipeline.concepts.footage import pictured_pages
from vidann.pipeline.concepts.ranking import ShotList, shot_name
from vidann.pipeline.concepts.training import gather, tally, train_those_with_enough
from vidann.pipeline.copies.grouping import groups_of_copies
from vidann.pipeline.copies.step import find_copies
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.extract.keyframes import ensure_keyframes
from vidann.pipeline.services import Services
from vidann.storage.concepts import Defined
from vidann.storage.indexes import Trained
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import fingerprints_from

log = logging.getLogger(__name__)

_UNTESTED = "no video is judged for it, of those that are extracted and not private. Add judgements."

Labels = Mapping[tuple[int, str], Judged]


@dataclass(frozen=True, slots=True)
class Evaluated:
    concept: str
    run: str
    unit: str
    """`shot`, or `video` where only the query says what is true. A video is then ranked by its best shot."""
    score: ConceptScore | None
    problem: str | None


@dataclass
class _Ranking:
    """One concept's test material, from all folds."""

    ids: list[str] = field(default_factory=list)
    parts: list[tuple[Floats, NDArray[np.int8], NDArray[np.bool_]]] = field(default_factory=list)

    def add(self, known: int | Judged, ids: list[str], shots: Spans, scores: Floats, seen: NDArray[np.bool_]) -> None:
        if not isinstance(known, int):
            self.ids += ids
            self.parts.append((scores, shot_relevance(shots, known), seen))
        elif known in (SHOWS, LACKS):
            lengths = shots[:, 1] - shots[:, 0]
            repeated = seen.any() and lengths[seen].sum() >= MIN_SHARE * lengths.sum()
            self.ids.append(ids[0])
            self.parts.append((scores.max(keepdims=True), np.array([known], np.int8), np.array([repeated])))

    def score(self) -> ConceptScore:
        scores, relevance, repeated = map(np.concatenate, zip(*self.parts, strict=True))
        return score_concept(self.ids, scores, relevance, repeated)


def evaluate(
    services: Services, wanted: Sequence[Defined], labels: Labels | None, reference: ShotList | None, folds: int
) -> list[Evaluated]:
    """Against `labels`, or else against what each run learns from."""
    encoder = settle_encoder(services)
    judged = None if labels is None else _judged_videos(services, encoder, labels, reference)
    groups = {}
    if judged is None:  # A given test set is taken as it is, and `repeated` tells of its copies.
        find_copies(services)
        groups = groups_of_copies(services)
    results = []
    for run in sorted({each.run for each in wanted}):
        own, weak = [each for each in wanted if each.run == run], RUNS[run].weak
        keyframes = ensure_keyframes(services) if RUNS[run].needs_keyframes else None
        choice = choose(services, encoder, own, weak=weak).regrouped(groups)
        everything = gather(services, encoder, keyframes, own, choice, weak=weak)
        tests = choice.videos if judged is None else judged
        tests = [each for each in tests if not reference or each.video.key in reference.spans]
        rankings: defaultdict[str, _Ranking] = defaultdict(_Ranking)
        problems: dict[str, str] = {}
        for training, tested in _splits(services, everything, tests, folds):
            problems |= {name: why for name, counts in tally(training, run).items() if (why := counts["problem"])}
            if found := train_those_with_enough(training, run):
                _test(services, encoder, training, Trained(*found, keyframes), own, tested, reference, rankings)
        for name in everything.concepts:
            problem = f"without the test videos, {problems[name]}" if name in problems else None
            problem = problem or (None if rankings[name].parts else _UNTESTED)
            unit = "video" if weak and judged is None else "shot"
            results.append(Evaluated(name, run, unit, None if problem else rankings[name].score(), problem))
    return results


def _judged_videos(services: Services, encoder: str, labels: Labels, reference: ShotList | None) -> list[Chosen]:
    """A video that is judged for one concept is ranked for all, as in TRECVID."""
    keys, concepts = {video for video, _ in labels}.union(reference.spans if reference else ()), {c for _, c in labels}
    return [
        Chosen(video, {concept: labels.get((video.key, concept), ()) for concept in concepts})
        for page in pictured_pages(services, encoder)
        for video in page
        if video.key in keys
    ]


def _splits(
    services: Services, everything: Training, tests: Sequence[Chosen], folds: int
) -> Iterator[tuple[Training, list[Chosen]]]:
    """Test videos that share no group with the examples need only one training."""
    groups = np.array([each.video.group for each in tests], np.int64)
    shared = np.isin(groups, [example.footage.group for example in everything.examples]).any()
    places = fold_of(groups, folds if shared else 1)
    for done, fold in enumerate(np.unique(places)):
        services.progress("Evaluating", done, len(np.unique(places)))
        held = set(groups[places == fold].tolist())
        examples = [example for example in everything.examples if example.footage.group not in held]
        yield replace(everything, examples=examples), [each for each in tests if each.video.group in held]


def _test(
    services: Services,
    encoder: str,
    training: Training,
    trained: Trained,
    wanted: Sequence[Defined],
    tested: Sequence[Chosen],
    reference: ShotList | None,
    rankings: defaultdict[str, _Ranking],
) -> None:
    def fingerprints(keys: Collection[int]) -> Iterator[tuple[int, tuple[Floats, NDArray[np.int8]]]]:
        for stored, piece in read_pieces(services.catalog, services.objects, encoder, "fingerprints", keys):
            yield stored.video, fingerprints_from(piece)

    learnt = TrainingPrints.of(codes for _, (_, codes) in fingerprints([e.footage.key for e in training.examples]))
    if learnt.stride > 1:
        log.warning("There is too much training material to compare whole, so some repeats may be missed.")
    by_key, key_of = {each.video.key: each for each in tested}, {each.concept.name: each.key for each in wanted}
    prints = dict(fingerprints(by_key))
    for key, shots, scores in score_shots(services, encoder, trained, prints, reference.spans if reference else None):
        video, known = by_key[key].video, by_key[key].known
        ids = [shot_name(reference, key, video.id, place) for place in range(len(shots))]
        seen = repeated_shots(shots, *prints[key], learnt)
        for name, own in zip(trained.concepts, scores.T, strict=True):
            if key_of[name] in known:
                rankings[name].add(known[key_of[name]], ids, shots, own, seen)
