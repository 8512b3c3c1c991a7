import os
import shutil
import unicodedata

import av
import pytest

from tests.libraries import edit_sidecar, write_manifest
from vidann import SourceOptions
from vidann.core.uploads import WHOLE_HASH_BYTES


def happened(ingested):
    return {outcome: count for outcome, count in ingested.outcomes().items() if count}


def test_a_second_run_opens_no_video_and_does_no_work(learnt, folder, monkeypatch):
    opened, real = [], learnt.services.files.open
    monkeypatch.setattr(learnt.services.files, "open", lambda location: opened.append(location) or real(location))
    run = learnt.run(folder)
    assert happened(run.ingested) == {"unchanged": 12}
    assert (run.extracted.videos, run.rebuilt.snapshot, run.annotated) == (0, None, 0)
    assert not [location for location in opened if location.endswith(".mp4")]


def test_changed_metadata_decodes_nothing_and_an_added_tag_is_no_longer_suggested(learnt, folder):
    before = learnt.show("cat-3.mp4")
    accepted = before.tags[0].tag
    edit_sidecar(folder / "cat-3.mp4", tags=[*before.uploader_tags, accepted.upper()])
    assert happened(learnt.ingest(folder)) == {"edited": 1, "unchanged": 11}
    assert accepted not in [tag.tag for tag in learnt.show("cat-3.mp4").tags]
    assert (learnt.extract().videos, learnt.annotate()) == (0, 1)


def test_new_content_is_decoded_again_and_a_touched_file_is_not(learnt, folder, clips):
    shutil.copy(clips.new / "upload-5.mp4", folder / "cat-1.mp4")
    os.utime(folder / "cat-2.mp4", (1, 1))
    run = learnt.run(folder)
    assert happened(run.ingested) == {"replaced": 1, "unchanged": 11}
    assert (run.extracted.videos, learnt.show("cat-1.mp4").shot_count) == (1, 2)


def test_a_large_file_rewritten_between_the_hashed_samples_counts_as_replaced(library, tmp_path):
    video = tmp_path / "large.mp4"
    data = bytearray(8 * WHOLE_HASH_BYTES)
    video.write_bytes(data)
    library.ingest(video)
    data[WHOLE_HASH_BYTES] = 1
    video.write_bytes(data)
    os.utime(video, (1, 1))
    assert happened(library.ingest(video)) == {"replaced": 1}


def test_a_moved_file_is_the_same_video(learnt, folder):
    before = learnt.show("cat-1.mp4")
    (folder / "pets").mkdir()
    for suffix in (".mp4", ".json"):
        (folder / f"cat-1{suffix}").rename(folder / "pets" / f"{unicodedata.normalize('NFD', 'Zoë')}{suffix}")
    run = learnt.run(folder)
    assert (happened(run.ingested), run.ingested.vanished) == ({"moved": 1, "unchanged": 11}, 0)
    assert run.extracted.videos == 0
    assert learnt.show("pets/Zoë.mp4").tags == before.tags
    assert [(c.id, c.removed) for c in learnt.changes()[-2:]] == [("cat-1.mp4", True), ("pets/Zoë.mp4", False)]


def test_a_whole_folder_can_move(learnt, folder):
    run = learnt.run(folder.rename(folder.with_name("elsewhere")))
    assert (happened(run.ingested), run.extracted.videos) == ({"moved": 12}, 0)


def test_a_sidecar_that_arrives_later_names_the_video(library, clips, tmp_path):
    shutil.copy(clips.new / "upload-1.mp4", tmp_path / "a.mp4")
    library.run(tmp_path / "a.mp4")
    edit_sidecar(tmp_path / "a.mp4", id="x1", tags=["cat"])
    assert library.run(tmp_path / "a.mp4").extracted.videos == 0
    assert (library.status().videos, library.show("x1").uploader_tags) == (1, ("cat",))


def test_a_vanished_file_is_reported_and_kept(learnt, folder):
    (folder / "cat-1.mp4").unlink()
    assert learnt.ingest(folder).vanished_examples == ["cat-1.mp4"]
    assert learnt.show("cat-1.mp4").state == "annotated"
    assert learnt.ingest(folder, limit=3).vanished == 0


@pytest.mark.parametrize("first", ["cat-1.mp4", "rocket-1.mp4"])
def test_two_files_that_claim_one_id_are_never_merged(library, folder, first):
    edit_sidecar(folder / first, id="same")
    library.ingest(folder, options=SourceOptions(exclude=("coffee-1.mp4",)))
    edit_sidecar(folder / "coffee-1.mp4", id="same")
    (problem,) = library.ingest(folder).reading.problems
    assert first in problem
    assert "coffee-1" in problem
    assert library.show("same").path == str(folder / first)


def test_the_same_name_in_two_sources_is_reported(library, folder, clips, tmp_path):
    library.ingest(folder)
    shutil.copy(clips.new / "upload-2.mp4", tmp_path / "cat-1.mp4")
    assert "already belongs to another file" in library.ingest(tmp_path / "cat-1.mp4").reading.problems[0]


