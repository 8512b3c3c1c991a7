import random

import pytest
from sqlalchemy import text

from tests.libraries import copy_clips, edit_sidecar, write_manifest
from vidann.core.errors import InputError

NEW = "upload-1.mp4"


def suggested(library, video_id=NEW):
    return [tag.tag.lower() for tag in library.show(video_id).tags]


def offered(library, path, **options):
    (video,) = library.suggest(path, threshold=0, top=100, **options)
    return [tag.tag.lower() for tag in video.tags]


@pytest.fixture
def learnt(library, folder, clips):
    library.run(folder, clips.new)
    assert "cat" in suggested(library)
    return library


def test_a_rejected_tag_never_returns_until_that_is_undone(learnt, clips):
    assert learnt.reject(NEW, "CAT").rejected == 1
    assert "cat" not in suggested(learnt)
    for step in (learnt.rebuild, learnt.rollback):
        step()
        learnt.annotate()
        assert "cat" not in suggested(learnt) + offered(learnt, clips.new / NEW)
        assert "cat" not in offered(learnt, clips.new / NEW, model="transfer")
    assert learnt.show(NEW).rejected == ("CAT",)
    assert (learnt.undo(NEW, "cat").undone, learnt.undo(NEW, "cat").undone) == (1, 0)
    learnt.annotate()
    assert "cat" in suggested(learnt)


def test_accepted_tags_teach_and_stay_apart_from_the_uploaders(learnt, folder, clips):
    for video_id in ("cat-1.mp4", "cat-2.mp4", "cat-3.mp4", "upload-6.mp4"):
        learnt.accept(video_id, "feline")
    assert learnt.rebuild(only_if_due=True).published
    assert "feline" in offered(learnt, clips.new / NEW)[:6]
    assert "feline" not in offered(learnt, folder / "cat-1.mp4")
    assert (learnt.show("upload-6.mp4").accepted, learnt.show("upload-6.mp4").uploader_tags) == (("feline",), ())
    assert [(tag.videos, tag.accepted) for tag in learnt.tags() if tag.tag == "feline"] == [(4, 4)]
    with learnt.services.catalog.read() as db:
        assert db.scalar(text("SELECT count(*) FROM tag_decisions WHERE accepted AND tag = 'feline'")) == 4


def test_a_rejection_outweighs_the_uploader(learnt):
    for number in range(1, 5):
        learnt.reject(f"cat-{number}.mp4", "tabby")
    learnt.rebuild()
    assert "tabby" not in [tag.tag for tag in learnt.tags()]


def test_decisions_from_a_spreadsheet_are_stored_around_its_bad_rows(learnt, tmp_path):
    rows = ["Review of March", "", "Video ID;Tag;Decision", f"{NEW};cat;Accepted", f"{NEW};pets;no", f"{NEW};cute;"]
    rows += ["nobody;cat;accept", f"{NEW};tabby;maybe"]
    (tmp_path / "review.csv").write_text("\ufeff" + "\r\n".join(rows), encoding="utf-8")
    reviewed = learnt.import_decisions(tmp_path / "review.csv")
    assert (learnt.show(NEW).accepted, learnt.show(NEW).rejected) == (("cat",), ("pets",))
    assert sorted(problem.split(": ")[0][-6:] for problem in reviewed.reading.problems) == ["line 7", "line 8"]
    with pytest.raises(InputError, match="no video 'nobody'"):
        learnt.accept("nobody", "cat")


def test_a_blocked_tag_goes_at_once_from_every_snapshot(learnt, clips):
    cursor = learnt.changes()[-1].cursor
    learnt.block_tags("Cat")
    assert "cat" not in suggested(learnt) + offered(learnt, clips.new / NEW)
    assert NEW in [change.id for change in learnt.changes(cursor)]
    assert learnt.rebuild(only_if_due=True).published
    assert "cat" not in offered(learnt, clips.new / NEW)
    learnt.block_tags("cat", blocked=False)
    learnt.run()
    assert "cat" in suggested(learnt)


