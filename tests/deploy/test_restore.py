"""The procedure of docs/backup.md, with pg_dump and pg_restore, from one PostgreSQL and MinIO into others."""

import shutil
import subprocess
import sys
from contextlib import ExitStack
from uuid import uuid4

import pytest
from sqlalchemy import text

from stack.install import program
from stack.servers import Minio, Postgres
from stack.services import Services, inherited, scratch_folder, variables
from tests.libraries import cited, copy_clips, edit_sidecar, run_inline, stored_state, write_manifest
from vidann import Library
from vidann.core.errors import LibraryError, UsageError
from vidann.storage.catalog import postgres_catalog


class Site:
    """A database and a bucket, both empty at first."""

    def __init__(self, name, home, postgres, minio):
        self.url, self.bucket = postgres.database(name), minio.bucket(name)
        self.settings = {"home": home, "database_url": self.url, "object_store": f"s3://{self.bucket.name}/library"}
        # With no grace and one old snapshot, collection deletes all that it ever may.
        self.settings |= self.bucket.settings | {"grace_seconds": 0, "keep_snapshots": 1, "processes": 1}

    def dump(self):
        command = [program("pg_dump"), "--format=custom", self.url]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout

    def objects(self, prefix=""):
        client, name = self.bucket.client, self.bucket.name
        listed = client.list_objects_v2(Bucket=name, Prefix=f"library/{prefix}").get("Contents", ())
        return {item["Key"]: client.get_object(Bucket=name, Key=item["Key"])["Body"].read() for item in listed}

    def load(self, dump, objects):
        command = [program("pg_restore"), "--single-transaction", "--no-owner", "--dbname", self.url]
        subprocess.run(command, input=dump, check=True)
        self.put(objects)

    def put(self, objects):
        for key, body in objects.items():
            self.bucket.client.put_object(Bucket=self.bucket.name, Key=key, Body=body)

    def vidann(self, *arguments):
        command = [sys.executable, "-m", "vidann", *arguments]
        environment = inherited() | variables(self.settings)
        return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def other_servers(postgres, minio):
    with scratch_folder() as folder, Postgres(folder / "postgres") as database, Minio(folder / "minio") as store:
        yield database, store


@pytest.fixture
def old(tmp_path, postgres, minio):
    postgres.start()
    minio.start()
    return Site(f"test-{uuid4().hex}", tmp_path / "home", postgres, minio)


@pytest.fixture
def new(old, tmp_path, other_servers):
    """Under the same names and in the same home, whose cache is that of the lost library."""
    return Site(old.bucket.name, tmp_path / "home", *other_servers)


@pytest.fixture
def open_library():
    with ExitStack() as stack:
        yield lambda site: run_inline(stack.enter_context(Library(**site.settings)))


@pytest.fixture
def folder(clips, tmp_path):
    return copy_clips(clips, tmp_path / "videos")


@pytest.fixture
def library(old, open_library, folder):
    library = open_library(old)
    library.run(folder)
    return library


@pytest.fixture
def restore(old, new, open_library):
    def restore_(dump, objects, **options):
        new.load(dump, objects | old.objects("journal/"))
        Library(**new.settings).restore(**options)
        return open_library(new)

    return restore_


def back_up(library, site, meanwhile=lambda: None):
    name = library.begin_backup()
    dump = site.dump()
    meanwhile()
    objects = site.objects()
    library.end_backup(name)
    return dump, objects


def churn(library, clips):
    """Rewrite every pack, and push out the live snapshot."""
    library.run(clips.new)
    with library.services.catalog.read() as db:
        one_a_pack = db.scalars(text("SELECT min(id) FROM videos JOIN features ON key = video GROUP BY pack")).all()
    library.remove(*one_a_pack)
    for _ in range(2):
        library.publish(library.rebuild().snapshot)
    assert library.collect().dropped_snapshots


def suggested_now(library, source):
    return {video.id: video.tags for video in library.suggest(source)}


