import shutil

import numpy as np
import pytest
from sqlalchemy import select

from tests.libraries import copy_clips, edit_sidecar
from tests.pipeline.test_extract import before_first_commit
from vidann.core.errors import Unavailable, UnreadableVideo
from vidann.features.keyframes import codebook
from vidann.pipeline.extract.keyframes import ensure_keyframes, keyframes_identity, read_keyframes, release_keyframes
from vidann.processes.decoder import Decoder
from vidann.storage import codebooks, counters, schema, work


@pytest.fixture(autouse=True)
def few_words(monkeypatch):
    monkeypatch.setattr(codebook, "WORDS", 40)
    monkeypatch.setattr(codebook, "SAMPLE_PATCHES", 1200)


@pytest.fixture
def folder(clips, tmp_path):
    return copy_clips(clips, tmp_path / "videos", ("cat", "rocket"))


def rows(library, *columns):
    with library.services.catalog.read() as db:
        return db.execute(select(*columns)).all()


def stored(library, identity):
    ids = dict(rows(library, schema.videos.c.key, schema.videos.c.id))
    return {ids[key]: found for key, found in read_keyframes(library.services, identity, ids).items()}


def upload(clips, folder, name="new.mp4", source="coffee-1.mp4"):
    shutil.copy(clips.tagged / source, folder / name)


def test_they_are_extracted_only_while_needed_and_change_nothing_for_tags(learnt, folder, clips):
    catalog = learnt.services.catalog

    def for_tags():
        with catalog.read() as db:
            totals = {name: n for name, n in counters.read(db).items() if "refresh" not in name}
        return learnt.status(), totals, sorted(rows(learnt, schema.videos.c.key, schema.videos.c.revised))

    before = for_tags()
    assert len(set(rows(learnt, schema.features.c.encoder))) == 1
    identity = ensure_keyframes(learnt.services)
    found = stored(learnt, identity)
    assert len(found) == 8
    assert all(len(each) and (each.words.sum(axis=1) > 3400).all() for each in found.values())
    assert learnt.annotate() == 8
    assert for_tags() == before
    assert ensure_keyframes(learnt.services) == identity
    assert learnt.services.runner.ran.count("learn_words") == 1

    with catalog.write() as db:
        release_keyframes(db)
        assert keyframes_identity(db) is None
    upload(clips, folder)
    assert learnt.run(folder).extracted.keyframes == 0
    learnt.collect()
    assert stored(learnt, identity).keys() == found.keys()
    assert ensure_keyframes(learnt.services) == identity
    assert "new.mp4" in stored(learnt, identity)


def test_an_upload_gets_its_tags_first_and_a_failure_of_keyframes_leaves_them(learnt, folder, clips, monkeypatch):
    identity = ensure_keyframes(learnt.services)
    upload(clips, folder)
    states = []

    def fail(*_):
        states.append(learnt.show("new.mp4").state)
        with learnt.services.catalog.read() as db:
            assert not work.backlog(db)
        raise UnreadableVideo("it hangs the decoder.")

    with monkeypatch.context() as patch:
        patch.setattr(Decoder, "keyframes", fail)
        (message,) = learnt.run(folder).extracted.set_aside
    assert message.count("new.mp4") == 1
    assert message.endswith("Only its keyframes are missing.")
    assert states == ["annotated"] == [learnt.show("new.mp4").state]
    assert (learnt.status().failed, len(learnt.status().problems)) == (0, 1)
    assert learnt.retry().queued == 1
    assert learnt.pending().keyframes
    extracted = learnt.extract()
    assert (extracted.videos, extracted.keyframes) == (0, 1)
    assert "new.mp4" in stored(learnt, identity)
    assert rows(learnt, schema.work.c.step, schema.work.c.priority) == [(work.ANNOTATE, work.Priority.LIVE_HITS)]


def test_a_file_replaced_during_extraction_gets_the_keyframes_of_its_new_content(learnt, folder, clips, monkeypatch):
    identity = ensure_keyframes(learnt.services)
    upload(clips, folder)
    learnt.ingest(folder)
    learnt.extract(keyframes=False)
    before_first_commit(monkeypatch, lambda: (upload(clips, folder, source="cat-1.mp4"), learnt.ingest(folder)))
    learnt.extract()
    found = stored(learnt, identity)
    assert np.array_equal(found["new.mp4"].words, found["cat-1.mp4"].words)


def test_they_are_compacted_removed_and_repaired_like_other_features(learnt):
    identity = ensure_keyframes(learnt.services)
    before = stored(learnt, identity)
    learnt.remove("cat-1.mp4")
    assert learnt.collect().compacted_packs >= 2
    objects = learnt.services.objects
    assert not any(before["cat-1.mp4"].words.tobytes() in objects.get(each.key) for each in objects.list("packs/"))
    assert np.array_equal(stored(learnt, identity)["cat-2.mp4"].motion, before["cat-2.mp4"].motion)
    objects.delete([each.key for each in objects.list("packs/")])
    learnt.restore(repair=True)
    assert learnt.extract().keyframes == 7
    assert np.array_equal(stored(learnt, identity)["cat-2.mp4"].words, before["cat-2.mp4"].words)


def test_private_videos_teach_no_words(open_library, folder, clips):
    identities = []
    for name in ("library", "with a private video"):
        library = open_library(name)
        library.ingest(folder)
        library.extract()
        identities.append(ensure_keyframes(library.services))
        upload(clips, folder)
        edit_sidecar(folder / "new.mp4", private=True)
    assert identities[0] == identities[1]
    assert "new.mp4" in stored(library, identities[0])


def test_words_are_learnt_again_once_outgrown_and_the_old_serve_until_replaced(open_library, folder, clips):
    library = open_library(keep_snapshots=1, grace_seconds=0)
    assert stored(library, ensure_keyframes(library.services)) == {}
    library.ingest(folder, limit=2)
    library.extract()
    first = ensure_keyframes(library.services)
    library.ingest(folder)
    library.extract()
    library.rebuild()
    ensure_keyframes(library.services)  # With no detectors, the rebuild released them.
    with library.services.catalog.read() as db:
        second = keyframes_identity(db)
        assert second != first
        assert set(codebooks.in_use(db)) == {first, second}
    library.collect()
    assert len(stored(library, first)) == len(stored(library, second)) == 8
    for _ in range(2):  # The first leaves the old snapshot to roll back to.
        library.rebuild()
        library.collect()
    assert (len(stored(library, first)), len(stored(library, second))) == (0, 8)


def test_no_words_are_learnt_while_the_share_is_away(learnt, folder):
    folder.rename(folder.with_name("away"))
    with pytest.raises(Unavailable, match="cannot be read"):
        ensure_keyframes(learnt.services)
    assert rows(learnt, schema.codebooks.c.identity) == []
