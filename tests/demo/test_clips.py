import json
from importlib.resources import files
from itertools import pairwise

import av
import numpy as np
import pytest

from vidann.demo.clips import SHOT_FRAMES, TAGGED, make_clips


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return make_clips(tmp_path_factory.mktemp("demo"))


def frames(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24").astype(float) for frame in container.decode(video=0)]


def test_every_tagged_clip_has_a_title_and_a_few_tags_that_name_its_subject(clips):
    videos = sorted(clips.tagged.glob("*.mp4"))
    assert len(videos) == 32
    for video in videos:
        sidecar = json.loads(video.with_suffix(".json").read_text(encoding="utf-8"))
        assert sidecar["title"]
        assert 3 <= len(sidecar["tags"]) <= 5
        assert video.stem.split("-")[0] in [tag.lower() for tag in sidecar["tags"]]


def test_new_clips_come_with_nothing_that_gives_their_subject_away(clips):
    assert sorted(path.name for path in clips.new.iterdir()) == sorted(clips.subjects)
    for name, subjects in clips.subjects.items():
        assert set(subjects) <= set(TAGGED)
        assert not any(subject in name for subject in subjects)


def test_a_clip_of_two_subjects_moves_and_cuts_once_between_them(clips):
    name = next(name for name, subjects in clips.subjects.items() if len(subjects) == 2)
    changes = [np.abs(after - before).mean() for before, after in pairwise(frames(clips.new / name))]
    assert len(changes) == 2 * SHOT_FRAMES - 1
    assert np.argmax(changes) == SHOT_FRAMES - 1
    assert min(changes) > 0


def test_clips_differ_from_each_other_and_are_the_same_on_every_run(clips, tmp_path):
    def contents(made):
        return [path.read_bytes() for folder in (made.tagged, made.new) for path in sorted(folder.glob("*.mp4"))]

    first = contents(clips)
    assert len(set(first)) == len(first)
    assert contents(make_clips(tmp_path)) == first


def test_every_photograph_is_small_and_credited():
    photos = files("vidann.demo") / "photos"
    credits = (photos / "CREDITS.md").read_text(encoding="utf-8")
    for subject in TAGGED:
        assert f"`{subject}.jpg`" in credits
        assert len((photos / f"{subject}.jpg").read_bytes()) < 60_000
