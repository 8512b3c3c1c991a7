from dataclasses import replace

import numpy as np
import pytest

from tests.models.libraries import CENTRES, TOPICS, Site, tag_vectors, topic_library, topic_tags, video
from vidann.models import corpus
from vidann.models.names import MODEL_NAMES
from vidann.models.priors import Priors
from vidann.models.tagger import Tagger

STARTER = [f"Everyday{topic}" for topic in range(TOPICS)]
SEEING = Priors(starter=STARTER, tag_vectors=tag_vectors, background=[one.rows for one in topic_library(80, seed=9)])
UPLOAD = video(title="subject0 topic0a", vectors=CENTRES[[0]])


@pytest.fixture(scope="module")
def site():
    priors = replace(SEEING, blocked=frozenset({"topic0a", "everyday0"}))
    return Site(topic_library(48), priors=priors)


def test_day_one_needs_no_teachers():
    site = Site([], priors=replace(SEEING, added=["Wanted3"]))
    site.tagger = Tagger.from_arrays(site.tagger.to_arrays())
    (found,) = site.suggest(video(vectors=CENTRES[[1]]), threshold=0)
    assert (found[0].key, found[0].tag, found[0].evidence.seconds) == ("everyday1", "Everyday1", ((0, 2),))
    assert "wanted3" in site.keys(video(vectors=CENTRES[[3]]), top=2, threshold=0)
    assert site.keys(video()) == []


def test_starter_tags_need_tag_vectors_and_an_open_vocabulary():
    assert Site([], priors=Priors(starter=STARTER)).tagger.vocabulary_size == 0
    site = Site([], priors=replace(SEEING, added=["wanted3"], closed=True))
    assert site.keys(UPLOAD, threshold=0) == ["wanted3"]


def test_starter_tags_give_way(monkeypatch):
    monkeypatch.setattr(corpus, "STARTER_GROUPS", 40)
    lists = (Site(topic_library(count), priors=SEEING).suggest(UPLOAD, top=99, threshold=0)[0] for count in (0, 24, 48))
    first, later, last = ({one.key: one.score for one in found}.get("everyday0", 0) for found in lists)
    assert first > 2 * later > last == 0


def test_an_everyday_tag_needs_only_one_use(monkeypatch):
    monkeypatch.setattr(corpus, "STARTER_GROUPS", 10)
    videos = [*topic_library(24), video(999, tags=["everyday0", "mine0"], vectors=CENTRES[[0]])]
    keys = Site(videos, priors=SEEING).keys(UPLOAD, top=99, threshold=0)
    assert [key for key in keys if key.startswith(("everyday", "mine"))] == ["everyday0"]


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_blocked_and_rejected_tags_take_no_place(site, model):
    upload = replace(UPLOAD, rejected=frozenset({"topic0b"}))
    for one in (upload, replace(video(), rejected=upload.rejected)):
        keys = site.keys(one, model=model, top=20, threshold=0, blocked={"topic0c", "video"})
        assert len(keys) == 20
        assert not set(keys) & {*topic_tags(0), "video", "everyday0"}


def test_a_closed_vocabulary_holds_for_every_model():
    terms = ["Topic0b", "topic1a", "unused2"]
    site = Site(topic_library(48), priors=replace(SEEING, added=terms, closed=True))
    assert site.tagger.vocabulary_size == 3
    for model in MODEL_NAMES:
        (found,) = site.suggest(UPLOAD, model=model, threshold=0)
        assert sorted(one.tag for one in found) == terms
    assert site.keys(UPLOAD) == ["topic0b"]
    assert site.keys(video(vectors=np.float32(CENTRES[[2]])), threshold=0)[0] == "unused2"
