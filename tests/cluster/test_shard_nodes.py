"""Real node processes that join, leave, die and lose their servers."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from redis import Redis

from stack.services import variables
from tests.cluster.sharding import QUICK, Index, coverage, publish
from tests.libraries import copy_clips, run_inline, stored_state, until
from vidann import Library
from vidann.cluster import mailboxes
from vidann.cluster.answering import Answerer
from vidann.cluster.shards import NodeSearchers
from vidann.core.errors import LibraryError, Unavailable, UsageError
from vidann.storage import nodes, snapshots
from vidann.storage.indexes import open_shard, shard_part
from workers import node


@pytest.fixture
def cluster_settings(cluster_settings):
    return cluster_settings | QUICK


@pytest.fixture
def services(cluster_settings):
    with Library(**cluster_settings) as library:
        yield library.services


@pytest.fixture
def redis(broker_url):
    with Redis.from_url(broker_url) as client:
        yield client


@pytest.fixture
def ready(cluster_settings, monkeypatch):
    for name, value in variables(cluster_settings).items():
        monkeypatch.setenv(name, value)
    return node.ready


def impatient(services):
    return NodeSearchers(services.settings.changed(patience_seconds=1), services.catalog, services.objects)


@contextmanager
def searching_throughout(index):
    """Every search must be right, and the shards never uncovered."""
    finished = threading.Event()

    def search():
        while not finished.wait(0.05):
            assert coverage(index.services) == 1
            index.check()

    with ThreadPoolExecutor(1) as pool:
        searches = pool.submit(search)
        try:
            yield
        finally:
            finished.set()
        searches.result()


def test_without_a_node_the_error_names_the_shards_and_the_next_step(services, ready):
    assert coverage(services) == 1
    index = Index(services, live=True)
    assert coverage(services) == 0
    assert not ready("a")
    searchers = impatient(services)
    message = f"shards 0, 1, 2, 3 of snapshot {index.snapshot.id}.*python -m workers node"
    with pytest.raises(Unavailable, match=message):
        index.check(searchers.open(index.snapshot))
    with pytest.raises(Unavailable, match=message):
        searchers.preload(index.snapshot)
    with pytest.raises(Unavailable, match="No shard node is running"):
        searchers.check()


def test_a_node_needs_a_cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDANN_HOME", str(tmp_path / "library"))
    with pytest.raises(UsageError, match="VIDANN_BROKER_URL"):
        node.ready("a")
    assert not (tmp_path / "library").exists()


def test_shards_move_without_a_gap_when_a_node_joins_and_at_once_when_it_leaves(services, start_service, ready):
    index = Index(services, live=True)
    start_service("node", "a", lease_seconds=60)
    until(lambda: ready("a"))
    assert index.held() == {"a": [0, 1, 2, 3]}
    with searching_throughout(index):
        second = start_service("node", "b", lease_seconds=60)
        index.until_held(a=2, b=2)
    assert ready("b")
    second.terminate()
    assert second.wait(30) == 0
    assert "b" not in index.held()
    assert not ready("b")
    index.check()


def test_a_snapshot_is_held_while_it_is_live_or_in_use_and_no_longer(services, start_service):
    start_service("node", "a")
    old, new = Index(services, live=True), Index(services, seed=1)
    old.until_held(a=4)
    assert new.held() == {"a": []}
    in_flight = old.open()
    with searching_throughout(old):
        services.searchers.preload(new.snapshot)
        assert new.held() == {"a": [0, 1, 2, 3]}
        publish(services, new.snapshot)
    time.sleep(QUICK["lease_seconds"] + 1)
    assert old.held() == {"a": [0, 1, 2, 3]}
    old.check(in_flight)
    del in_flight
    old.until_held(a=0)

    never_used = impatient(services).open(old.snapshot)
    old.until_held(a=4)
    old.until_held(a=0)
    assert new.held() == {"a": [0, 1, 2, 3]}
    del never_used


def test_a_damaged_shard_is_logged_and_never_left_out_of_an_answer(services, start_service, ready, tmp_path):
    index = Index(services, live=True)
    part = shard_part(2)
    services.objects.put(snapshots.part_key(index.snapshot.id, part, index.snapshot.checksums[part]), b"damaged")
    start_service("node", "a")
    index.until_held(a=3)
    assert coverage(services) == 0.75
    assert not ready("a")
    assert "Cannot load shard 2" in (tmp_path / "node-1.log").read_text()
    for attempt in (index.check, lambda: services.searchers.preload(index.snapshot), services.searchers.check):
        with pytest.raises(LibraryError, match=r"found shard 2 of .* damaged .* `vidann rebuild`"):
            attempt()
    Index(services, live=True).check()
    assert coverage(services) == 1


def test_a_node_outlives_its_servers(services, start_service, redis, redis_server, postgres, minio, tmp_path):
    index = Index(services, live=True)
    process, searcher = start_service("node", "a"), index.open()
    index.check(searcher)

    def logged(text):
        return lambda: text in (tmp_path / "node-1.log").read_text()

    with ThreadPoolExecutor(1) as pool:
        for server, complaint in [(redis_server, "Cannot take requests"), (postgres, "Cannot send a heartbeat")]:
            server.stop()
            search = pool.submit(index.check, searcher)
            until(logged(complaint))
            server.start()
            search.result()

        with frozen(process):
            search = pool.submit(index.check, searcher)
            until(lambda: waiting_requests(redis, "a"))
            redis.flushall()
        search.result()

    newer = Index(services, seed=1)
    minio.stop()
    publish(services, newer.snapshot)
    until(logged("Cannot load shard"))
    minio.start()
    newer.check()
    assert process.poll() is None


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    time.sleep(2 * mailboxes.POLL_SECONDS)  # Until then Redis would hand it one more request.
    yield
    process.send_signal(signal.SIGCONT)


def waiting_requests(redis, name):
    return sum(map(redis.llen, mailboxes.mailboxes_of(redis, [name]).values()))


def test_a_slow_answer_is_waited_for_and_not_asked_for_again(services):
    index, asked = Index(services, shards=1), []

    class Slow:
        def get(self, snapshot, shard):
            asked.append(shard)
            time.sleep(mailboxes.PULSE_SECONDS + 1)
            return open_shard(services.objects, index.snapshot, shard)

    with services.catalog.claim() as db:
        nodes.heartbeat(db, "a", {index.snapshot.id: [0]}, 60)
    answerer = Answerer("a", services.settings, Slow())
    try:
        index.check()
    finally:
        answerer.stop()
    assert asked == [0]


@pytest.fixture(scope="module")
def undisturbed(clips, tmp_path_factory):
    folder = copy_clips(clips, tmp_path_factory.mktemp("videos"))
    with Library(tmp_path_factory.mktemp("library"), shards=4, processes=1) as library:
        run_inline(library).run(folder)
        return folder, stored_state(library)


@pytest.mark.parametrize("replicas", [1, 2], ids=["without a replica", "with a replica"])
def test_a_node_killed_mid_batch_changes_no_suggestion(cluster_settings, start_service, redis, undisturbed, replicas):
    folder, expected = undisturbed
    started = {name: start_service("node", name, replicas=replicas) for name in "abc"}
    with Library(**cluster_settings, shards=4, processes=1) as library, ThreadPoolExecutor(1) as pool:
        run_inline(library).ingest(folder)
        library.extract()
        assert library.rebuild().published
        catalog = library.services.catalog

        def holders():
            with catalog.read() as db:
                living = nodes.living_nodes(db)
                return len(living) == 3 and nodes.holders(living, snapshots.live(db))

        until(lambda: (held := holders()) and {len(names) for names in held.values()} == {replicas})
        # All are frozen, so that whichever is asked dies with the request unanswered.
        with frozen(started["a"]), frozen(started["b"]), frozen(started["c"]):
            annotating = pool.submit(library.annotate)
            victim = until(lambda: next((name for name in started if waiting_requests(redis, name)), None), 10)
            mailbox = mailboxes.mailboxes_of(redis, [victim])[victim]
            started[victim].kill()
        assert annotating.result() == len(expected)
        assert any(expected.values())
        assert stored_state(library) == expected
        assert redis.ttl(mailbox) > 0
        until(lambda: not holders() and coverage(library.services) == 1)
