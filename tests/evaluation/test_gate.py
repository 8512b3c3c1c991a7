import re
from dataclasses import replace

import numpy as np
import pytest

from tests.models.libraries import CENTRES, TOPICS, Site, retagged, topic_library, topic_tags, video
from vidann.evaluation.gate import judge
from vidann.models.videos import ListedTeachers


def library(count, seed=0, noise=0.7):
    """Pictures only, with the first videos the same at any size."""
    videos = topic_library(count, seed=seed, noise=noise)
    return [replace(one, metadata=replace(one.metadata, title="")) for one in videos]


def shuffled(videos, seed=0):
    order = np.random.default_rng(seed).permutation(len(videos))
    return [retagged(one, videos[other].metadata.tags) for one, other in zip(videos, order, strict=True)]


def verdict(live, videos, *, same_encoder=True, hidden=(), same_rules=True):
    new = Site(videos)
    searcher = live.searcher if same_encoder else None
    return judge(new.tagger, live.tagger, ListedTeachers(videos), new.searcher, searcher, hidden, same_rules=same_rules)


@pytest.fixture(scope="module", params=[0, 1])
def seed(request):
    return request.param


@pytest.fixture(scope="module")
def live(seed):
    return Site(library(32, seed))


@pytest.mark.parametrize("same_encoder", [True, False])
@pytest.mark.parametrize("count", [24, 32, 36, 80])
def test_a_library_that_shrinks_stays_or_grows_is_published(live, seed, count, same_encoder):
    assert verdict(live, library(count, seed), same_encoder=same_encoder) == ""


def test_more_rare_tags_are_published(live, seed):
    random = np.random.default_rng(seed)
    videos = [
        retagged(one, [*one.metadata.tags, *(f"rare{n}" for n in random.integers(60, size=3))])
        for one in library(64, seed)
    ]
    assert verdict(live, videos) == ""
    assert verdict(live, videos[:32]) == ""


def test_new_subjects_are_published(live, seed):
    random = np.random.default_rng(seed)
    others = [
        video(1000 + n, tags=topic_tags(TOPICS + n % TOPICS), vectors=random.normal(-CENTRES[[n % TOPICS]], 0.7))
        for n in range(24)
    ]
    assert verdict(live, live.videos + others) == ""


def test_the_first_snapshot_with_tags_is_published():
    assert verdict(Site([]), library(32)) == ""
    assert verdict(Site(library(9)), library(32)) == ""


@pytest.mark.parametrize("same_encoder", [True, False])
@pytest.mark.parametrize("count", [32, 48])
def test_shuffled_tags_are_held_back(live, seed, count, same_encoder):
    reason = verdict(live, shuffled(library(count, seed), seed), same_encoder=same_encoder)
    assert len(re.findall(r"\d\.\d\d", reason)) >= 2


@pytest.mark.parametrize("count", [56, 120])
def test_a_batch_of_new_videos_with_shuffled_tags_is_held_back(live, seed, count):
    assert "newly tagged" in verdict(live, live.videos + shuffled(library(count, seed)[32:], seed))


def test_old_tags_that_were_shuffled_show_on_the_videos_tagged_since():
    live, videos = Site(library(96)), library(112)
    assert "newly tagged" in verdict(live, shuffled(videos[:96]) + videos[96:], hidden=[videos[0].key])


def test_a_blind_encoder_is_held_back(live, seed):
    assert verdict(live, library(32, seed, noise=20), same_encoder=False)


@pytest.mark.parametrize("count", [32, 80])
def test_a_change_of_rules_excuses_a_harder_task_but_not_shuffled_tags(live, seed, count):
    videos = library(count, seed)
    assert verdict(live, videos, same_rules=False) == ""
    assert verdict(live, [retagged(one, one.metadata.tags[1:]) for one in videos], same_rules=False) == ""
    assert verdict(live, shuffled(videos, seed), same_rules=False)
    if count > len(live.videos):
        assert verdict(live, live.videos + shuffled(videos[32:], seed), same_rules=False)
