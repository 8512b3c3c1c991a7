"""Damaged and too new files: the error is clear, and the step that it names works."""

import os
import shutil
import subprocess
import sys
from unittest.mock import patch

import pytest
from sqlalchemy import insert, select, update

from tests.faults.harm import delete, failed_checks, overwrite, truncate
from tests.libraries import run_inline, stored_state
from tests.web.serving import calling, refused
from vidann import Library
from vidann.core.errors import LibraryError
from vidann.processes.decoder import Decoder
from vidann.storage import schema, snapshots


def place_of(library, video_id):
    with library.services.catalog.read() as db:
        return db.execute(select(schema.features).join(schema.videos).where(schema.videos.c.id == video_id)).one()


def spoil(library, video_id, section="rows"):
    place = place_of(library, video_id)
    with library.services.objects.path(place.pack).open("r+b") as pack:
        pack.seek(getattr(place, f"{section}_start") + 20)
        pack.write(b"damage")


def similar(library, clips):
    return [moment.id for moment in library.search(clip=clips.new / "upload-1.mp4", top=20).moments]


def test_one_damaged_video_fails_no_search_rebuild_or_removal_and_is_extracted_again(library, tagged, clips):
    before, found = stored_state(library), similar(library, clips)
    spoil(library, "cat-1.mp4")
    assert similar(library, clips) == [video_id for video_id in found if video_id != "cat-1.mp4"]
    assert library.rebuild().published
    assert library.annotate() == 11
    assert (library.pending().annotate, library.status().failed) == (False, 0)
    assert library.extract().videos == 1
    library.rebuild()
    library.annotate()
    assert (stored_state(library), similar(library, clips)) == (before, found)
    spoil(library, "cat-2.mp4")
    library.remove("cat-3.mp4")
    library.collect()
    assert library.extract().videos == 1
    assert not failed_checks(library)


@pytest.mark.parametrize("harm", [truncate, delete])
def test_a_rebuild_that_lost_many_videos_is_not_published_and_the_next_run_mends_all(library, home, tagged, harm):
    before = stored_state(library)
    for pack in (home / "objects" / "packs").iterdir():
        harm(pack)
    rebuilt = library.rebuild()
    assert rebuilt.refused
    assert "12 videos are damaged. Run `vidann extract`" in rebuilt.message
    run = library.run(tagged)
    assert (run.extracted.videos, run.rebuilt.published, stored_state(library)) == (12, True, before)
    library.collect()
    assert not failed_checks(library)


def test_a_store_that_is_not_mounted_costs_no_features(library, home):
    away = (home / "objects").rename(home / "away")
    with pytest.raises(LibraryError, match="that the disk is mounted"):
        library.rebuild()
    assert {check.name for check in library.doctor(repair=True) if not check.ok} == {"features", "snapshot"}
    (home / "objects").rename(home / "stray")
    away.rename(home / "objects")
    assert (library.status().waiting, library.rebuild().published) == (0, True)


def test_a_store_that_is_lost_for_good_is_made_again(library, home, tagged):
    before = stored_state(library)
    (home / "objects").rename(home / "away")
    with pytest.raises(LibraryError, match="`vidann restore --repair`"):
        library.rebuild()
    library.restore(repair=True)
    library.run(tagged)
    assert stored_state(library) == before


@pytest.mark.parametrize(("part", "harm"), [("shard-0", overwrite), ("root", truncate), ("tagger", delete)])
def test_a_damaged_snapshot_stops_annotation_until_a_rebuild_and_is_never_gone_back_to(library, home, part, harm):
    harm(next(home.glob(f"objects/snapshots/*/{part}.*")))
    library.edit("cat-1.mp4", title="Edited")
    with pytest.raises(LibraryError, match=rf"{part}.* damaged\. Run `vidann rebuild`"):
        library.annotate()
    assert (library.status().failed, library.status().waiting) == (0, 1)
    live = library.rebuild().snapshot
    assert library.annotate() == 12
    with pytest.raises(LibraryError, match="damaged"):
        library.rollback()
    assert library.status().snapshot == live


def test_the_api_explains_a_damaged_snapshot(library, home):
    overwrite(next(home.glob("objects/snapshots/*/tagger.*")))
    with calling(library) as client:
        assert "damaged. Run `vidann rebuild`" in refused(client.post("/suggest", json={"title": "A cat"}))
        library.rebuild()
        assert client.post("/suggest", json={"title": "A cat"}).is_success


def test_a_damaged_fingerprint_index_is_made_again(library, home, clips):
    for path in home.glob("objects/prints/*/*"):
        path.write_bytes(path.read_bytes().replace(b"signatures", b"signaturez"))
    library.run(clips.new)
    assert all(b"signaturez" not in path.read_bytes() for path in home.glob("objects/prints/*/*"))


