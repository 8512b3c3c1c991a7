from dataclasses import replace

import numpy as np
import pytest

from tests.models.libraries import CENTRES, TOPICS, Site, retagged, topic_library, topic_tags, video
from vidann.metrics.calibration import Reliability
from vidann.models.batch import Batch
from vidann.models.priors import Priors
from vidann.models.synonyms import stem
from vidann.text.sparse import incidence


@pytest.fixture(scope="module")
def site():
    return Site(topic_library(240, noise=1.3))


@pytest.mark.parametrize("shown", ["pictures", "title", "both"])
def test_scores_are_chances_in_each_situation(site, shown):
    videos = [replace(one, key=-1) for one in topic_library(400, noise=1.3, seed=7)]
    uploads = [
        video(title=one.metadata.title * (shown != "pictures"), vectors=None if shown == "title" else one.rows.vectors)
        for one in videos
    ]
    corpus = site.tagger.corpus
    truth = incidence([np.sort(corpus.vocabulary.numbers(one.metadata.tags)) for one in videos], len(corpus.vocabulary))
    batch = Batch(uploads, corpus, site.searcher, np.empty(0, np.int32))
    reliability = Reliability.of(site.tagger.fusion.score(batch), truth)
    assert reliability.hits.sum() > 0.9 * truth.nnz
    assert reliability.error < 0.05


def test_the_ranker_beats_the_fixed_combination_that_it_starts_from(site):
    videos = topic_library(400, noise=1.3, seed=7)
    corpus, fusion = site.tagger.corpus, site.tagger.fusion
    truth = incidence([corpus.vocabulary.numbers(one.metadata.tags) for one in videos], len(corpus.vocabulary))
    batch = Batch([replace(retagged(one, ()), key=-1) for one in videos], corpus, site.searcher, np.empty(0, np.int32))
    learnt, fixed = (((one.score(batch) - truth) ** 2).sum() for one in (fusion, replace(fusion, ranker=None)))
    assert learnt < fixed


@pytest.mark.parametrize(("count", "groups"), [(16, 16), (40, 40), (120, 30)])
def test_neither_the_order_of_the_videos_nor_rounding_changes_the_scores(count, groups):
    random = np.random.default_rng(0)
    videos = [replace(one, group=1 + n * 7 % groups) for n, one in enumerate(topic_library(count, noise=1))]
    others = [
        replace(one, key=int(key), rows=replace(one.rows, vectors=np.nextafter(one.rows.vectors, np.float32(0))))
        for one, key in zip(videos, random.permutation(count), strict=True)
    ]
    uploads = [
        replace(retagged(one, one.metadata.tags[: n % 2]), key=-1) for n, one in enumerate(topic_library(12, seed=3))
    ]
    first, second = (Site(own).suggest(*uploads, top=30, threshold=0) for own in (videos, others))
    for one, other in zip(first, second, strict=True):
        assert {s.key: s.score for s in one} == pytest.approx({s.key: s.score for s in other}, abs=5e-4)


@pytest.mark.parametrize("each", [5, 12])
def test_a_library_whose_tags_are_equally_common_does_not_teach_the_ranker_to_count(each):
    site = Site([retagged(one, [f"topic{n % TOPICS}"]) for n, one in enumerate(topic_library(TOPICS * each))])
    lists = site.suggest(*(video(vectors=CENTRES[[topic]]) for topic in range(TOPICS)))
    assert [found[0].key for found in lists] == [f"topic{topic}" for topic in range(TOPICS)]
    assert min(found[0].score for found in lists) > 0.6


def test_ten_videos_are_enough():
    videos = [video(n, tags=topic_tags(n % 3)[:2], vectors=CENTRES[[n % 3]] + n / 50) for n in range(10)]
    site = Site(videos)
    for topic in range(3):
        assert sorted(site.keys(video(vectors=CENTRES[[topic]]))) == topic_tags(topic)[:2]


def test_title_words_are_not_suggested_while_there_are_tags(site):
    keys = site.keys(video(title="subject1", vectors=CENTRES[[2]]), top=100, threshold=0)
    assert sorted(keys) == sorted(["video", *(tag for topic in range(TOPICS) for tag in topic_tags(topic))])


def test_evidence_is_merged_from_the_parts_that_spoke(site):
    upload = video(title="Subject5", vectors=CENTRES[[1, 5, 5, 5]])
    evidence = {one.key: one.evidence for one in site.suggest(upload)[0]}["topic5a"]
    assert evidence.seconds == ((2, 8),)
    assert [word.lower() for word in evidence.words] == ["subject5"]
    assert len({match.video for match in evidence.matches}) == 3


def test_quality_tells_a_tag_that_can_be_seen_from_one_that_cannot():
    luck = np.random.default_rng(0).integers(7, size=80)
    videos = [
        retagged(one, [f"topic{n % TOPICS}", f"luck{luck[n]}", *["rare"] * (n < 3)])
        for n, one in enumerate(topic_library(80))
    ]
    quality = Site(videos).tagger.quality()
    assert "rare" not in quality
    assert min(quality[f"topic{n}"] for n in range(TOPICS)) > 0.9
    assert np.mean([quality[f"luck{n}"] for n in range(7)]) < 0.4


def test_rejections_teach():
    videos = topic_library(48)
    reviewed = [
        replace(video(900 + n, vectors=CENTRES[[0]] + n / 20), rejected=frozenset({"topic0a"})) for n in range(8)
    ]

    def scores(library):
        return {one.key: one.score for one in Site(library).suggest(video(vectors=CENTRES[[0]]), threshold=0)[0]}

    before, after = scores(videos), scores(videos + reviewed)
    assert after.get("topic0a", 0) < before["topic0a"] / 2
    assert after["topic0b"] > 3 * after.get("topic0a", 0)


def test_near_synonyms_are_thinned_except_at_a_threshold_of_zero():
    tags = [["car", "cars", "road"], ["hip hop", "hiphop", "hip hop dance"], ["sofa", "couch", "cat"]]
    names = {}

    def tag_vectors(wanted):
        numbers = [names.setdefault(tag.replace("couch", "sofa"), len(names)) for tag in wanted]
        vectors = np.float32([np.random.default_rng(number).normal(size=64) for number in numbers])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    centres = np.random.default_rng(99).normal(size=(3, 64))
    videos = [video(n, tags=tags[n % 3], vectors=centres[[n % 3]] + n / 100) for n in range(18)]
    site = Site(videos, priors=Priors(tag_vectors=tag_vectors))
    uploads = [video(vectors=centres[[topic]]) for topic in range(3)]
    assert [sorted(site.keys(one, top=3, threshold=0)) for one in uploads] == list(map(sorted, tags))
    cars, dance, sofa = map(site.keys, uploads)
    assert (len(cars), len(sofa)) == (2, 2)
    assert "road" in cars
    assert "cat" in sofa
    assert not {"hip hop", "hiphop"} <= set(dance)
    assert not {"hip hop", "hip hop dance"} <= set(dance)
    assert site.keys(retagged(uploads[0], ["Car"])) == ["road"]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("horse", "horses", True),
        ("box", "boxes", True),
        ("glass", "glas", False),
        ("ps", "p", False),
        ("c", "c++", False),
        ("new", "news", False),
        ("dress", "dresses", True),
    ],
)
def test_stems(one, other, same):
    assert (stem(one) == stem(other)) == same
