import shutil

import pytest

from tests.libraries import cited, edit_sidecar, stored_state
from vidann.core.errors import InputError
from vidann.pipeline.annotate import task


def test_new_clips_get_their_subjects_tags_with_evidence_and_nothing_is_stored(learnt, clips):
    before = learnt.status()
    found = {video.id: video for video in learnt.suggest(*(clips.new / f"upload-{n}.mp4" for n in (1, 2, 3)), top=5)}
    for video_id, video in found.items():
        (subject,) = clips.subjects[video_id]
        (tag,) = [tag for tag in video.tags if tag.tag.lower() == subject]
        assert tag.evidence.seconds
        assert tag.evidence.videos[0].id.startswith(subject)
    assert len(found) == 3
    assert learnt.status() == before


def test_a_video_never_votes_for_itself_even_as_a_renamed_copy(learnt, folder, tmp_path):
    shutil.copy(folder / "cat-1.mp4", tmp_path / "copy.mp4")
    (copy,) = learnt.suggest(tmp_path / "copy.mp4", threshold=0)
    for video in (learnt.show("cat-1.mp4"), copy):
        assert cited(video)
        assert "cat-1.mp4" not in cited(video)


def test_suggest_agrees_with_what_is_stored(learnt, folder):
    assert [video.tags for video in learnt.suggest(folder)] == [v.tags for v in learnt.results(learnt.ingest(folder))]


def test_suggest_does_the_rest_before_it_raises(learnt, clips, tmp_path):
    (tmp_path / "broken.mp4").write_text("no")
    found = []
    with pytest.raises(InputError, match=r"broken\.mp4"):
        found.extend(learnt.suggest(tmp_path / "broken.mp4", clips.new))
    assert len(found) == 6


@pytest.mark.parametrize("how", ["private", "removed"])
def test_a_hidden_video_leaves_all_evidence_at_once_and_after_a_rollback(learnt, folder, clips, how):
    def shown():
        videos = [learnt.show("upload-1.mp4"), *learnt.suggest(clips.new / "upload-1.mp4", threshold=0)]
        return set().union(*map(cited, videos))

    learnt.run(clips.new)
    hidden = learnt.show("upload-1.mp4").tags[0].evidence.videos[0].id
    if how == "private":
        edit_sidecar(folder / hidden, private=True)
        learnt.ingest(folder)
    else:
        learnt.remove(hidden)
    assert hidden not in shown()
    learnt.rebuild()
    assert learnt.snapshots()[0].videos == 11
    learnt.annotate()
    learnt.rollback()
    learnt.annotate()
    assert shown()
    assert hidden not in shown()
    if how == "private":
        assert learnt.show(hidden).tags


def test_new_videos_come_before_the_stalest_within_the_budget(learnt, clips):
    new = learnt.rebuild().snapshot
    learnt.ingest(clips.new / "upload-1.mp4")
    learnt.extract()
    assert learnt.annotate(refresh=5) == 6
    assert learnt.show("upload-1.mp4").snapshot == new
    assert (learnt.annotate(), learnt.annotate()) == (7, 0)


def test_an_edit_or_a_new_snapshot_in_mid_step_is_not_overwritten(learnt, open_library, folder, monkeypatch):
    real, published = task.ask, []

    def edit():
        edit_sidecar(folder / "cat-3.mp4", tags=["cat", "pets", "cute", "tabby"])
        learnt.ingest(folder)

    interferences = [edit, lambda: published.append(open_library().rebuild().snapshot)]

    def ask(*arguments):
        found = real(*arguments)
        if interferences:
            interferences.pop()()
        return found

    learnt.rebuild()
    monkeypatch.setattr(task, "ask", ask)
    learnt.annotate()
    assert {video.snapshot for video in learnt.results(learnt.ingest(folder))} == set(published)
    assert not {"pets", "cute"} & {tag.tag.lower() for tag in learnt.show("cat-3.mp4").tags}


def test_a_tag_that_only_removed_videos_taught_is_withdrawn_at_once(library, folder, clips):
    for name in ("cat-1.mp4", "cat-2.mp4"):
        edit_sidecar(folder / name, tags=["cat", "onlymine"])
    library.run(folder, clips.new / "upload-1.mp4")
    assert "onlymine" in dict(stored_state(library)["upload-1.mp4"])
    cursor = library.changes()[-1].cursor
    library.remove("cat-1.mp4", "cat-2.mp4")
    assert "onlymine" not in dict(stored_state(library)["upload-1.mp4"])
    assert library.annotate() >= 1
    assert "upload-1.mp4" in [change.id for change in library.changes(cursor)]
    assert library.annotate() == 0


def test_a_bare_copy_shares_the_pictures_but_not_the_words(learnt, folder, tmp_path):
    (copy,) = learnt.suggest(shutil.copy(folder / "cat-1.mp4", tmp_path / "copy.mp4"))
    assert "cat" in [tag.tag.lower() for tag in copy.tags]
    assert not any(tag.evidence.words for tag in copy.tags)
