from tests.libraries import edit_sidecar, stored_state, write_manifest
from vidann.pipeline.care import collect
from vidann.storage import identities
from vidann.storage.packs import read_pieces


def pieces_of(library, video_id):
    services, encoder = library.services, library.status().encoder
    with services.catalog.read() as db:
        keys = list(identities.find(db, "id", [video_id]))
    sections = ("rows", "fingerprints", "thumbnails")
    return [piece for s in sections for _, piece in read_pieces(services.catalog, services.objects, encoder, s, keys)]


def objects(library, prefix):
    return [stored.key for stored in library.services.objects.list(prefix)]


def test_a_removed_videos_bytes_go_and_it_stays_out_until_retried(library, folder):
    edit_sidecar(folder / "cat-1.mp4", title="Confidential")
    library.run(folder)
    secrets, others = [*pieces_of(library, "cat-1.mp4"), b"Confidential"], pieces_of(library, "cat-2.mp4")
    assert library.remove("cat-1.mp4", "nobody") == ["nobody"]
    library.collect()
    everything = b"".join(path.read_bytes() for path in library.settings.home.rglob("*") if path.is_file())
    assert [secret in everything for secret in secrets] == [False] * 4
    assert pieces_of(library, "cat-2.mp4") == others
    (folder / "cat-1.mp4").rename(folder / "renamed.mp4")
    assert (library.ingest(folder).removed, library.status().videos) == (1, 11)
    assert library.retry("cat-1.mp4").readmitted == ["cat-1.mp4"]
    assert library.ingest(folder).new == 1


def test_small_packs_are_merged_without_changing_anything(library, folder, monkeypatch):
    for limit in (4, 8, 12):
        library.run(folder, limit=limit)
    monkeypatch.setattr(collect, "MIN_SMALL_PACKS", 3)
    before = stored_state(library)
    assert library.collect().compacted_packs >= 3
    assert len(objects(library, "packs/")) == 1
    library.rebuild()
    library.annotate()
    assert stored_state(library) == before


def test_unnamed_objects_and_old_snapshots_go_only_after_the_grace_period(learnt, open_library):
    learnt.services.objects.put("packs/in-flight.v1.pack", b"no row names this yet")
    names = [learnt.status().snapshot, learnt.rebuild().snapshot, learnt.rebuild().snapshot]
    collected = open_library(keep_snapshots=1).collect()
    assert (collected.dropped_snapshots, collected.deleted_objects) == (1, 0)
    open_library(keep_snapshots=1, grace_seconds=0).collect()
    assert {key.split("/")[1] for key in objects(learnt, "snapshots/")} == set(names[1:])
    assert "packs/in-flight.v1.pack" not in objects(learnt, "packs/")
    assert all(check.ok for check in learnt.doctor())


def test_runs_leave_no_pile_of_snapshots(open_library, tmp_path):
    library, built = open_library(keep_snapshots=1), []
    for size in (4, 6, 8):
        rows = [{"id": str(number), "title": "Surfing at dawn", "tags": ["surfing"]} for number in range(size)]
        built.append(library.run(write_manifest(tmp_path / "rows.jsonl", rows)).rebuilt.snapshot)
    assert [snapshot.id for snapshot in library.snapshots()] == [built[2], built[1]]


def test_doctor_finds_a_damaged_pack_and_repairs_it(learnt):
    before, store = stored_state(learnt), learnt.services.objects
    key = objects(learnt, "packs/")[0]
    store.put(key, store.get(key)[:200] + b"damage" + store.get(key)[206:])
    assert [check.name for check in learnt.doctor() if not check.ok] == ["features"]
    assert all(check.ok for check in learnt.doctor(repair=True))
    assert learnt.extract().videos
    learnt.rebuild()
    learnt.annotate()
    assert stored_state(learnt) == before