def test_a_manifest_can_give_an_id_another_file(library, folder, tmp_path):
    manifest = tmp_path / "list.jsonl"
    library.ingest(write_manifest(manifest, [{"id": "a", "path": "videos/cat-1.mp4"}]))
    ingested = library.ingest(write_manifest(manifest, [{"id": "a", "path": "videos/cat-2.mp4"}]))
    assert (happened(ingested), ingested.reading.problems) == ({"replaced": 1}, [])


def test_a_repeated_row_is_reported_with_its_line_and_the_first_stands(library, tmp_path):
    rows = [{"id": "a", "title": "first"}, {"id": "a", "title": "second"}, {"id": "b", "title": "third"}]
    manifest = write_manifest(tmp_path / "list.jsonl", rows)
    for _ in range(2):
        (problem,) = library.ingest(manifest).reading.problems
        assert "line 2" in problem
        assert (library.show("a").title, library.show("b").title) == ("first", "third")


def test_a_bare_folder_does_not_undo_what_a_manifest_said(library, clips, tmp_path):
    row = {"id": "a", "path": str(clips.new / "upload-1.mp4"), "tags": ["cat"], "private": True}
    library.ingest(write_manifest(tmp_path / "list.jsonl", [row]))
    assert happened(library.ingest(clips.new)) == {"new": 5, "unchanged": 1}
    assert (library.show("a").private, library.show("a").uploader_tags) == (True, ("cat",))


def test_container_tags_apply_when_no_sidecar_speaks(library, clips, tmp_path):
    with av.open(clips.new / "upload-1.mp4") as source, av.open(tmp_path / "a.mkv", "w") as copy:
        copy.metadata.update(title="Chelsea", keywords="cat, pets")
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.dts is not None:
                packet.stream = stream
                copy.mux(packet)
    library.run(tmp_path / "a.mkv")
    assert (library.show("a.mkv").title, library.show("a.mkv").uploader_tags) == ("Chelsea", ("cat", "pets"))


def test_a_dry_run_changes_nothing(library, folder):
    assert happened(library.ingest(folder, limit=5)) == {"new": 5}
    edit_sidecar(folder / "cat-1.mp4", title="Other")
    assert happened(library.ingest(folder, dry_run=True)) == {"new": 7, "edited": 1, "unchanged": 4}
    assert library.status().videos == 5
    assert library.show("cat-1.mp4").title != "Other"


def test_a_sidecar_that_is_silent_on_privacy_does_not_undo_a_manifest(library, folder, tmp_path):
    row = {"id": "a", "path": "videos/cat-1.mp4", "private": True, "group": "g"}
    manifest = write_manifest(tmp_path / "list.jsonl", [row])
    for sources in ((manifest, folder), (folder, manifest), (folder,)):
        assert library.ingest(*sources).reading.problems == []
        assert (library.show("a").private, library.show("a").title) == (True, "Chelsea wants her dinner")
    library.ingest(write_manifest(tmp_path / "later.jsonl", [{"id": "a", "private": False}]))
    assert (library.show("a").private, library.show("a").title) == (False, "Chelsea wants her dinner")


def test_a_row_whose_file_was_taken_down_still_makes_its_video_private(library, folder, tmp_path):
    row = {"id": "a", "path": "videos/cat-1.mp4"}
    library.ingest(write_manifest(tmp_path / "list.jsonl", [row]))
    away = (folder / "cat-1.mp4").rename(tmp_path / "away")
    assert library.ingest(write_manifest(tmp_path / "list.jsonl", [row | {"private": True}])).reading.problems
    assert library.show("a").private
    away.rename(folder / "cat-1.mp4")
    library.ingest(write_manifest(tmp_path / "list.jsonl", [row]))
    assert not library.show("a").private


def test_a_deleted_sidecar_takes_back_all_but_privacy(library, folder):
    edit_sidecar(folder / "cat-1.mp4", private=True)
    library.ingest(folder)
    (folder / "cat-1.json").unlink()
    assert library.run(folder).ingested.edited == 1
    video = library.show("cat-1.mp4")
    assert (video.title, video.uploader_tags, video.private) == ("", (), True)
    assert happened(library.ingest(folder)) == {"unchanged": 12}


def test_a_later_export_can_replace_a_deleted_file(library, folder, tmp_path):
    library.ingest(write_manifest(tmp_path / "monday.jsonl", [{"id": "a", "path": "videos/cat-1.mp4"}]))
    tuesday = write_manifest(tmp_path / "tuesday.jsonl", [{"id": "a", "path": "videos/cat-2.mp4"}])
    assert library.ingest(tuesday).reading.problem_count == 1
    (folder / "cat-1.mp4").unlink()
    assert happened(library.ingest(tuesday)) == {"replaced": 1}
