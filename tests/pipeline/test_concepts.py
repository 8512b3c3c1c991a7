import re
import shutil

import numpy as np
import pytest
from sqlalchemy import select, text

from tests.libraries import edit_sidecar
from vidann.concepts.definitions import Concept
from vidann.concepts.runs import RUNS
from vidann.core.errors import InputError, LibraryError, UsageError
from vidann.storage.schema import annotations, features, videos

SUBJECTS = ["cat", "coffee", "rocket"]
THREE = [Concept(subject, subject) for subject in SUBJECTS]
embedded = pytest.mark.parametrize("open_library", ["sqlite"], indirect=True)


def write_csv(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return path


def all_judged(path, numbers=(1, 2, 3, 4)):
    rows = [
        (f"{shown}-{number}.mp4", 0, 60, subject, "yes" if shown == subject else "no")
        for shown in SUBJECTS
        for number in numbers
        for subject in SUBJECTS
    ]
    return write_csv(path, "video,start,end,concept,judgement", rows)


def upload_of(clips, subject, shots):
    return next(name for name, shown in clips.subjects.items() if subject in shown and (len(shown) > 1) == (shots > 1))


def stored_hits(library):
    with library.services.catalog.read() as db:
        return db.execute(text("SELECT video_id, concept, start_seconds, end_seconds FROM concept_hits")).all()


def test_a_new_untagged_upload_gets_hits_with_the_times_of_the_right_shot(learnt, clips):
    tags_before = [(tag.tag, tag.score) for tag in learnt.show("cat-1.mp4").tags]
    states = learnt.concepts().train([*THREE, Concept("Dog", "dog")])
    assert [(state.name, state.videos) for state in states] == [("cat", 4), ("coffee", 4), ("Dog", 0), ("rocket", 4)]
    assert "matches 0 of the 3 videos" in states[2].problem

    name = upload_of(clips, "cat", shots=2)
    learnt.run(clips.new / name)
    video = learnt.show(name)
    (hit,) = [hit for hit in video.concepts if hit.concept == "cat"]
    length = video.duration / video.shot_count
    assert hit.start == pytest.approx(clips.subjects[name].index("cat") * length, abs=0.2)
    assert hit.end - hit.start == pytest.approx(length, abs=0.2)
    assert (name, "cat", hit.start, hit.end) in stored_hits(learnt)
    (best,) = learnt.concepts().rank("CAT", top=1, unmatched=True)
    assert (best.id, best.start, best.end) == (name, hit.start, hit.end)
    assert [(tag.tag, tag.score) for tag in learnt.show("cat-1.mp4").tags] == tags_before


def test_a_rebuild_trains_again_a_rollback_goes_back_and_removal_takes_the_hits(learnt, folder):
    concepts = learnt.concepts()
    concepts.train([*THREE[:2], Concept("liftoff", "liftoff")])
    for number in (1, 2, 3, 4):
        learnt.accept(f"rocket-{number}.mp4", "liftoff")
    assert "3 of 3 concepts" in learnt.rebuild().message
    learnt.annotate()
    assert {concept for _, concept, *_ in stored_hits(learnt)} == {"cat", "coffee", "liftoff"}

    learnt.rollback()
    learnt.annotate()
    assert {concept for _, concept, *_ in stored_hits(learnt)} == {"cat", "coffee"}
    with pytest.raises(LibraryError, match="rollback holds"):
        concepts.train()

    cursor = learnt.changes()[-1].cursor
    assert concepts.remove("Cat", "dog") == ["dog"]
    assert "cat-1.mp4" in [change.id for change in learnt.changes(cursor)]
    learnt.reject("cat-1.mp4", "pets")
    learnt.annotate()
    assert {concept for _, concept, *_ in stored_hits(learnt)} == {"coffee"}


def test_private_and_removed_videos_are_not_previewed_ranked_or_learnt_from(learnt, folder):
    concepts = learnt.concepts()
    concepts.train(THREE)
    edit_sidecar(folder / "cat-1.mp4", private=True)
    learnt.ingest(folder)
    learnt.remove("cat-2.mp4")
    assert {shot.id for shot in concepts.rank("cat", top=2000)}.isdisjoint({"cat-1.mp4", "cat-2.mp4"})
    assert {video.id for video in concepts.preview()[0].examples} == {"cat-3.mp4", "cat-4.mp4"}
    assert concepts.train()[0].videos == 2
    learnt.annotate()  # The snapshot with the new detectors has the old tag models, which knew both.
    with learnt.services.catalog.read() as db:
        cites = db.scalars(select(annotations.c.cites)).all()
        seen = set(db.scalars(select(videos.c.key).where(~videos.c.private)))
    assert set() < set(np.frombuffer(b"".join(cites), "<i4").tolist()) <= seen


@embedded
def test_a_library_with_titles_that_teach_no_tag_still_gets_detectors(open_library, folder):
    library = open_library(min_count=50)
    assert not library.run(folder).rebuilt.snapshot
    assert library.concepts().train([Concept("dog", "dog")])[0].problem.startswith("its query matches 0")
    assert [state.problem is None for state in library.concepts().train(THREE)] == [True, True, False, True]
    library.annotate()
    assert [hit.concept for hit in library.show("cat-1.mp4").concepts] == ["cat"]


@embedded
def test_a_preview_counts_applies_caps_and_keeps_markup_as_text(library, folder):
    edit_sidecar(folder / "cat-1.mp4", title="<script>alert(1)</script>", category="Pets & Animals")
    library.ingest(folder)
    library.extract()
    asked = [Concept("a", "cat -funny"), Concept("b", "cat", "pets&animals"), Concept("c", "cat", max_videos=2)]
    previews = library.concepts().preview([*asked, Concept("d", "cat", max_seconds=0.1)])
    assert [(each.videos, each.shots, each.left_out) for each in previews] == [
        (3, 3, 0),
        (1, 1, 3),
        (2, 2, 2),
        (0, 0, 4),
    ]
    assert previews[0].tags[0] == ("cat", 3)
    sheet = library.concepts().preview_sheet(previews)
    assert (sheet.count("<img "), "<script" in sheet, "&lt;script" in sheet) == (6, False, True)


@embedded
def test_untagged_videos_are_no_counter_examples_while_there_are_others(learnt, clips, tmp_path):
    learnt.concepts().train(THREE)
    before = learnt.concepts().rank("cat", top=12)
    learnt.ingest(clips.new)
    learnt.extract()
    learnt.concepts().train()
    assert [shot for shot in learnt.concepts().rank("cat", top=99) if shot.id not in clips.subjects] == before


@embedded
def test_a_reference_list_is_ranked_by_its_own_shots(learnt, clips, tmp_path):
    name = upload_of(clips, "cat", shots=2)
    learnt.run(clips.new / name)
    video, concepts = learnt.show(name), learnt.concepts()
    concepts.train(THREE)
    length = video.duration / video.shot_count
    rows = [(f"shot_{n}", name, n * length + 0.1, (n + 1) * length - 0.1) for n in reversed(range(video.shot_count))]
    listed = write_csv(tmp_path / "shots.csv", "shot,video,start,end", [*rows, ("shot_x", "gone.mp4", 0, 1)])
    ranked = concepts.rank("cat", shots=listed)
    assert (len(ranked), ranked[0].shot) == (video.shot_count, f"shot_{clips.subjects[name].index('cat')}")
    assert re.search(r"line \d: the library has no video 'gone.mp4'", concepts.reading.problems[0])
    assert concepts.ranking_sheet(ranked).count("<img ") == video.shot_count


@embedded
def test_every_run_trains_by_name_and_only_the_papers_extract_keyframes(learnt, clips, tmp_path):
    def kinds():
        with learnt.services.catalog.read() as db:
            return {row.encoder.partition("-")[0] for row in db.execute(features.select())}

    concepts, labels = learnt.concepts(), all_judged(tmp_path / "labels.csv")
    assert {state.run for state in concepts.train(labels=labels)} == {"learned-shots"}
    assert kinds() == {"jec"}
    for run in RUNS:
        assert {(state.run, state.problem) for state in concepts.train(run=run.upper())} == {(run, None)}
        assert {shot.id.partition("-")[0] for shot in concepts.rank("coffee", top=4)} == {"coffee"}
    assert kinds() == {"jec", "keyframes"}
    name = upload_of(clips, "coffee", shots=1)
    learnt.run(clips.new / name)
    assert [hit.concept for hit in learnt.show(name).concepts] == ["coffee"]


@embedded
def test_evaluation_reports_test_shots_that_repeat_training_shots(learnt, clips, folder, tmp_path):
    fresh = [upload_of(clips, subject, shots=1) for subject in ["cat", "coffee"]]
    shutil.copy(folder / "cat-1.mp4", tmp_path / "again.mp4")
    with (tmp_path / "again.mp4").open("ab") as file:
        file.write(b"\0" * 8)
    learnt.run(tmp_path / "again.mp4", *(clips.new / name for name in fresh))
    rows = [("again.mp4", 0, 60, "cat", "yes"), (fresh[0], 0, 60, "cat", "yes"), (fresh[1], 0, 60, "cat", "no")]
    judgements = write_csv(tmp_path / "test.csv", "video,start,end,concept,judgement", rows)
    cat, coffee = learnt.concepts().evaluate(THREE[:2], judgements=judgements)
    assert (cat.unit, cat.score.all.relevant, cat.score.all.average_precision) == ("shot", 2, 1)
    assert cat.score.fresh.relevant <= 1 < cat.score.all.relevant
    assert "no video is judged" in coffee.problem
    assert not learnt.concepts().states()


@embedded
def test_cross_validation_never_scores_a_group_that_it_learnt_from(learnt, folder):
    wanted = [Concept("animals or drinks", "cat | coffee")]
    (result,) = learnt.concepts().evaluate(wanted, folds=1000)
    assert (result.unit, result.score.all.shots, result.score.all.relevant) == ("video", 12, 8)
    for path in [*folder.glob("cat*.mp4"), *folder.glob("coffee*.mp4")]:
        edit_sidecar(path, group="one channel")
    learnt.ingest(folder)
    (result,) = learnt.concepts().evaluate(wanted, folds=1000)
    assert "without the test videos, its query matches 0" in result.problem


@embedded
def test_wrong_requests_say_what_to_do(learnt, tmp_path):
    concepts = learnt.concepts()
    with pytest.raises(InputError, match="no concepts"):
        concepts.train()
    with pytest.raises(LibraryError, match="no detectors"):
        concepts.rank()
    with pytest.raises(UsageError, match="youtube-s"):
        concepts.train(THREE, run="svm")
    with pytest.raises(InputError, match="No concept is called 'dog'"):
        concepts.rank("dog")
    with pytest.raises(InputError, match="no usable row"):
        concepts.train(write_csv(tmp_path / "bad.csv", "name,query", [("cat", "cat & (")]))
    assert not concepts.states()


@embedded
def test_cross_validation_holds_a_video_out_with_its_copies(learnt, folder):
    for n in (1, 2, 3, 4):
        (folder / f"again-{n}.mp4").write_bytes((folder / f"cat-{n}.mp4").read_bytes() + b"\0" * 8)
        shutil.copy(folder / f"cat-{n}.json", folder / f"again-{n}.json")
    learnt.ingest(folder)
    learnt.extract()
    (cat,) = learnt.concepts().evaluate(THREE[:1], folds=100)
    assert cat.score.all.relevant == 8
    assert cat.score.repeated_share < 0.25  # Each of the 8, of 16, has a copy.
