"""One contract for both runners, and what the Celery runner does when nobody answers."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.libraries import until
from vidann import Library
from vidann.cluster import runner as celery_runner
from vidann.cluster import tickets
from vidann.cluster.broker import connect
from vidann.core.errors import LibraryError, Unavailable
from vidann.settings import Settings


@pytest.fixture(params=["local", "celery"])
def services(request, tmp_path):
    settings = {"home": tmp_path / "library", "processes": 2}
    if request.param == "celery":
        settings = request.getfixturevalue("cluster_settings")
        request.getfixturevalue("start_service")("work", processes=2)
    with Library(**settings) as library:
        yield library.services


def test_a_runner_returns_results_passes_errors_on_and_survives_a_stop(services):
    runner = services.runner
    idle = {"since": services.catalog.now(), "sharers": 1}
    futures = [runner.submit("extract", **idle) for _ in range(5)]
    assert [future.result(120)["handled"] for future in futures] == [0] * 5
    with pytest.raises(LibraryError, match="no snapshot nowhere"):
        runner.submit("list_teachers", snapshot="nowhere").result(120)
    with pytest.raises(RuntimeError, match="TypeError"):
        runner.submit("list_teachers", misspelt=1).result(120)
    runner.submit("extract", **idle)
    runner.stop()
    assert runner.submit("extract", **idle).result(120)["handled"] == 0
    assert runner.check()
    assert until(lambda: runner.slots("extract") == 2)


def test_with_no_worker_a_step_says_so_and_loses_nothing(cluster_settings, clips):
    with Library(**cluster_settings, patience_seconds=1) as library:
        library.ingest(clips.new)
        with pytest.raises(Unavailable, match="No worker serves the queue extract"):
            library.extract()
        assert (library.status().waiting, library.status().failed) == (6, 0)
        assert not {check.name: check.ok for check in library.doctor()}["workers"]


def test_a_wrong_password_is_not_waited_out(cluster_settings, redis_server):
    wrong = cluster_settings["broker_url"].replace(redis_server.password, "mistyped")
    runner = celery_runner.CeleryRunner(Settings.load(**cluster_settings | {"broker_url": wrong}))
    with pytest.raises(Unavailable, match="password") as raised:
        runner.submit("fit").result(120)
    assert "mistyped" not in str(raised.value)


def test_a_broker_that_crashes_under_a_long_task_is_no_death_of_its_worker(cluster_settings, redis_server, monkeypatch):
    monkeypatch.setattr(celery_runner, "MAX_DEATHS", 1)
    settings, finish = Settings.load(**cluster_settings), Event()
    runner = celery_runner.CeleryRunner(settings)
    future = runner.submit("fit")
    ((ticket, sent),) = runner._waiting.items()
    until(lambda: sent.sent_at)
    with ThreadPoolExecutor() as worker:
        worker.submit(tickets.honour, connect(settings), ticket, 600, lambda: finish.wait(120))
        until(lambda: sent.running)
        redis_server.process.kill()
        redis_server.stop()
        until(lambda: not sent.running)
        redis_server.start()
        until(lambda: sent.running)
        finish.set()
    assert future.result(120) is True
