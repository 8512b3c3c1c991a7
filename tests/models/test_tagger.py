import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.libraries import CENTRES, TOPICS, Site, odd_libraries, topic_library, topic_tags, video
from vidann.core.arrays import pack_json
from vidann.core.errors import LibraryError, UsageError
from vidann.core.suggestions import Evidence
from vidann.models.names import MODEL_NAMES
from vidann.models.tagger import Tagger
from vidann.text.tags import tag_key

# The library below has no text tower.
FITTED = [name for name in MODEL_NAMES if name != "zero-shot"]
every_model = pytest.mark.parametrize("model", FITTED)
UPLOADS = [
    video(vectors=CENTRES[[0]]),
    video(title="Subject1!"),
    video(tags=["TOPIC2A"]),
    video(title="subject3", tags=["topic3b"], vectors=CENTRES[[3, 3]]),
    video(),
]


@pytest.fixture(scope="module")
def site():
    return Site(topic_library())


def test_each_situation_gets_the_tags_of_its_topic(site):
    expected = [topic_tags(0), topic_tags(1), ["topic2b", "topic2c"], ["topic3a", "topic3c"], []]
    assert [sorted(site.keys(upload)) for upload in UPLOADS] == expected


@every_model
def test_no_threshold_gives_full_ordered_lists_of_new_tags(site, model):
    for upload, found in zip(UPLOADS, site.suggest(*UPLOADS, model=model, top=12, threshold=0), strict=True):
        scores, keys = [one.score for one in found], {one.key for one in found}
        assert len(keys) == 12
        assert scores == sorted(scores, reverse=True)
        assert 0 < scores[-1] <= scores[0] <= 1
        assert not keys & {tag.lower() for tag in upload.metadata.tags}


@every_model
def test_batching_changes_nothing(site, model):
    uploads = UPLOADS + site.videos[:3]
    for upload, together in zip(uploads, site.suggest(*uploads, model=model, threshold=0), strict=True):
        (alone,) = site.suggest(upload, model=model, threshold=0)
        assert [replace(one, score=pytest.approx(one.score, rel=1e-3)) for one in alone] == together


def test_a_threshold_cuts_the_list(site):
    (every,) = site.suggest(UPLOADS[0], threshold=0)
    assert site.suggest(UPLOADS[0], threshold=every[1].score) == [every[:2]]


def test_a_video_with_no_evidence_scores_low(site):
    (found,) = site.suggest(video(title="unheard of"), threshold=0)
    assert found[0].key == "video"
    assert all(one.score < 0.01 and one.evidence == Evidence() for one in found)


def test_evidence_names_seconds_videos_and_words(site):
    upload = video(tags=["Topic5A"], vectors=CENTRES[[1, 5, 5, 1]])
    found = {one.key: one.evidence for one in site.suggest(upload, model="transfer", top=30, threshold=0)[0]}
    assert found["topic5b"].seconds == ((2, 6),)
    assert found["topic5b"].words == ("Topic5A",)
    assert found["topic1a"].seconds == ((0, 2), (6, 8))
    assert found["topic1a"].words == ()
    teachers = {one.key: one for one in site.videos}
    assert len(found["topic5b"].matches) == 3
    for match in found["topic5b"].matches:
        assert "topic5b" in teachers[match.video].metadata.tags
        assert [match.start, match.end] in teachers[match.video].rows.spans.tolist()


@every_model
def test_hidden_videos_and_the_video_itself_leave_no_trace(site, model):
    hidden = [one.key for one in site.videos[::TOPICS]]
    learnt = site.videos[1]
    lists = site.suggest(UPLOADS[0], learnt, model=model, top=50, threshold=0, hidden=np.int32(hidden))
    assert not {one.key for found in lists for one in found} & {*topic_tags(0), "subject0"}
    assert not {match.video for one in lists[1] for match in one.evidence.matches} & {learnt.key, *hidden}


def test_videos_hidden_from_the_fit_teach_nothing():
    videos = topic_library(48)
    hidden = Site(videos, hidden=[one.key for one in videos[30:]])
    assert hidden.suggest(*UPLOADS, threshold=0) == Site(videos[:30]).suggest(*UPLOADS, threshold=0)


def test_a_tag_on_half_the_library_is_not_suggested_everywhere(site):
    untagged = [video(title=one.metadata.title, vectors=one.rows.vectors) for one in topic_library(40, seed=5)]
    assert sum("video" in [one.key for one in found] for found in site.suggest(*untagged)) <= 4


