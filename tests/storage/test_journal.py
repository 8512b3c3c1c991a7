"""Random histories on one machine, restored from a copy of the folder and the newest journal."""

import io
import random
import shutil

import pytest

from tests.libraries import write_manifest
from vidann import Library
from vidann.core.errors import LibraryError
from vidann.storage import identities, videos

IDS = list("abcdef")


def act(library, chance, manifest, steps):
    for _ in range(steps):
        video_id, action = chance.choice(IDS), chance.choice(["remove", "retry", True, True, False, False])
        if action in {"remove", "retry"}:
            getattr(library, action)(video_id)
        else:
            library.ingest(write_manifest(manifest, [{"id": video_id, "title": "Waves", "private": action}]))


def privacy(library):
    with library.services.catalog.read() as db:
        return {row.id: row.private for row in videos.describe(db, identities.find(db, "id", IDS)).values()}


@pytest.mark.parametrize("seed", range(12))
def test_a_restore_shows_no_video_that_the_lost_library_kept_out_or_hid(seed, tmp_path):
    chance, lost, backup = random.Random(seed), tmp_path / "lost", tmp_path / "backup"
    listing = write_manifest(tmp_path / "all.jsonl", [{"id": video_id, "title": "Sea"} for video_id in IDS])
    with Library(lost) as library:
        library.ingest(write_manifest(tmp_path / "first.jsonl", [{"id": "a", "title": "Waves"}]))
        act(library, chance, tmp_path / "edit.jsonl", 6)
    shutil.copytree(lost, backup)
    with Library(lost) as library:
        act(library, chance, tmp_path / "edit.jsonl", 14)
        library.ingest(listing)
        expected = privacy(library)
    shutil.copytree(lost / "objects/journal", backup / "objects/journal", dirs_exist_ok=True)
    with Library(backup) as library:
        library.restore()
        library.ingest(listing)
        found = privacy(library)
    assert found.keys() == expected.keys()
    assert all(found[video_id] for video_id, private in expected.items() if private)


def test_a_restore_keeps_the_uploads_that_came_after_the_backup(tmp_path):
    home, backup = tmp_path / "library", tmp_path / "backup"
    with Library(home) as library:
        for name in ("kept", "replaced", "removed"):
            library.upload(name, io.BytesIO(name.encode()))
    shutil.copytree(home, backup, ignore=shutil.ignore_patterns("objects"))
    with Library(home) as library:
        library.upload("replaced", io.BytesIO(b"new bytes"))
        library.collect()
        for name in ("late", "late and removed"):
            library.upload(name, io.BytesIO(name.encode()))
        library.remove("removed", "late and removed")
    shutil.move(home / "objects", backup)
    with Library(backup) as library:
        restored = library.restore()
        library.collect()
    assert (restored.lost_uploads, restored.unclaimed_uploads) == (1, 2)
    left = {(path.parent.name, path.read_bytes()) for path in backup.glob("objects/[ou]*/*")}
    assert left == {("originals", b"kept"), ("unclaimed", b"new bytes"), ("unclaimed", b"late")}


@pytest.mark.parametrize("since", ["upload", "removal"])
def test_a_catalog_from_an_earlier_time_is_refused_until_it_is_restored(tmp_path, since):
    home, earlier = tmp_path / "library", tmp_path / "earlier"
    with Library(home) as library:
        library.upload("first", io.BytesIO(b"first"))
    shutil.copytree(home, earlier, ignore=shutil.ignore_patterns("objects"))
    with Library(home) as library:
        library.remove("first") if since == "removal" else library.upload("late", io.BytesIO(b"late"))
    shutil.move(home / "objects", earlier)
    with pytest.raises(LibraryError, match="run `vidann restore`"), Library(earlier) as library:
        library.show("first") if since == "removal" else library.collect()
    with Library(earlier) as library:
        library.restore()
        library.collect()
    left = {path.read_bytes() for path in earlier.glob("objects/[ou]*/*")}
    assert left == (set() if since == "removal" else {b"first", b"late"})