def test_a_backup_of_a_running_library_gives_the_same_suggestions(library, old, new, open_library, clips):
    stored, computed, snapshot = stored_state(library), suggested_now(library, clips.new), library.status().snapshot
    assert any(stored.values())
    assert any(computed.values())
    dump, objects = back_up(library, old, lambda: churn(library, clips))

    # Without the journal, it is the library of the moment of the dump.
    new.load(dump, {key: body for key, body in objects.items() if "/journal/" not in key})
    with pytest.raises(LibraryError, match="run `vidann restore`"):
        Library(**new.settings).status()
    assert new.vidann("restore").returncode == 0
    restored = open_library(new)
    assert (stored_state(restored), restored.status().snapshot) == (stored, snapshot)
    assert suggested_now(restored, clips.new) == computed
    assert [check for check in restored.doctor() if not check.ok] == []

    for site, each in [(old, library), (new, restored)]:
        each.collect()
        assert len(site.objects("packs/")) < sum("/packs/" in key for key in objects)


def test_a_dump_taken_outside_a_backup_is_refused_and_can_be_repaired(library, old, new, open_library, clips):
    dump = old.dump()
    churn(library, clips)
    new.load(dump, old.objects())
    with pytest.raises(LibraryError, match=r"lacks \d+ packs and 1 snapshots"):
        Library(**new.settings).restore()
    removed = Library(**new.settings).restore(repair=True).removed
    restored = open_library(new)
    assert restored.run().rebuilt.published
    assert [check for check in restored.doctor() if not check.ok] == []
    assert removed
    assert restored.status().extracted == restored.status().videos > 0


def test_what_was_removed_or_made_private_since_stays_so(library, old, restore, folder, clips, tmp_path):
    def private(each):
        return {video_id for video_id in stored_state(each) if each.show(video_id).private}

    library.remove("coffee-4.mp4")
    backup = back_up(library, old)
    late = [shutil.copy(path, folder / f"late-{n}.mp4") for n, path in enumerate(sorted(clips.new.iterdir())[:2])]
    for suffix in (".mp4", ".json"):
        (folder / f"rocket-1{suffix}").rename(folder / f"renamed{suffix}")
    edit_sidecar(late[1], private=True)
    edit_sidecar(folder / "cat-3.mp4", private=True)
    library.run(folder)
    # Neither of these two is in the sources that are read after the restore.
    late[1].with_suffix(".json").unlink()
    library.ingest(write_manifest(tmp_path / "once.jsonl", [{"id": "cat-2.mp4", "private": True}]))
    edit_sidecar(folder / "cat-3.mp4", private=False)
    assert library.remove("cat-1.mp4", "late-0.mp4", "renamed.mp4") == []
    library.retry("coffee-4.mp4")
    library.run(folder)
    assert private(library) == {"cat-2.mp4", "late-1.mp4"}

    restored = restore(*backup)
    hidden = {"cat-1.mp4", "cat-2.mp4", "rocket-1.mp4"}
    assert not hidden & {video for video_id in stored_state(restored) for video in cited(restored.show(video_id))}
    assert private(restored) == {"cat-2.mp4"}
    edit_sidecar(folder / "cat-2.mp4", title="A sidecar that says nothing of privacy")
    assert restored.run(folder).ingested.removed == 3
    assert stored_state(restored).keys() == stored_state(library).keys()
    assert private(restored) == private(library)

    restored.retry("late-0.mp4")
    assert restored.ingest(folder).new == 1
    assert restored.restore().removed == 0


def test_a_journal_that_comes_late_is_still_replayed(library, old, new):
    new.load(*back_up(library, old))
    library.remove("cat-1.mp4")
    assert Library(**new.settings).restore().removed == 0
    new.put(old.objects("journal/") | {"library/journal/cut.short.journal": b'[{"token'})
    assert "cut.short.journal" in new.vidann("restore").stderr
    new.bucket.client.delete_object(Bucket=new.bucket.name, Key="library/journal/cut.short.journal")
    assert "1 video removed again" in new.vidann("restore").stderr


def test_with_no_dump_at_all_the_journal_still_keeps_videos_out(library, old, new, open_library, folder):
    library.remove("cat-1.mp4")
    new.put(old.objects("journal/"))
    anew = open_library(new)
    assert [check.name for check in anew.doctor() if not check.ok] == ["object store", "journal"]
    anew.restore()
    assert anew.ingest(folder).removed_examples == ["cat-1.mp4"]