def test_merged_tags_are_learnt_suggested_and_rejected_as_one(learnt, clips):
    learnt.reject("upload-6.mp4", "tabby")
    learnt.merge_tags("tabby", into="pets")
    learnt.merge_tags("pets", into="Felines")
    learnt.run()
    assert {"tabby", "pets", "felines"} & set(offered(learnt, clips.new / NEW)) == {"felines"}
    assert "felines" not in offered(learnt, clips.new / "upload-6.mp4")
    assert learnt.undo("upload-6.mp4", "felines").undone == 1
    with pytest.raises(InputError, match="cannot be merged"):
        learnt.merge_tags("felines", into="tabby")


def test_a_closed_vocabulary_offers_only_its_terms_with_their_ids(learnt, clips, tmp_path):
    (tmp_path / "terms.csv").write_text(
        'id,Preferred label,Other labels\nT1,"Cats, domestic",cat|tabby\nT2,Beverages,coffee; espresso\nT1,Again,\n'
    )
    terms, reading = learnt.import_vocabulary(tmp_path / "terms.csv")
    assert (terms, reading.problem_count, suggested(learnt)) == (2, 1, [])
    learnt.run()
    best = learnt.show(NEW).tags[0]
    assert (best.tag, best.id) == ("Cats, domestic", "T1")
    assert set(offered(learnt, clips.new / NEW)) <= {"cats, domestic", "beverages"}
    learnt.rollback()
    assert offered(learnt, clips.new / NEW) == []
    learnt.open_vocabulary()
    assert "pets" in offered(learnt, clips.new / NEW)


def test_the_gate_keeps_shuffled_tags_from_being_published(library, clips, tmp_path):
    folder = copy_clips(clips, tmp_path / "all", [""])
    good = library.run(folder).rebuilt.snapshot
    paths = sorted(folder.glob("*.mp4"))
    tags = [library.show(path.name).uploader_tags for path in paths]
    for path, own in zip(paths, random.Random(0).sample(tags, len(tags)), strict=True):
        edit_sidecar(path, tags=own)
    refused = library.run(folder).rebuilt
    assert (refused.refused, refused.published, library.status().snapshot) == (True, False, good)
    assert library.status().refusal in refused.message
    assert library.rebuild(only_if_due=True).snapshot is None
    assert library.publish().id == refused.snapshot
    assert library.status().refusal is None


@pytest.fixture
def titled(library, tmp_path):
    subjects = [("cat", "pets"), ("surf", "ocean"), ("bread", "baking"), ("guitar", "music"), ("chess", "games")] * 10
    rows = [{"id": f"v{n}", "title": f"My {tags[0]}", "tags": tags} for n, tags in enumerate(subjects)]
    library.run(write_manifest(tmp_path / "list.jsonl", [*rows, {"id": "q", "title": "My cat plays"}]))
    return library


def test_the_gate_lets_through_the_sites_own_rules_and_videos_that_give_no_clue(titled, tmp_path):
    rows = [{"id": f"n{n}", "title": f"IMG_58{n}", "tags": [("cat", "surf", "chess")[n % 3]]} for n in range(12)]
    assert titled.run(write_manifest(tmp_path / "more.jsonl", rows)).rebuilt.published
    titled.block_tags("cat", "surf", "bread", "guitar", "pets", "ocean", "baking")
    assert titled.rebuild().published


def test_a_rejection_follows_a_term_that_is_relabelled(titled, tmp_path):
    for label in ("Felines", "Domestic cats", "House cats"):
        titled.import_vocabulary(
            write_manifest(tmp_path / "terms.jsonl", [{"id": "T1", "label": label, "aliases": ["cat"]}])
        )
        assert titled.run().rebuilt.published
        assert suggested(titled, "q") == ["felines"] * (label == "Felines")
        if label == "Felines":
            titled.reject("q", label)


def test_the_vocabulary_forgets_removed_videos_at_once_and_a_merge_keeps_a_tag_added(titled):
    titled.remove(*(f"v{n}" for n in range(0, 50, 5)))
    titled.add_tags("coffee")
    titled.merge_tags("coffee", into="espresso")
    listed = {tag.tag: tag for tag in titled.tags()}
    assert ("cat" in listed, listed["surf"].videos, listed["espresso"].added) == (False, 10, True)
