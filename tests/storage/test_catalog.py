import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import make_url, text, update

from vidann.core.errors import LibraryError, Unavailable
from vidann.core.uploads import Metadata
from vidann.storage import changes, identities, schema, videos, work
from vidann.storage.catalog import library_state, postgres_catalog, sqlite_catalog
from vidann.storage.identities import Identity
from vidann.storage.leases import expire_leases, hold_lease

FOREVER = 1e12


def add_videos(catalog, ids, priority=work.Priority.LIVE):
    with catalog.write() as db:
        return videos.add(db, [(Identity(i, True, "s", None, None, "d"), Metadata()) for i in ids], priority)


def claim(catalog, lease, count):
    with catalog.claim() as db:
        return work.claim(db, lease, work.ANNOTATE, count, FOREVER)


def finish(catalog, claims):
    with catalog.write() as db:
        return work.finish(db, claims)


def test_the_migrations_build_the_schema(catalog):
    with catalog.read() as db:
        context = MigrationContext.configure(db, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, schema.tables) == []
        assert context.get_current_revision() == schema.REVISION


def test_a_library_from_a_later_version_is_refused(catalog):
    with catalog.write() as db:
        db.execute(text("UPDATE vidann_version SET version_num = 'later'"))
        db.execute(update(schema.library).values(oldest_reader="99.0.0"))
    with pytest.raises(LibraryError, match=r"needs vidann 99\.0\.0"):
        catalog.upgrade()


def test_concurrent_workers_claim_each_video_once(catalog):
    keys = add_videos(catalog, map(str, range(200)))

    def worker(_):
        done = []
        with hold_lease(catalog, 60) as lease:
            while claims := claim(catalog, lease, 3):
                assert finish(catalog, claims) == claims
                done += [claim.video for claim in claims]
        return done

    with ThreadPoolExecutor(4) as threads:
        assert sorted(key for done in threads.map(worker, range(4)) for key in done) == keys


def test_live_uploads_are_claimed_before_a_backfill(catalog):
    add_videos(catalog, "abc", work.Priority.BACKFILL)
    live = add_videos(catalog, "d")
    with hold_lease(catalog, 60) as lease:
        assert [one.video for one in claim(catalog, lease, 1)] == live


def test_a_living_holder_renews_its_lease(catalog):
    add_videos(catalog, "a")
    with hold_lease(catalog, 2) as lease:
        claims = claim(catalog, lease, 1)
        time.sleep(2.5)
        assert expire_leases(catalog) == 0
        assert finish(catalog, claims) == claims


def test_a_late_holder_can_neither_commit_nor_claim(catalog):
    add_videos(catalog, "ab")
    with hold_lease(catalog, 600) as late:
        stale = claim(catalog, late, 1)
        with catalog.write() as db:
            db.execute(update(schema.leases).values(expires_at=0))
        assert expire_leases(catalog) == 1
        with hold_lease(catalog, 600) as lease:
            fresh = claim(catalog, lease, 2)
            assert [one.tries for one in fresh] == [0, 1]
            assert (finish(catalog, stale), claim(catalog, late, 1)) == ([], [])
            assert finish(catalog, fresh) == fresh


def test_an_edit_voids_a_claim_even_when_the_same_lease_claims_again(catalog):
    (key,) = add_videos(catalog, "a")
    with hold_lease(catalog, 60) as lease:
        old = claim(catalog, lease, 1)
        with catalog.write() as db:
            videos.edit(db, key, Metadata(title="new"), work.Priority.LIVE)
        new = claim(catalog, lease, 1)
        assert (finish(catalog, old), finish(catalog, new)) == ([], new)


def test_a_reader_of_the_feed_misses_nothing_however_writers_commit(catalog):
    def write(writer):
        pause = random.Random(writer)
        for number in range(25):
            with catalog.write() as db:
                changes.record(db, [f"{writer}-{number}"], removed=number % 5 == 0)
                time.sleep(pause.random() / 200)

    seen, cursor = set(), 0
    with ThreadPoolExecutor(4) as threads:
        writers = [threads.submit(write, writer) for writer in range(4)]
        while True:
            finished = all(writer.done() for writer in writers)
            with catalog.read() as db:
                page = changes.after(db, cursor, 7)
            if finished and not page:
                break
            seen |= {change.id for change in page}
            cursor = page[-1].cursor if page else cursor
    assert len(seen) == 100


def test_processes_that_start_together_migrate_once(open_catalog):
    catalogs = [open_catalog() for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda catalog: catalog.upgrade(), catalogs))
    with catalogs[0].read() as db:
        assert library_state(db).counter == 0


def test_connections_that_create_the_file_together_all_succeed(tmp_path):
    together = threading.Barrier(4)

    def connect(path):
        with closing(sqlite_catalog(path)) as catalog:
            together.wait(60)
            return catalog.now()

    with ThreadPoolExecutor(4) as threads:
        for number in range(60):
            assert all(threads.map(connect, [tmp_path / f"{number}.sqlite"] * 4))


def test_a_claim_waits_neither_for_a_writer_nor_for_another_claim(database_url):
    catalog = postgres_catalog(database_url, 60)
    catalog.upgrade()
    keys = add_videos(catalog, "ab")
    with hold_lease(catalog, 60) as lease, catalog.write(), catalog.claim() as unfinished:
        first = work.claim(unfinished, lease, work.ANNOTATE, 1, FOREVER)
        assert [one.video for one in first + claim(catalog, lease, 2)] == keys
    catalog.close()


def test_a_writer_frozen_in_its_turn_is_cut_off(database_url):
    with closing(postgres_catalog(database_url, 60)) as patient:
        patient.upgrade()
    catalog = postgres_catalog(database_url, 1)

    def freeze():
        with catalog.write() as db:
            changes.record(db, ["frozen"])
            add_videos(catalog, "a")

    with pytest.raises(Unavailable):
        freeze()
    with catalog.read() as db:
        assert (changes.after(db, 0, 10), len(identities.find(db, "id", ["a"]))) == ([], 1)
    catalog.close()


def test_a_refused_login_is_explained_without_the_password(database_url):
    wrong = make_url(database_url).set(username="nobody", password="s3cret").render_as_string(hide_password=False)
    with pytest.raises(Unavailable, match="nobody") as caught:
        postgres_catalog(wrong, 60).upgrade()
    assert "s3cret" not in str(caught.value)
