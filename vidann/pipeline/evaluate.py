"""Evaluate: cross-validate every model on the library's own videos, through an index that is then discarded."""

from functools import partial

from vidann.core.errors import LibraryError
from vidann.evaluation import protocols
from vidann.evaluation.results import Evaluation
from vidann.pipeline.copies.step import find_copies
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.rebuild.draft import indexed_snapshot
from vidann.pipeline.rebuild.priors import gather_priors
from vidann.pipeline.rebuild.teachers import StoredTeachers
from vidann.pipeline.services import Services


def evaluate(services: Services, folds: int, max_videos: int) -> Evaluation:
    encoder = settle_encoder(services)
    find_copies(services)  # However many wait: a copy that votes for its original would flatter every figure.
    with indexed_snapshot(services, encoder) as (snapshot, chunks):
        if not chunks:
            raise LibraryError("There are no tagged videos to evaluate on. Add some with `vidann run SOURCE`.")
        return protocols.evaluate(
            StoredTeachers(services, encoder, chunks),
            services.searchers.open(snapshot),
            folds=folds,
            min_count=services.settings.min_count,
            max_videos=max_videos,
            priors=gather_priors(services, encoder)[0],
            on_progress=partial(services.progress, "Evaluating"),
        )
