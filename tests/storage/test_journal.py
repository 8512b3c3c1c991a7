"""Random histories on one machine, restored from a copy of the folder and the newest journal."""

import random
import shutil

import pytest

from tests.libraries import write_manifest
from vidann import Library
from vidann.storage import videos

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
        return {row.id: row.private for row in videos.describe(db, videos.identities(db, "id", IDS)).values()}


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
