"""Concepts that fail, change or race with a rebuild."""

import shutil

import pytest
from sqlalchemy import select

from tests.libraries import edit_sidecar
from tests.pipeline.test_concepts import SUBJECTS, THREE, all_judged, embedded, stored_hits, upload_of, write_csv
from vidann.concepts.definitions import Concept
from vidann.concepts.learned.detectors import LinearDetectors
from vidann.concepts.runs import Run
from vidann.core.errors import LibraryError, Unavailable
from vidann.features.keyframes import codebook
from vidann.pipeline.concepts import choosing
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.storage import concepts
from vidann.storage.concepts import Defined
from vidann.storage.schema import features, videos


def fail(*_):
    raise FloatingPointError("no optimum")


def with_hits(library):
    library.concepts().train(THREE)
    library.annotate()
    return sorted(stored_hits(library))


@embedded
def test_training_that_fails_holds_up_no_tags_and_the_earlier_detectors_serve_on(learnt, monkeypatch):
    before = with_hits(learnt)
    with monkeypatch.context() as patch:
        patch.setattr(Run, "train", fail)
        cat, _, pets, _ = learnt.concepts().train([Concept("pets", "pets")])
        assert (cat.problem, pets.problem) == (None, "training failed: no optimum")
        assert learnt.rebuild().published
    assert "earlier detector" in learnt.concepts().states()[0].warning
    assert learnt.annotate() == 12
    assert sorted(stored_hits(learnt)) == before != []
    assert not any(state.warning or state.problem for state in learnt.concepts().train())


@embedded
def test_detectors_that_fail_hold_up_no_annotation(learnt, clips, monkeypatch):
    before = with_hits(learnt)
    monkeypatch.setattr(LinearDetectors, "score", fail)
    learnt.reject("cat-1.mp4", "pets")
    name = upload_of(clips, "cat", shots=1)
    learnt.run(clips.new / name)
    assert learnt.show(name).tags
    assert sorted(stored_hits(learnt)) == before


@embedded
def test_a_video_with_damaged_features_is_passed_over(learnt):
    with learnt.services.catalog.read() as db:
        place = db.execute(select(features).join(videos).where(videos.c.id == "cat-1.mp4")).one()
    with learnt.services.objects.path(place.pack).open("r+b") as pack:
        pack.seek(place.rows_start)
        pack.write(b"damage")
    assert {video for video, concept, *_ in with_hits(learnt) if concept == "cat"} == {
        f"cat-{n}.mp4" for n in (2, 3, 4)
    }
    assert [(state.videos, state.problem) for state in learnt.concepts().states()] == [(3, None), (4, None), (4, None)]
    assert len(learnt.concepts().rank("cat", top=99)) == 11


@embedded
def test_a_rebuild_waits_for_no_keyframes(learnt, folder, monkeypatch):
    monkeypatch.setattr(codebook, "WORDS", 40)
    away = folder.rename(folder.with_name("away"))
    with pytest.raises(Unavailable):
        learnt.concepts().train(THREE, run="youtube-m")
    assert learnt.rebuild().published
    assert "cannot be read" in learnt.concepts().states()[0].problem
    away.rename(folder)
    assert learnt.rebuild().published
    assert "12 videos wait" in learnt.concepts().states()[0].problem
    assert learnt.extract().keyframes == 12
    assert "3 of 3 concepts" in learnt.rebuild().message


@embedded
def test_before_extraction_a_preview_says_so_and_no_visual_words_are_made_up(library, folder):
    library.ingest(folder)
    (cat,) = library.concepts().preview(THREE[:1])
    assert (cat.videos, cat.unextracted) == (0, 12)
    with pytest.raises(LibraryError, match="no detectors yet"):
        library.concepts().train(THREE, run="youtube-m")
    assert "learn_words" not in library.services.runner.ran


@embedded
def test_training_during_a_rebuild_does_not_keep_it_from_being_published(learnt):
    learnt.services.runner.before["fit"] = lambda: learnt.concepts().train(THREE)
    rebuilt = learnt.rebuild()
    assert rebuilt.published
    assert sorted(rebuilt.concepts) == SUBJECTS


@embedded
def test_a_concept_that_changes_its_run_during_a_rebuild_gets_one_detector(learnt, tmp_path):

    def move():
        with learnt.services.catalog.write() as db:
            concepts.define(db, [Defined(THREE[0], "learned-shots")])

    runner = learnt.services.runner
    learnt.concepts().train(labels=all_judged(tmp_path / "labels.csv"))
    learnt.concepts().train(THREE[:2], run="learned")
    runner.before["detectors"] = lambda: runner.before.update(detectors=move)
    assert learnt.rebuild().published
    assert learnt.annotate() == 12
    assert len(learnt.concepts().rank("cat", top=99)) == 12


def test_a_concept_that_is_renamed_or_redefined_loses_its_old_hits_at_once(learnt):
    with_hits(learnt)
    learnt.concepts().train([Concept("Cat", "cat"), Concept("coffee", "tea"), THREE[2]])
    assert {concept for _, concept, *_ in stored_hits(learnt)} == {"rocket"}
    learnt.rollback()
    with pytest.raises(LibraryError, match="rollback holds"):
        learnt.concepts().train([Concept("rocket", "balloon")])
    assert learnt.concepts().states()[2].query == "rocket"


@embedded
def test_labels_go_with_a_replaced_file_and_change_the_run_of_judged_concepts_only(learnt, folder, clips, tmp_path):
    states = learnt.concepts().train([*THREE, Concept("pets", "pets")], labels=all_judged(tmp_path / "labels.csv"))
    assert [state.name for state in states if state.run == "learned"] == ["pets"]
    shutil.copy(clips.new / upload_of(clips, "coffee", shots=1), folder / "cat-1.mp4")
    learnt.run(folder)
    assert learnt.concepts().train()[0].videos == 3


@embedded
def test_judgements_of_private_videos_alone_measure_nothing(learnt, folder, tmp_path):
    edit_sidecar(folder / "cat-1.mp4", private=True)
    learnt.ingest(folder)
    judged = write_csv(tmp_path / "test.csv", "video,start,end,concept,judgement", [("cat-1.mp4", 0, 9, "cat", "yes")])
    (result,) = learnt.concepts().evaluate([Concept("cat", "cat | coffee")], judgements=judged, folds=100)
    assert result.score is None
    assert "not private" in result.problem


@embedded
def test_the_librarys_share_of_a_concept_is_counted_before_sampling(learnt, monkeypatch):

    monkeypatch.setattr(choosing, "MOST_OTHERS", 3)
    wanted = [Defined(Concept("cat", "cat", max_videos=3), "learned")]
    choice = choosing.choose(learnt.services, settle_encoder(learnt.services), wanted, weak=True)
    assert len(choice.videos) <= 6
    assert choice.shares == pytest.approx([4 / 12])
