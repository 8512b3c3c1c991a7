import csv
import io
import json

import pytest
import webvtt
from google.cloud.videointelligence_v1 import AnnotateVideoResponse
from hypothesis import given
from hypothesis import strategies as st

from tests.libraries import edit_sidecar, write_manifest
from vidann.concepts.definitions import Concept
from vidann.core.errors import NotFound, UsageError
from vidann.export.folder import file_name, write_files
from vidann.export.videos import Filters
from vidann.sources.spreadsheets import as_text_cell, from_text_cell

embedded = pytest.mark.parametrize("open_library", ["sqlite"], indirect=True)
AWKWARD = st.text(st.sampled_from("./\\ '=-;\t\n%2Fa:é\0") | st.characters(codec="utf-8"), max_size=12)


def exported(library, form, **filters):
    return "".join(library.export(form, Filters(**filters)))


def ids(library, **filters):
    return {json.loads(line)["id"] for line in exported(library, "jsonl", **filters).splitlines()}


@pytest.fixture
def mixed(learnt, clips):
    """An upload of several shots, with suggestions, a decision and concept hits."""
    name = next(name for name, shown in clips.subjects.items() if "cat" in shown and len(shown) > 1)
    learnt.concepts().train([Concept("Felis", "cat")])
    learnt.run(clips.new / name)
    learnt.accept(name, "<b>R&D</b> --> x")
    return learnt.show(name)


def test_filters(learnt, folder):
    edit_sidecar(folder / "cat-1.mp4", category="Pets", private=True)
    learnt.run(folder)
    cursor = learnt.changes()[-1].cursor
    learnt.accept("rocket-1.mp4", "Blast-off")
    assert len(ids(learnt)) == 12
    assert ids(learnt) - ids(learnt, private=False) == ids(learnt, category="Pets") == {"cat-1.mp4"}
    assert ids(learnt, since=cursor) == ids(learnt, tag="blast off") == {"rocket-1.mp4"}
    assert ids(learnt, ids=["cat-2.mp4", "cat-3.mp4"]) == {"cat-2.mp4", "cat-3.mp4"}
    scores = sorted(tag["score"] for line in exported(learnt, "jsonl").splitlines() for tag in json.loads(line)["tags"])
    kept = exported(learnt, "jsonl", min_score=scores[-1]).splitlines()
    assert {tag["score"] for line in kept for tag in json.loads(line)["tags"]} == {scores[-1]} != {scores[0]}


@embedded
def test_wrong_requests_fail_before_anything_is_written(learnt, tmp_path):
    with pytest.raises(NotFound, match=r"nope\.mp4"):
        learnt.export("csv", Filters(["nope.mp4"]))
    for form, message in [("vtt", "one video"), ("sidecar", "folder"), ("xml", "jsonl")]:
        with pytest.raises(UsageError, match=message):
            learnt.export(form)
    with pytest.raises(UsageError, match="one file for all"):
        learnt.export_files(tmp_path / "out", "csv")
    assert not (tmp_path / "out").exists()


@embedded
def test_a_csv_holds_no_formula_and_comes_back_as_decisions(learnt, tmp_path):
    learnt.run(write_manifest(tmp_path / "m.jsonl", [{"id": "-a1", "title": '=HYPERLINK("x") cat;@SUM(1) tabby'}]))
    learnt.accept("-a1", "+1")
    text = exported(learnt, "csv", ids=["-a1"])
    for delimiter in ",;":
        assert not [
            cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row if cell[:1] in [*"=+-@"]
        ]
    header, *rows = csv.reader(io.StringIO(text.removeprefix("\ufeff")))
    assert {row[4] for row in rows} == {"suggested", "accepted"}
    with (tmp_path / "reviewed.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *([*row[:-1], "reject"] for row in rows)])
    assert learnt.import_decisions(tmp_path / "reviewed.csv").rejected == len(rows)
    assert "+1" in learnt.show("-a1").rejected


@given(AWKWARD)
def test_the_guard_against_formulas_comes_off_exactly(text):
    assert from_text_cell(as_text_cell(text)) == text


@embedded
def test_webvtt_is_read_by_a_parser_and_keeps_tags_as_text(learnt, mixed):
    cues = list(webvtt.from_string(exported(learnt, "vtt", ids=[mixed.id])))
    assert [cue.start for cue in cues] == sorted(cue.start for cue in cues)
    assert {cue.raw_text for cue in cues} == {
        "Felis",
        "&lt;b&gt;R&amp;D&lt;/b&gt; --&gt; x",
        *(t.tag for t in mixed.tags),
    }
    (felis,) = [cue for cue in cues if cue.raw_text == "Felis"]
    assert felis.end == f"00:00:{mixed.concepts[0].end:06.3f}"


@embedded
def test_googles_own_client_reads_its_shape(learnt, mixed, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"no video")
    rows = [{"id": "words", "title": "a cat"}, {"id": "broken", "path": "broken.mp4"}]
    learnt.ingest(write_manifest(tmp_path / "m.jsonl", rows))
    learnt.extract()
    results = AnnotateVideoResponse.from_json(exported(learnt, "google")).annotation_results
    by_id = {result.input_uri: result for result in results}
    assert (len(by_id), by_id["broken"].error.code, len(by_id["words"].shot_annotations)) == (15, 3, 0)
    found = by_id[mixed.id]
    assert len(found.shot_annotations) == mixed.shot_count
    labels = {label.entity.description: label.segments[0].confidence for label in found.segment_label_annotations}
    assert labels == pytest.approx({mixed.accepted[0]: 1} | {one.tag: one.score for one in mixed.tags})
    (felis,) = [label for label in found.shot_label_annotations if label.entity.description == "Felis"]
    (seen,) = felis.segments
    assert seen.segment in found.shot_annotations
    assert seen.segment.start_time_offset.total_seconds() == mixed.concepts[0].start


@embedded
def test_files_beside_the_videos_change_no_original_and_teach_nothing(learnt, folder):
    originals = {path: path.read_bytes() for path in folder.iterdir()}
    for form in ["sidecar", "vtt", "google", "sidecar"]:
        assert learnt.export_files(folder, form).files == 12
    assert len(list(folder.iterdir())) == len(originals) + 36
    assert {path: path.read_bytes() for path in originals} == originals
    assert json.loads((folder / "cat-1.mp4.vidann.json").read_text())["id"] == "cat-1.mp4"
    again = learnt.ingest(folder)
    assert (again.outcomes()["unchanged"], again.reading.problems) == (12, [])


@given(AWKWARD, AWKWARD)
def test_an_id_stays_inside_the_folder_and_apart_from_others(one, other):
    assert not {"", ".", ".."} & set(file_name(one).split("/"))
    assert not set(file_name(one)) & set("\\:\0\n")
    assert (file_name(one) == file_name(other)) == (one == other)


def test_a_file_that_cannot_be_written_holds_up_no_other(tmp_path):
    (tmp_path / "taken").write_text("a file, not a folder")
    written = write_files(tmp_path, ".json", [("taken/a", "1"), ("../" + "長" * 600, "2"), ("nul", "3")])
    assert (written.files, len(written.problems)) == (2, 1)
    assert sorted(path.read_text() for path in tmp_path.rglob("*.json")) == ["2", "3"]