def test_a_reader_whose_cursor_is_from_after_the_backup_misses_nothing(library, old, restore, folder, clips):
    copy, cursor = {}, 0

    def follow(each):
        nonlocal cursor
        while page := each.changes(cursor, limit=5):
            for change in page:
                copy.pop(change.id, None)
                if not change.removed:
                    copy[change.id] = [(tag.tag, tag.score) for tag in each.show(change.id).tags]
            cursor = page[-1].cursor

    backup = back_up(library, old)
    library.block_tags(*{tag for tags in stored_state(library).values() for tag, _ in tags})
    late = sorted(clips.new.iterdir())[0]
    library.run(late)
    follow(library)
    library.remove(late.name)

    restored = restore(*backup)
    assert copy != stored_state(restored)
    follow(restored)
    assert copy == stored_state(restored)
    restored.remove("cat-1.mp4")
    restored.restore()
    follow(restored)
    assert copy == stored_state(restored)


def test_a_node_with_the_lost_librarys_cache_serves_the_restored_snapshot(
    library, old, new, restore, clips, broker_url, tmp_path
):
    computed, backup = suggested_now(library, clips.new), back_up(library, old)
    library.run(copy_clips(clips, tmp_path / "later", ["retina", "galaxies"]))
    assert suggested_now(library, clips.new) != computed
    restore(*backup)
    settings = new.settings | {"broker_url": broker_url}
    with Services(settings, tmp_path) as services, Library(**settings) as restored:
        services.start("node", "a")
        assert suggested_now(restored, clips.new) == computed


def test_a_removal_during_an_outage_is_journalled_by_the_next_ingest(library, old, minio):
    minio.stop()
    try:
        removal = old.vidann("remove", "cat-1.mp4")
    finally:
        minio.start()
    assert removal.returncode == 0
    assert "A restore could undo" in removal.stderr
    before = old.objects("journal/").keys()
    library.ingest_scheduled()
    (saved,) = (data for key, data in old.objects("journal/").items() if key not in before and key.endswith(".journal"))
    assert b'"id":"cat-1.mp4"' in saved
    assert b"title" not in saved


def test_a_backup_delays_a_purge_until_it_ends_or_its_time_runs_out(library, old):
    name, packs = old.vidann("backup", "begin").stdout.strip(), old.objects("packs/").keys()
    library.end_backup(library.begin_backup())
    purge = old.vidann("remove", "--purge", "cat-1.mp4")
    assert purge.returncode == 1
    assert "A backup is open" in purge.stderr
    assert packs < old.objects("packs/").keys()

    with library.services.catalog.write() as db:
        db.execute(text("UPDATE backups SET expires_at = expires_at - 6 * 3600"))
    library.collect()
    assert packs - old.objects("packs/").keys()
    assert "its time ran out" in old.vidann("backup", "end", name).stderr
    with pytest.raises(UsageError, match="168 hours"):
        library.begin_backup(float("inf"))


def test_a_later_compatible_catalog_is_left_alone(old):
    catalog = postgres_catalog(old.url, 60)
    catalog.upgrade()
    with catalog.write() as db:
        db.execute(text("INSERT INTO uploads (id, title) VALUES ('a1', 'Dawn patrol')"))
    with Library(**old.settings) as library:
        assert library.ingest_scheduled().new == 1
    with catalog.write() as db:
        db.execute(text("UPDATE vidann_version SET version_num = '9999'"))
    catalog.close()
    with Library(**old.settings) as library:
        assert library.show("a1").title == "Dawn patrol"


def test_an_empty_catalog_beside_the_old_bucket_collects_nothing_until_it_is_restored(library, old, new, open_library):
    objects = old.objects()
    new.put(objects)
    empty = open_library(new)
    for step in [empty.collect, empty.rebuild]:
        with pytest.raises(LibraryError, match="belongs to another catalog"):
            step()
    assert new.objects() == objects
    empty.restore()
    assert empty.collect().deleted_objects
