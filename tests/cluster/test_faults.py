"""Real workers and servers are disturbed in mid-step, and must end where an undisturbed embedded run ends."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from sqlalchemy import select

from tests.libraries import copy_clips, edit_sidecar, run_inline, stored_state, until
from vidann import Library
from vidann.cluster import runner as celery_runner
from vidann.cluster.broker import connect
from vidann.core.errors import Unavailable
from vidann.storage import counters, schema

SCORE_TOLERANCE = 0.001
QUICK = {"lease_seconds": 4, "shards": 2}

STAGES = ["list_teachers", "sample", "train_root", "bin", "build_shard", "fit"]


def embedded_state(folder, home):
    with run_inline(Library(home, processes=1)) as library:
        library.run(folder)
        return stored_state(library)


def assert_same(library, expected):
    found, status = stored_state(library), library.status()
    assert (status.failed, status.waiting, status.extracted, list(found)) == (0, 0, len(expected), list(expected))
    for video_id, tags in found.items():
        assert dict(tags) == pytest.approx(dict(expected[video_id]), abs=SCORE_TOLERANCE)


@pytest.fixture(scope="module")
def undisturbed(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    return embedded_state(copy_clips(clips, folder / "videos"), folder / "library")


@pytest.fixture
def folder(clips, tmp_path):
    return copy_clips(clips, tmp_path / "videos")


@pytest.fixture
def start_worker(start_service):
    return lambda processes=1: start_service("work", processes=processes, **QUICK)


@pytest.fixture
def library(cluster_settings, start_service):
    start_service("node", "a", **QUICK)
    with Library(**cluster_settings | QUICK) as library:
        yield library


@pytest.fixture
def background():
    threads = ThreadPoolExecutor()
    yield threads.submit
    threads.shutdown(wait=False)


def a_video_is_claimed(library):
    with library.services.catalog.read() as db:
        return db.scalar(select(schema.work.c.video).where(schema.work.c.lease.is_not(None)))


def freeze_in_mid_video(library, worker):
    until(lambda: a_video_is_claimed(library))
    os.killpg(worker.pid, signal.SIGSTOP)
    assert library.status().extracted < 12


def test_the_cluster_suggests_what_one_machine_does_though_every_message_comes_twice(
    library, start_worker, folder, undisturbed, monkeypatch
):
    send = celery_runner.CeleryRunner._send
    monkeypatch.setattr(celery_runner.CeleryRunner, "_send", lambda *message: (send(*message), send(*message)))
    start_worker(processes=2)
    assert library.run(folder).rebuilt.published
    assert_same(library, undisturbed)
    assert all(check.ok for check in library.doctor())


def test_every_task_run_twice_at_once(library, start_worker, folder, undisturbed, monkeypatch):
    submit = library.services.runner.submit
    monkeypatch.setattr(library.services.runner, "submit", lambda t, **a: (submit(t, **a), submit(t, **a))[0])
    start_worker(processes=2)
    library.run(folder)
    assert_same(library, undisturbed)


def test_a_worker_killed_in_mid_video(library, start_worker, folder, undisturbed, background):
    worker, run = start_worker(), background(library.run, folder)
    freeze_in_mid_video(library, worker)
    os.killpg(worker.pid, signal.SIGKILL)
    start_worker()
    run.result()
    assert_same(library, undisturbed)


def test_a_worker_frozen_past_its_lease_overwrites_nothing(library, start_worker, folder, undisturbed, background):
    frozen, run = start_worker(), background(library.run, folder)
    freeze_in_mid_video(library, frozen)
    other = start_worker()
    run.result()
    cursor = library.changes()[-1].cursor
    os.killpg(other.pid, signal.SIGKILL)
    os.killpg(frozen.pid, signal.SIGCONT)
    # Its one process takes this task only once it is done with the old one.
    library.services.runner.submit("extract", since=0, sharers=1).result(120)
    assert library.changes(cursor) == []
    with library.services.catalog.read() as db:
        assert counters.read(db)["extracted:live"] == 12
    assert_same(library, undisturbed)


def test_videos_edited_replaced_and_removed_in_mid_step(library, start_worker, folder, clips, tmp_path, background):
    worker = start_worker()
    library.ingest(folder)
    extraction = background(library.extract)
    freeze_in_mid_video(library, worker)
    shutil.copy(clips.new / "upload-5.mp4", folder / "cat-1.mp4")
    edit_sidecar(folder / "cat-2.mp4", tags=["cat", "espresso"])
    (folder / "cat-3.mp4").unlink()
    library.ingest(folder)
    library.remove("cat-3.mp4")
    os.killpg(worker.pid, signal.SIGCONT)
    extraction.result()
    library.run(folder)
    assert_same(library, embedded_state(folder, tmp_path / "embedded"))


def test_the_broker_emptied_before_each_kind_of_task(library, start_worker, folder, undisturbed, monkeypatch):
    send, lost = celery_runner.CeleryRunner._send, set()

    def send_and_lose(runner, ticket, sent):
        if sent.task in lost:
            return send(runner, ticket, sent)
        lost.add(sent.task)
        os.killpg(worker.pid, signal.SIGSTOP)
        send(runner, ticket, sent)
        connect(library.settings).flushdb()
        return os.killpg(worker.pid, signal.SIGCONT)

    monkeypatch.setattr(celery_runner.CeleryRunner, "_send", send_and_lose)
    monkeypatch.setattr(celery_runner, "RESEND_SECONDS", 0.5)
    worker = start_worker()
    library.run(folder)
    assert lost >= {"extract", "annotate", "compare_prints", *STAGES}
    assert_same(library, undisturbed)


@pytest.mark.parametrize("name", ["minio", "postgres", "redis_server"])
def test_a_server_stopped_and_restarted(library, start_worker, folder, undisturbed, background, request, name):
    server, worker = request.getfixturevalue(name), start_worker()
    run = background(library.run, folder)
    freeze_in_mid_video(library, worker)
    server.stop()
    try:
        os.killpg(worker.pid, signal.SIGCONT)
        # A step outlasts the broker's absence, and stops at any other's.
        with pytest.raises(TimeoutError if name == "redis_server" else Unavailable):
            run.result(3 if name == "redis_server" else 120)
    finally:
        server.start()
    with suppress(Unavailable):
        run.result()
    library.run(folder)
    assert_same(library, undisturbed)


def test_a_rebuild_whose_worker_is_killed_and_collected_at_each_stage(
    library, cluster_settings, start_worker, folder, undisturbed, monkeypatch
):
    worker = start_worker()
    library.ingest(folder)
    library.extract()
    submit, stages = library.services.runner.submit, set(STAGES)
    redis = connect(library.settings)

    def submit_and_kill(task, **arguments):
        if task not in stages:
            return submit(task, **arguments)
        stages.remove(task)
        with Library(**cluster_settings, grace_seconds=0) as other:
            other.collect()
        before = set(redis.keys("vidann:running:*"))
        # Every stage reads this table first, so the task is held in mid-flight until its process is dead.
        with library.services.catalog.claim() as db:
            db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0; LOCK TABLE snapshots")
            future = submit(task, **arguments)
            until(lambda: set(redis.keys("vidann:running:*")) - before)
            for process in psutil.Process(worker.pid).children():
                process.kill()
        return future

    monkeypatch.setattr(library.services.runner, "submit", submit_and_kill)
    assert library.run(folder).rebuilt.published
    assert not stages
    assert_same(library, undisturbed)


def test_two_rebuilds_racing(library, cluster_settings, start_worker, folder, undisturbed, background):
    worker = start_worker(processes=2)
    library.ingest(folder)
    library.extract()
    library.find_copies()
    os.killpg(worker.pid, signal.SIGSTOP)
    with Library(**cluster_settings | QUICK) as other:
        rebuilds = [background(library.rebuild), background(other.rebuild)]

        def begun():
            with library.services.catalog.read() as db:
                return len(db.execute(select(schema.snapshots.c.id)).all())

        until(lambda: begun() == 2)
        os.killpg(worker.pid, signal.SIGCONT)
        assert sorted(rebuild.result().published for rebuild in rebuilds) == [False, True]
    library.annotate()
    assert_same(library, undisturbed)