@pytest.mark.parametrize("model", ["fused", "transfer", "transfer-visual", "transfer-text", "word-centric"])
def test_a_channel_votes_once(model):
    def spam(count):
        return [
            video(10_000 + n, tags=["spam", "topic0a"], title="subject0", vectors=CENTRES[[0]] + 0.6, group="channel")
            for n in range(count)
        ]

    library = [*topic_library(48), video(9999, tags=["spam"], vectors=CENTRES[[4]])]
    upload = video(title="subject0", vectors=CENTRES[[0]] - 0.2)
    once, often = (Site(library + spam(n)).suggest(upload, model=model, top=3, threshold=0)[0] for n in (1, 300))
    assert {one.key for one in often} == set(topic_tags(0))
    if model == "fused":
        assert [one.score for one in often] == pytest.approx([one.score for one in once], abs=0.15)


def test_the_minimum_count_is_of_groups_and_the_commonest_spelling_is_shown():
    spellings = ["Hip-Hop", "hip hop", "Hip-Hop", "ＨＩＰ ＨＯＰ"]
    videos = [video(n, tags=[tag, "dance"]) for n, tag in enumerate(spellings)]
    videos += [video(10 + n, tags=["dance", "my channel"], group="mine") for n in range(5)]
    (found,) = Site(videos).suggest(video(tags=["dance"]), threshold=0)
    assert [(one.key, one.tag) for one in found] == [("hip hop", "Hip-Hop")]


def test_titles_without_spaces_are_learnt_from():
    titles = {"美食": "我们在北京吃烤鸭", "旅行": "東京タワーの夜景", "อาหาร": "สูตรต้มยำกุ้ง"}
    site = Site([video(n, tags=[tag], title=titles[tag]) for n, tag in enumerate([*titles] * 3)])
    assert [site.keys(video(title=title)) for title in ("烤鸭很好吃", "横浜の夜景", "ต้มยำไก่")] == [[t] for t in titles]


def test_a_title_word_may_be_suggested_and_a_library_of_titles_teaches():
    assert Site(topic_library(24)).keys(video(title="topic1a"))[0] == "topic1a"
    untagged = [replace(one, metadata=replace(one.metadata, tags=())) for one in topic_library(48)]
    assert Site(untagged).keys(UPLOADS[0])[0] == "subject0"


def test_two_videos_are_enough():
    site = Site([video(key, tags=["surf", "wave"], vectors=CENTRES[[0]]) for key in (1, 2)])
    assert sorted(site.keys(UPLOADS[0])) == ["surf", "wave"]
    assert site.keys(video(tags=["surf"])) == ["wave"]


@pytest.mark.parametrize("videos", [[], topic_library(1), topic_library(3), [video(1, title="the")]])
def test_an_empty_vocabulary(videos):
    site = Site(videos)
    site.tagger = Tagger.from_arrays(site.tagger.to_arrays())
    assert site.tagger.vocabulary_size == 0
    assert site.suggest(*UPLOADS, threshold=0) == [[]] * len(UPLOADS)


@pytest.mark.parametrize("model", [name for name in FITTED if not name.startswith("text-")])
def test_a_very_long_video_does_not_underflow(site, model):
    upload = video(title="subject6", vectors=np.repeat(CENTRES[[6]], 1500, axis=0))
    assert site.keys(upload, model=model, threshold=0)[0] in topic_tags(6)


def test_a_second_fit_and_a_memory_mapped_copy_agree(site, tmp_path):
    for name, array in Site(site.videos).tagger.to_arrays().items():
        np.save(tmp_path / f"{name}.npy", array, allow_pickle=False)
    loaded = Tagger.from_arrays({path.stem: np.load(path, mmap_mode="r") for path in tmp_path.iterdir()})
    assert json.dumps(loaded.summary(), allow_nan=False) == json.dumps(site.tagger.summary())
    uploads = UPLOADS + site.videos[:2]
    for model in FITTED:
        options = {"model": model, "hidden": [site.videos[4].key]}
        assert loaded.suggest(uploads, site.searcher, **options) == site.suggest(*uploads, **options)


def test_refusals(site):
    with pytest.raises(UsageError, match="transfer-visual"):
        site.suggest(video(), model="best")
    with pytest.raises(LibraryError, match="vidann rebuild"):
        Tagger.from_arrays(site.tagger.to_arrays() | {"contents": pack_json({"format": 99, "parts": []})})


@given(odd_libraries(), st.sampled_from(MODEL_NAMES), st.sampled_from([None, 0]), st.sampled_from([1, 2]))
def test_any_library_gives_sound_suggestions(videos, model, threshold, min_count):
    hidden = [one.key for one in videos[::4]]
    site = Site(videos, min_count=min_count)
    model = model if model in site.tagger.models else "fused"
    lists = site.suggest(*videos, model=model, threshold=threshold, hidden=hidden)
    for one, found in zip(videos, lists, strict=True):
        assert all(0 < suggestion.score <= 1 for suggestion in found)
        assert not {suggestion.key for suggestion in found} & set(map(tag_key, one.metadata.tags))
        assert not {match.video for suggestion in found for match in suggestion.evidence.matches} & {one.key, *hidden}
