"""Fits one picture model at a time, on synthetic libraries."""

from dataclasses import dataclass, replace

import numpy as np

from tests.models.libraries import searcher_of
from vidann.core.features import Rows
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus, Transcript
from vidann.models.priors import NO_PRIORS
from vidann.models.trials import Training
from vidann.models.videos import ListedTeachers
from vidann.text.sparse import row_columns

NONE = np.empty(0, np.int32)


@dataclass
class Fitted:
    model: object
    training: Training

    def batch(self, videos, hidden=(), **options):
        return Batch(videos, self.training.corpus, self.training.searcher, np.sort(np.int32(hidden)), **options)

    def number(self, tag):
        return self.training.corpus.vocabulary.numbers([tag])[0]

    def scores(self, video, **options):
        """By tag, best first."""
        scores = self.model.score(self.batch([video], **options))
        tags = map(self.training.corpus.vocabulary.key, row_columns(scores, 0))
        return dict(sorted(zip(tags, scores.data.tolist(), strict=True), key=lambda pair: -pair[1]))

    def evidence(self, video, tag, **options):
        return self.model.explain(self.batch([video], **options), [np.array([self.number(tag)])])[0][0]


def fit(part, videos, priors=NO_PRIORS):
    teachers = ListedTeachers(videos)
    corpus = Corpus.count(Transcript.read(teachers.lessons(), priors), 2, NONE, priors)
    training = Training(teachers, corpus, searcher_of(videos), NONE, priors)
    return Fitted(part.fit(training), training)


def lasting(video, seconds):
    """The same video with rows of another length."""
    rows = video.rows
    return replace(video, rows=Rows(rows.shots, rows.spans * np.float32(seconds / 2), rows.vectors))


def untagged(video):
    return replace(video, metadata=replace(video.metadata, tags=()))
