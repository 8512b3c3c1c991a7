"""On a synthetic encoder which, like a real one, gives all texts one common part and all pictures another."""

from dataclasses import replace
from zlib import crc32

import numpy as np
import pytest

from tests.models.libraries import video
from tests.models.pictures.fitting import fit, lasting
from vidann.models.pictures import linear
from vidann.models.pictures.views import unit
from vidann.models.pictures.zero_shot import ZeroShot
from vidann.models.priors import Priors

WIDTH = 128
TAGS = [f"thing{number}" for number in range(60)]


def direction(name):
    return unit(np.random.default_rng(crc32(name.encode())).normal(size=WIDTH).astype(np.float32))


def tag_vectors(tags):
    return unit(np.stack([2 * direction("any text") + direction(tag) for tag in tags]))


def showing(*subjects, seed=0):
    noise = unit(np.random.default_rng(seed).normal(size=(len(subjects), WIDTH)))
    return video(vectors=unit(direction("any picture") + 0.7 * np.stack(list(map(direction, subjects))) + 0.5 * noise))


LIBRARY = [showing(TAGS[seed % len(TAGS)], seed=seed + 1) for seed in range(240)]


def day_one(library=LIBRARY, **priors):
    priors = {"added": TAGS, "tag_vectors": tag_vectors, "background": [one.rows for one in library]} | priors
    return fit(ZeroShot, [], Priors(**priors))


@pytest.fixture(scope="module")
def site():
    return day_one()


@pytest.mark.parametrize("size", [0, 1, 10, 240])
def test_a_library_of_any_size_names_its_videos(size):
    fitted = day_one(LIBRARY[:size])
    for tag, upload in zip(TAGS[:10], LIBRARY, strict=False):
        best, score = next(iter(fitted.scores(upload).items()))
        assert best == tag
        assert score > 0.15


def test_a_video_of_nothing_listed_scores_low(site):
    unlisted = [max(site.scores(showing(f"other{seed}", seed=seed)).values()) for seed in range(20)]
    assert np.median(unlisted) < 0.15
    assert max(unlisted) < min(site.scores(showing(tag))[tag] for tag in TAGS)


def test_a_dark_clip_does_not_get_the_tag_that_looks_most_like_darkness():
    def with_a_dark_tag(tags):
        return unit(tag_vectors(tags) + np.outer(np.equal(tags, "thing0"), direction("black screen")))

    assert max(day_one(tag_vectors=with_a_dark_tag).scores(showing("black screen")).values()) < 0.1


def test_a_tag_that_is_near_every_picture_is_not_suggested_everywhere():
    def biased(tags):
        return unit(tag_vectors(tags) + 0.12 * np.outer(np.equal(tags, "thing0"), np.float32(direction("any picture"))))

    blind, informed = day_one([], tag_vectors=biased), day_one(tag_vectors=biased)
    before, after = (np.median([own.scores(one)["thing0"] for one in LIBRARY[1:30]]) for own in (blind, informed))
    assert after < min(before / 2, 0.03)


def test_the_subject_of_a_whole_library_is_still_seen():
    library = [showing("thing7", seed=seed) for seed in range(200)]
    fitted = day_one(library)
    assert np.mean([next(iter(fitted.scores(one))) == "thing7" for one in library[:20]]) > 0.5


def test_two_minutes_of_an_hour_are_found_among_too_many_tags_to_read_each(site, monkeypatch):
    monkeypatch.setattr(linear, "MAX_CANDIDATES", 6)
    subjects = ["thing1", "thing2"] * 180
    subjects[100:112] = ["thing9"] * 12
    upload = lasting(showing(*subjects), 10)
    assert site.scores(upload)["thing9"] > 0.3
    assert site.evidence(upload, "thing9").seconds == ((1000, 1120),)


def test_vectors_are_asked_for_in_order_of_need_and_tags_without_one_are_left_out():
    asked = []

    def budgeted(tags):
        asked.extend(tags)
        return tag_vectors(tags) * np.not_equal(tags, "everyday")[:, None]

    teachers = [video(key, tags=["common", "rare"][: 1 + (key < 2)], title="chatter") for key in range(5)]
    fitted = fit(ZeroShot, teachers, Priors(added=["added"], starter=["everyday"], tag_vectors=budgeted))
    assert asked[-4:] == ["added", "common", "rare", "everyday"]
    assert "chatter" not in asked
    assert set(fitted.scores(showing("rare"))) == {"added", "common", "rare"}


def test_known_rejected_and_blocked_tags_are_not_suggested(site):
    upload = showing("thing1", "thing2", "thing3")
    upload = replace(upload, metadata=replace(upload.metadata, tags=("Thing1",)), rejected=frozenset({"thing2"}))
    assert set(site.scores(upload, blocked=["thing3"])) == set(TAGS) - {"thing1", "thing2", "thing3"}


def test_a_video_without_pictures_gets_nothing(site):
    assert site.scores(video(title="thing1")) == {}
    candidates = site.model.score(site.batch(LIBRARY[:1]))
    assert np.isnan(site.model.cues(site.batch([video()]), candidates)).all()


def test_it_is_the_same_when_loaded(site):
    loaded = replace(site, model=ZeroShot.from_arrays(site.model.to_arrays()))
    assert loaded.scores(LIBRARY[0]) == site.scores(LIBRARY[0])


@pytest.mark.parametrize("vectors", [None, lambda tags: np.zeros((len(tags), WIDTH), np.float32)])
def test_there_is_no_model_without_tag_vectors(vectors):
    assert day_one(tag_vectors=vectors).model is None
