from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from tests.models.libraries import CENTRES, odd_libraries, topic_library, topic_tags, video
from tests.models.pictures.fitting import fit, lasting, untagged
from vidann.models.pictures import linear, ridge
from vidann.models.pictures.kernel import Setting
from vidann.models.pictures.ridge import Ridge
from vidann.models.pictures.syllabus import Syllabus
from vidann.models.pictures.views import pooled, unit
from vidann.text.sparse import incidence

LIBRARY = [
    replace(one, group=place % 5)
    if place < 50
    else replace(one, rejected=frozenset({"topic0a"} - {*one.metadata.tags}))
    for place, one in enumerate(topic_library(noise=0.8))
]


@pytest.fixture(scope="module")
def site():
    return fit(Ridge, topic_library())


def refitted_lifts(fitted, query, left_out):
    """Solves the regression again, in double precision, on the videos that are left."""
    syllabus, basis = Syllabus.read(fitted.training), fitted.model.basis
    kept = ~np.isin(syllabus.keys, left_out)
    vectors, weights, targets = (
        np.float64(syllabus.vectors[kept]),
        syllabus.weights[kept],
        syllabus.targets[kept].toarray(),
    )
    kernel, landmarks = basis.setting.kernel, np.float64(basis.landmarks)
    through_landmarks = np.linalg.solve(
        kernel(landmarks, landmarks) + 1e-3 * np.eye(len(landmarks)), kernel(landmarks, vectors)
    )
    gram = kernel(vectors, landmarks) @ through_landmarks + np.diag(basis.setting.penalty / weights)
    predicted = kernel(pooled(query.rows)[None], landmarks) @ through_landmarks @ np.linalg.solve(gram, targets)
    return predicted[0] - weights @ targets / weights.sum()


@pytest.mark.parametrize("landmarks", [8, 40, 500])
@pytest.mark.parametrize("without_groups", [False, True])
@pytest.mark.parametrize("hidden", [0, 3, 45])
def test_leaving_out_equals_a_refit(monkeypatch, landmarks, without_groups, hidden):
    monkeypatch.setattr(ridge, "MAX_LANDMARKS", landmarks)
    fitted = fit(Ridge, LIBRARY)
    hidden = [one.key for one in LIBRARY[::2][:hidden]]
    queries = [LIBRARY[0], LIBRARY[1], LIBRARY[6], LIBRARY[71], video(vectors=CENTRES[:2])]
    batch = fitted.batch(queries, hidden, without_groups=without_groups)
    everything = incidence([fitted.model.words] * len(queries), len(batch.corpus.vocabulary))
    lifts = fitted.model.cues(batch, everything)[:, 0].reshape(len(queries), -1)
    for query, own in zip(queries, lifts, strict=True):
        mates = [one.key for one in LIBRARY if without_groups and one.group == query.group]
        known = ~np.isnan(own)
        assert known.sum() > 10
        assert own[known] == pytest.approx(refitted_lifts(fitted, query, [query.key, *mates, *hidden])[known], abs=5e-3)


def test_held_out_residuals_equal_refits():
    random = np.random.default_rng(0)
    vectors, targets = unit(random.normal(size=(30, 5))), random.normal(size=(30, 3))
    weights, groups, setting = random.uniform(0.1, 2, 30), random.integers(18, size=30), Setting(2.0, 0.3)
    residuals = setting.held_out_residuals(vectors, weights, groups, targets)
    for group in groups:
        out, kept = groups == group, groups != group
        gram = setting.kernel(vectors[kept], vectors[kept]) + np.diag(0.3 / weights[kept])
        predicted = setting.kernel(vectors[out], vectors[kept]) @ np.linalg.solve(gram, targets[kept])
        assert residuals[out] == pytest.approx(targets[out] - predicted)


def test_a_videos_own_tags_do_not_show_in_its_cues():
    """Pictures say nothing here, so only a base rate that moved with the video left out could give them away."""
    random = np.random.default_rng(0)
    has = random.random(400) < 0.5
    videos = [video(key, tags=["any", *["coin"] * int(has[key])], vectors=np.ones((1, 4))) for key in range(400)]
    fitted = fit(Ridge, videos)
    batch = fitted.batch(list(map(untagged, videos)), without_groups=True)
    cues = fitted.model.cues(batch, incidence([np.array([fitted.number("coin")])] * 400, len(batch.corpus.vocabulary)))
    assert abs(cues[:, 0]).max() < 0.01
    assert cues[has].mean(axis=0) == pytest.approx(cues[~has].mean(axis=0), abs=1e-4)


