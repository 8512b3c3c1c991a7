import json
import re
from dataclasses import replace

import numpy as np
import pytest

from tests.models.libraries import retagged, searcher_of, tag_vectors, topic_library, video
from vidann.core.errors import LibraryError
from vidann.evaluation.protocols import evaluate
from vidann.evaluation.report import render_report
from vidann.models.names import MODEL_NAMES
from vidann.models.priors import Priors
from vidann.models.videos import ListedTeachers


def evaluated(videos, **options):
    return evaluate(ListedTeachers(videos), searcher_of(videos), **{"folds": 3} | options)


def figures(evaluation, protocol):
    return {row["model"]: row for row in evaluation.records() if row["protocol"] == protocol}


def test_every_model_is_measured_under_both_protocols_and_beats_the_baselines():
    progress = []
    evaluation = evaluated(topic_library(), on_progress=lambda *step: progress.append(step))
    hidden, held_out = figures(evaluation, "tags-hidden"), figures(evaluation, "word-held-out")
    fitted = [name for name in MODEL_NAMES if name != "zero-shot"]
    assert list(hidden) == list(held_out) == [*fitted, "most-frequent", "chance"]
    for model in set(fitted) - {"text-match"}:  # no title names a tag
        assert hidden[model]["map"] > 2 * hidden["most-frequent"]["map"]
        assert held_out[model]["word_precision_at_1"] > 3 * held_out["most-frequent"]["word_precision_at_1"]
    assert (hidden["fused"]["videos"], hidden["fused"]["tags"]) == (96, 25)
    assert 230 <= held_out["fused"]["queries"] <= 96 * 2 + 48  # a rare tag may miss a fold's vocabulary
    assert progress == sorted(progress)
    assert progress[-1] == (96, 96)
    assert json.loads(json.dumps(evaluation.records(), allow_nan=False)) == evaluation.records()


def test_copies_within_a_group_do_not_flatter_the_models():
    """Pictures and tags are unrelated, so only a video's own copies could tell its tags."""
    random = np.random.default_rng(0)
    originals = [(random.normal(size=(1, 8)), [f"tag{n}" for n in random.permutation(20)[:2]]) for _ in range(60)]

    def p_at_1(grouped):
        videos = [
            video(key, tags=tags, vectors=vectors, group=f"source {key % 60}" if grouped else "")
            for key, (vectors, tags) in enumerate(originals * 3)
        ]
        return figures(evaluated(videos), "tags-hidden")["nearest-video"]["p_at_1"]

    assert p_at_1(grouped=False) > 0.8
    assert p_at_1(grouped=True) < 0.3


def test_a_held_out_word_leaves_the_title_too():
    videos = [video(key, tags=[f"tag{key % 30}", "clip"], title=f"tag{key % 30}") for key in range(150)]
    evaluation = evaluated(videos)
    assert figures(evaluation, "tags-hidden")["transfer-text"]["map"] > 0.9
    assert figures(evaluation, "word-held-out")["transfer-text"]["word_precision_at_1"] < 0.1
    assert figures(evaluation, "one-tag-hidden")["fused"]["word_precision_at_1"] > 0.9


def test_a_large_library_is_sampled_the_same_way_each_time():
    first, second = (evaluated(topic_library(48), max_videos=10, folds=2) for _ in range(2))
    assert first.sizes["tags-hidden"]["videos"] == 10
    assert first.records() == second.records()


def test_a_library_of_titles_gets_the_papers_protocol_only():
    evaluation = evaluated([replace(one, metadata=replace(one.metadata, tags=())) for one in topic_library(48)])
    assert figures(evaluation, "word-held-out")["transfer"]["first"] > 0.8
    assert not figures(evaluation, "tags-hidden")
    assert "Not run" in render_report(evaluation)


@pytest.mark.parametrize(
    ("videos", "need"),
    [
        ([], "at least 10 independent groups"),
        ([video(key, tags=["cat"], group="channel") for key in range(50)], "library has 1"),
        ([video(key, tags=[f"tag{key}"]) for key in range(50)], "share their tags"),
    ],
)
def test_too_small_a_library_is_told_what_it_needs(videos, need):
    with pytest.raises(LibraryError, match=need):
        evaluated(videos)


def test_the_report_stands_alone_and_users_text_stays_text():
    tags = ["<script>alert(1)</script>", "$\\frac$", "北京烤鸭", "ببجي"]
    page = render_report(evaluated([video(key, tags=[tags[key % 4], "clip"]) for key in range(30)]))
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert all(f"<bdi>{tag}</bdi>" in page for tag in tags[1:])
    assert page.count("<svg") == 3
    assert not re.search(r'(src|href)="[^#]', page)


def test_a_fold_with_an_empty_vocabulary_counts_as_wrong():
    videos = [video(key, tags=[f"tag{key}"], vectors=[[key, 0]]) for key in range(12)]
    videos += [video(20 + key, tags=["cat"], vectors=[[0, 1]]) for key in range(3)]
    videos = [replace(one, group=3 * one.key + (one.key == 20)) for one in videos]
    assert figures(evaluated(videos), "tags-hidden")["fused"]["p_at_1"] == pytest.approx(1 / 3, abs=1e-3)


def test_pictures_only_hides_the_category():
    videos = [retagged(one, [f"tag{n % 8}"]) for n, one in enumerate(topic_library(48, noise=30))]
    videos = [
        replace(one, metadata=replace(one.metadata, title="", category=one.metadata.tags[0] + "s")) for one in videos
    ]
    evaluation = evaluated(videos, folds=2)
    assert figures(evaluation, "tags-hidden")["fused"]["p_at_1"] > 0.6
    assert figures(evaluation, "pictures-only")["fused"]["p_at_1"] < 0.4


def test_day_one_learns_no_tags_and_pictures_only_reads_no_titles():
    """The tags' names are those of the wrong topic, so only learning from the videos or their titles can be right."""
    videos = [retagged(one, [f"tag{n % 8}"]) for n, one in enumerate(topic_library(48))]
    misnamed = [retagged(one, [f"tag{(n + 1) % 8}"]) for n, one in enumerate(videos)]
    blurred = [retagged(one, [f"tag{n % 8}"]) for n, one in enumerate(topic_library(48, noise=30))]
    priors = Priors(tag_vectors=tag_vectors, background=[one.rows for one in videos])
    plain, misnamed, blurred = (evaluated(own, priors=priors, folds=2) for own in (videos, misnamed, blurred))
    assert figures(plain, "day-one")["fused"]["p_at_1"] > 0.9
    assert figures(misnamed, "day-one")["fused"]["p_at_1"] < 0.1
    assert figures(misnamed, "pictures-only")["ridge"]["p_at_1"] > 0.5
    assert figures(blurred, "pictures-only")["fused"]["p_at_1"] < 0.4
    assert figures(blurred, "tags-hidden")["fused"]["p_at_1"] > 0.6
    assert all(f"<h2>{title}</h2>" in render_report(plain) for title in ("Day one", "Pictures only", "Reliability"))
