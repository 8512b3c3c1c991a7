import numpy as np
import pytest

from tests.models.libraries import searcher_of, video
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus, Transcript
from vidann.models.trials import Training
from vidann.models.videos import ListedTeachers
from vidann.models.words import habits
from vidann.models.words.habits import WithHabits
from vidann.models.words.match import TextMatch

VIDEOS = [
    *(video(key, title="cat", tags=["cat", "vlog", "daily"]) for key in range(3)),
    video(3, tags=["vlog", "daily"], group="mine"),
    video(4, tags=["vlog"], group="mine"),
    video(5, tags=["vlog"], group="mine"),
    video(6, title="untagged", group="mine"),
]
NONE = np.empty(0, np.int32)
CORPUS = Corpus.count(Transcript.read(ListedTeachers(VIDEOS).lessons()), 2, NONE)
MODEL = TextMatch.fit(Training(ListedTeachers(VIDEOS), CORPUS, searcher_of(VIDEOS), NONE))


def batch(one, hidden=(), **options):
    return Batch([one], CORPUS, searcher_of(VIDEOS), np.int32(hidden), **options)


def scores(one, wrap=WithHabits, **options):
    row = wrap(MODEL).score(batch(one, **options))
    return {CORPUS.vocabulary.key(word): score for word, score in zip(row.indices, row.data, strict=True)}


def test_a_channel_is_offered_its_own_tags_at_their_rates():
    upload = video(group="mine")
    assert scores(upload) == pytest.approx({"vlog": 3 / 4, "daily": 1 / 4})
    ((evidence,),) = WithHabits(MODEL).explain(batch(upload), [CORPUS.vocabulary.numbers(["vlog"])])
    assert [match.video for match in evidence.matches] == [5]


def test_other_channels_and_held_out_videos_get_the_model_alone():
    alone = scores(video(title="cat"), wrap=lambda model: model)
    assert scores(video(title="cat", group="theirs")) == pytest.approx(alone)
    assert scores(video(title="cat", group="mine"), without_groups=True) == pytest.approx(alone)
    assert 0.5 * alone["cat"] <= scores(video(title="cat", group="mine"))["cat"] < alone["cat"]


def test_the_video_itself_hidden_videos_and_known_tags_are_out():
    assert scores(video(3, group="mine")) == pytest.approx({"vlog": 2 / 3})
    assert scores(video(group="mine"), hidden=[3, 4]) == pytest.approx({"vlog": 1 / 2})
    assert scores(video(group="mine", tags=["VLOG"])).keys() == {"daily"}


def test_only_the_latest_videos_count(monkeypatch):
    monkeypatch.setattr(habits, "MAX_VIDEOS", 2)
    assert scores(video(group="mine")) == pytest.approx({"vlog": 2 / 3})


def test_a_channels_subjects_stay_apart():
    subjects = [("cat", "pets"), ("coffee", "cups")] * 3
    videos = [video(key, tags=[*tags, "vlog"], group="mine") for key, tags in enumerate(subjects)]
    teachers, searcher = ListedTeachers(videos), searcher_of(videos)
    corpus = Corpus.count(Transcript.read(teachers.lessons()), 1, NONE)
    model = WithHabits(TextMatch.fit(Training(teachers, corpus, searcher, NONE)))
    row = model.score(Batch([video(tags=["cat"], group="mine")], corpus, searcher, NONE)).toarray()[0]
    pets, vlog, coffee = row[corpus.vocabulary.numbers(["pets", "vlog", "coffee"])]
    assert min(pets, vlog) > 0.7 > 0.05 > coffee