def test_the_topics_tags_come_first(site):
    for topic, centre in enumerate(CENTRES):
        best = [tag for tag in site.scores(video(vectors=[centre])) if tag != "video"]
        assert sorted(best[:3]) == topic_tags(topic)


def test_each_subject_has_its_own_seconds_and_matches(site):
    upload = video(vectors=CENTRES[[0, 0, 0, 3, 3]])
    first, second = site.evidence(upload, "topic0a"), site.evidence(upload, "topic3b")
    assert (first.seconds, second.seconds) == (((0, 6),), ((6, 10),))
    having = {one.key for one in topic_library() if "topic3b" in one.metadata.tags}
    shown = {match.video for match in second.matches}
    assert len(shown) == 3
    assert shown <= having
    assert not shown & {match.video for match in site.evidence(upload, "topic3b", hidden=list(shown)).matches}


def test_two_minutes_of_an_hour_are_found(site):
    topics = np.random.default_rng(0).integers(3, size=360)
    without = site.scores(lasting(video(vectors=CENTRES[topics]), 10))
    topics[200:212] = 5
    upload = lasting(video(vectors=CENTRES[topics]), 10)
    assert site.scores(upload)["topic5a"] > 0.2 > 4 * without["topic5a"]
    assert site.evidence(upload, "topic5a").seconds == ((2000, 2120),)


def test_a_prolific_channel_counts_as_one_video():
    random = np.random.default_rng(0)
    copies = [
        video(1000 + key, tags=["brand"], vectors=CENTRES[0] + 0.1 * random.normal(size=(1, 12)), group="big")
        for key in range(300)
    ]
    other = video(2000, tags=["brand"], vectors=[CENTRES[1]])
    fitted = fit(Ridge, [*topic_library(), *copies, other])
    examples = fitted.model.examples
    assert examples.weights[np.isin(examples.keys, [copy.key for copy in copies])].sum() == pytest.approx(
        examples.weights[0], rel=1e-3
    )
    scores = fitted.scores(video(vectors=[CENTRES[0]]))
    assert scores["brand"] < min(scores[tag] for tag in topic_tags(0))


def test_a_rejection_teaches_more_than_an_absence(site):
    rejecting = [
        replace(one, rejected=frozenset({"topic0a"})) if "subject0" in one.metadata.title else one
        for one in topic_library()
    ]
    upload = video(vectors=[CENTRES[0]])
    assert fit(Ridge, rejecting).scores(upload)["topic0a"] < 0.7 * site.scores(upload)["topic0a"]


@pytest.mark.parametrize("exact_cells", [0, 10**9])
def test_a_short_list_of_candidates_holds_the_best_whatever_the_batch(site, monkeypatch, exact_cells):
    queries = [untagged(one) for one in topic_library()[:20]] + [
        lasting(video(vectors=CENTRES[[1, 1, 2]]), 60),
        video(),
    ]
    hidden = [one.key for one in topic_library()[10:40]]
    full = site.model.score(site.batch(queries, hidden)).toarray()
    monkeypatch.setattr(linear, "MAX_CANDIDATES", 8)
    monkeypatch.setattr(linear, "_MAX_CELLS", 60)
    monkeypatch.setattr(linear, "_MAX_EXACT_CELLS", exact_cells)
    short = site.model.score(site.batch(queries, hidden)).toarray()
    assert (short > 0).sum(axis=1).max() == 8
    assert short.max(axis=1) == pytest.approx(full.max(axis=1), abs=1e-4)
    alone = np.concatenate([site.model.score(site.batch([query], hidden)).toarray() for query in queries])
    assert alone == pytest.approx(short, abs=1e-4)


def test_it_is_the_same_when_loaded(site):
    upload = video(vectors=CENTRES[:3])
    assert replace(site, model=Ridge.from_arrays(site.model.to_arrays())).scores(upload) == site.scores(upload)


def test_there_is_no_model_without_tagged_pictures():
    assert fit(Ridge, [video(key, tags=["cat"]) for key in range(3)] + [video(5, vectors=CENTRES)]).model is None


@settings(max_examples=40, deadline=None, derandomize=True)
@given(odd_libraries(min_size=2))
def test_scores_are_chances_in_any_library(videos):
    fitted = fit(Ridge, videos)
    if fitted.model:
        scores = fitted.model.score(fitted.batch(list(map(untagged, videos)), [videos[0].key], without_groups=True))
        assert ((scores.data > 0) & (scores.data <= 1)).all()
