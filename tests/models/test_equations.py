"""Each model against its equation, smoothed and written out plainly: no logarithms, no matrices."""

from dataclasses import replace
from math import exp, log, prod

import numpy as np
import pytest

from tests.models.libraries import searcher_of, video
from vidann.models import batch as batch_module
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus, Transcript
from vidann.models.cues import Smoothing
from vidann.models.lookalikes import Kernel
from vidann.models.nearest import NearestShot, NearestVideo
from vidann.models.transfer import TextTransfer, Transfer, VisualTransfer
from vidann.models.videos import ListedTeachers
from vidann.models.word_centric import WordCentric

SIGMA, EPSILON, BACKGROUND, NEIGHBOURS = 0.8, 0.02, 0.2, 4
WORDS = ["surf", "wave", "beach", "dog", "park", "ball", "snow"]
NONE = np.empty(0, np.int32)


class Paper:
    def __init__(self, teachers, query):
        self.teachers, self.query = teachers, query
        self.unknown = [word for word in WORDS if word not in query.metadata.tags and self.count(word)]
        shots = [(one.key, shot) for one in teachers for shot in range(len(one.rows))]
        self.vectors = {(one.key, shot): one.rows.vectors[shot] for one in teachers for shot in range(len(one.rows))}
        self.nearest = [sorted(shots, key=lambda s: self.distance(q, s))[:NEIGHBOURS] for q in self.query_shots]

    @property
    def query_shots(self):
        return range(len(self.query.rows))

    def distance(self, q, shot):
        return float(((self.query.rows.vectors[q] - self.vectors[shot]) ** 2).sum())

    def count(self, *words):
        return sum(all(word in one.metadata.tags for word in words) for one in self.teachers)

    def prior(self, word):
        return self.count(word) / sum(map(self.count, WORDS))

    def kernel(self, q, shot):
        return max(exp(-self.distance(q, shot) / (2 * SIGMA**2)), EPSILON) if shot in self.nearest[q] else EPSILON

    def text(self, word, pseudo_count=0):
        return prod(
            (1 - BACKGROUND) * self.count(given, word) / (self.count(word) + pseudo_count)
            + BACKGROUND * self.count(given) / len(self.teachers)
            for given in self.query.metadata.tags
            if self.count(given)
        )

    def match(self, one):
        shots = range(len(one.rows))
        return prod(sum(self.kernel(q, (one.key, s)) / len(shots) for s in shots) for q in self.query_shots)

    def equation_6_pictures(self, word, power=1):
        near = [one for one in self.teachers if any(key == one.key for own in self.nearest for key, _ in own)]
        found = sum(self.match(one) ** power * (word in one.metadata.tags) / len(one.metadata.tags) for one in near)
        others = (len(self.teachers) - len(near)) * EPSILON ** (len(self.query.rows) * power) * self.prior(word)
        return (found + others) / len(self.teachers)

    def equation_7(self):
        return max(self.teachers, key=self.match)

    def equation_8(self):
        def best_match(one):
            shots = range(len(one.rows))
            return max(self.kernel(q, (one.key, s)) / len(shots) for q in self.query_shots for s in shots)

        return max(self.teachers, key=best_match)

    def equation_9(self, word):
        shots = [(one.key, s) for one in self.teachers if word in one.metadata.tags for s in range(len(one.rows))]
        pictures = prod(sum(self.kernel(q, shot) / len(shots) for shot in shots) for q in self.query_shots)
        return self.prior(word) * pictures * self.text(word)


@pytest.fixture(params=range(4))
def videos(request):
    random = np.random.default_rng(request.param)
    return [
        video(
            5 * number,
            tags=random.permutation(WORDS)[: random.integers(2, 5)].tolist(),
            vectors=random.normal(size=(random.integers(1, 4), 3)),
        )
        for number in range(20)
    ]


@pytest.fixture(params=["new", "learnt", "learnt and edited", "others hidden"])
def case(request, videos, monkeypatch):
    """The equations get only the videos that may teach. The models get all, and must take the rest out again."""
    monkeypatch.setattr(batch_module, "NEIGHBOURS", NEIGHBOURS)
    query, learnt = videos[0], videos[1:] if request.param == "new" else videos
    if request.param == "learnt and edited":
        query = replace(query, metadata=replace(query.metadata, tags=("snow", "dog")))
    hidden = np.int32([5, 10, 15]) if request.param == "others hidden" else NONE
    corpus = Corpus.count(Transcript.read(ListedTeachers(learnt).lessons()), 1, NONE)
    paper = Paper([one for one in videos[1:] if one.key not in hidden], query)
    return paper, Batch([query], corpus, searcher_of(learnt), hidden)


def shares(kind, batch):
    return shares_by(kind(Kernel(SIGMA, log(EPSILON), 0), Smoothing(BACKGROUND, 0, 0), rarity=0), batch)


def shares_by(model, batch):
    scores = model.score(batch)
    keys = map(batch.corpus.vocabulary.key, scores.indices)
    return dict(zip(keys, np.arctanh(scores.data) / batch.corpus.typical_tags, strict=True))


@pytest.mark.parametrize(
    ("kind", "equation"),
    [
        (Transfer, lambda paper, word: paper.equation_6_pictures(word) * paper.text(word)),
        (VisualTransfer, Paper.equation_6_pictures),
        (TextTransfer, lambda paper, word: paper.prior(word) * paper.text(word)),
        (WordCentric, Paper.equation_9),
    ],
)
def test_likelihoods(case, kind, equation):
    paper, batch = case
    joint = {word: equation(paper, word) for word in paper.unknown}
    assert shares(kind, batch) == pytest.approx({word: joint[word] / sum(joint.values()) for word in joint}, rel=1e-4)


def test_the_tuned_departures(case):
    paper, batch = case
    row_damping, word_damping, pseudo_count, rarity, weight = 0.75, 0.5, 2, 0.25, 0.4

    def likelihood(word):
        prior, pictures = paper.prior(word), paper.equation_6_pictures(word, len(paper.query.rows) ** -row_damping)
        text = paper.text(word, pseudo_count) ** (len(paper.query.metadata.tags) ** -word_damping)
        return prior ** (1 - rarity) * (pictures / prior) ** weight * text

    kernel, smoothing = Kernel(SIGMA, log(EPSILON), row_damping), Smoothing(BACKGROUND, pseudo_count, word_damping)
    total = sum(map(likelihood, paper.unknown))
    expected = {word: likelihood(word) / total for word in paper.unknown}
    assert shares_by(Transfer(kernel, smoothing, rarity, weight), batch) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("kind", "equation"), [(NearestVideo, Paper.equation_7), (NearestShot, Paper.equation_8)])
def test_the_best_video_gives_the_first_words(case, kind, equation):
    paper, batch = case
    found = shares(kind, batch)
    assert {word for word in found if found[word] > 0} == set(paper.unknown)
    expected = set(equation(paper).metadata.tags) & set(paper.unknown)
    assert set(sorted(found, key=found.get, reverse=True)[: len(expected)]) == expected


@pytest.mark.parametrize("kind", [Transfer, TextTransfer, WordCentric, NearestShot])
def test_leaving_a_group_out_equals_never_learning_it(videos, kind):
    videos = [replace(one, group=number // 3) for number, one in enumerate(videos)]

    def scored(learnt):
        corpus = Corpus.count(Transcript.read(ListedTeachers(learnt).lessons()), 1, NONE)
        return shares(kind, Batch(videos[:1], corpus, searcher_of(learnt), NONE, without_groups=True))

    assert scored(videos) == pytest.approx(scored(videos[3:]), rel=1e-4)