@pytest.mark.parametrize("harm", [overwrite, truncate])
def test_a_damaged_catalog_can_be_replaced_and_removals_still_hold(library, home, tagged, harm):
    library.remove("cat-1.mp4")
    library.close()
    harm(home / "catalog.sqlite")
    with pytest.raises(LibraryError, match="or else an empty file, and run `vidann restore`"):
        library.status()
    (home / "catalog.sqlite").rename(home / "damaged.sqlite")
    (home / "catalog.sqlite").touch()
    with Library(home, processes=1) as again:
        again.restore()
        run_inline(again).ingest(tagged)
        assert again.status().videos == 11


def test_doctor_finds_a_damaged_page_that_no_command_has_read(library, home):
    with library.services.catalog.read() as db:
        page = db.exec_driver_sql("SELECT rootpage FROM sqlite_master WHERE name = 'decisions'").scalar_one()
        size = db.exec_driver_sql("PRAGMA page_size").scalar_one()
    library.close()
    with (home / "catalog.sqlite").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xa5" * size)
    assert "catalog file" in failed_checks(library)


def test_a_later_versions_snapshot_or_pack_is_refused_and_left_alone(library):
    place, later = place_of(library, "cat-1.mp4"), "packs/later.v2.pack"
    with library.services.catalog.write() as db:
        db.execute(update(schema.snapshots).values(format=2))
        db.execute(insert(schema.packs).values(key=later, size=1))
        db.execute(update(schema.features).where(schema.features.c.video == place.video).values(pack=later))
    for attempt in (library.rebuild, lambda: library.suggest_now(title="A cat")):
        with pytest.raises(LibraryError, match=r"by a later version of vidann\. Upgrade"):
            attempt()
    assert {check.name for check in library.doctor(repair=True) if not check.ok} == {"features", "snapshot"}
    assert (place_of(library, "cat-1.mp4").pack, library.status().waiting) == (later, 0)


def test_damaged_compiled_code_is_compiled_again(tmp_path):
    script = tmp_path / "twice.py"
    script.write_text("from vidann.index.compiled import kernel\n@kernel\ndef twice(x): return 2 * x\nprint(twice(21))")

    def answer():
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run([sys.executable, script], env=variables, capture_output=True, text=True).stdout

    assert answer() == "42\n"
    [index] = tmp_path.rglob("*.nbi")
    whole = index.read_bytes()
    truncate(index)
    assert (answer(), len(index.read_bytes())) == ("42\n", len(whole))


def test_packs_that_come_back_are_used_without_decoding(library, home, tagged):
    before, packs = stored_state(library), home / "objects" / "packs"
    away = packs.rename(home / "away")
    assert library.rebuild().refused
    away.rename(packs)
    with patch.object(Decoder, "extract", side_effect=AssertionError("decoded")):
        run = library.run(tagged)
    assert (run.rebuilt.published, stored_state(library), library.status().waiting) == (True, before, 0)


def test_a_wrong_store_costs_no_features_before_the_first_snapshot(library, home):
    with library.services.catalog.write() as db:
        snapshots.forget_lost(db, list(snapshots.named(db)))
    (home / "objects").rename(home / "away")
    with pytest.raises(LibraryError, match="that the disk is mounted"):
        library.rebuild()
    assert library.pending().extract is False


def test_a_copy_that_came_while_its_source_was_damaged_is_found_once_that_is_mended(library, tagged, tmp_path):
    spoil(library, "cat-1.mp4", "fingerprints")
    library.ingest(shutil.copy(tagged / "cat-1.mp4", tmp_path / "copy.mp4"))
    library.extract()
    list(library.duplicates())
    library.extract()
    assert {"copy.mp4", "cat-1.mp4"} in [{pair.id, pair.other} for pair in library.duplicates()]


def test_untagged_videos_hold_back_a_rebuild_only_if_many_are_damaged_and_until_they_are_mended(
    library, clips, tmp_path
):
    library.ingest(*(shutil.copy(clips.new / "upload-1.mp4", tmp_path / f"{n}.mp4") for n in range(8)))
    library.extract()
    for n in range(2):
        spoil(library, f"{n}.mp4")
    list(library.doctor(repair=True))
    assert library.rebuild().published
    spoil(library, "2.mp4")
    list(library.doctor(repair=True))
    assert library.rebuild().refused
    assert not library.rebuild(only_if_due=True).snapshot
    library.extract()
    assert library.rebuild(only_if_due=True).published


def test_damage_to_an_earlier_encoders_features_leaves_no_work_that_nobody_will_do(library):
    earlier, place = library.status().snapshot, place_of(library, "cat-1.mp4")
    library.rebuild()
    library.annotate()
    with library.services.catalog.write() as db:
        db.execute(update(schema.snapshots).where(schema.snapshots.c.id == earlier).values(encoder="earlier"))
        db.execute(insert(schema.features).values({**place._mapping, "encoder": "earlier", "rows_start": 1}))
    list(library.doctor(repair=True))
    library.collect()
    assert library.status().waiting == 0
