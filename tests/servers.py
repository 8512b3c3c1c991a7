"""Real servers. Each test process starts its own on first use, and a test may `stop()` and `start()` them."""

import os
from uuid import uuid4

import pytest

from stack.install import NotInstalled
from stack.servers import Minio, Postgres, Redis, Seaweed
from stack.services import Services, library_settings, scratch_folder


def missing(reason):
    """CI must run everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def _serve(kind):
    if os.name != "posix":
        missing("The servers need a POSIX system.")
    try:
        with scratch_folder() as folder, kind(folder / kind.name) as server:
            yield server
    except NotInstalled as error:
        missing(str(error))


@pytest.fixture(scope="session")
def postgres():
    for server in _serve(Postgres):
        # Only a crash of the machine could tell, and each test's new database is hundreds of files to flush.
        server.query("postgres", "ALTER SYSTEM SET fsync = off")
        server.query("postgres", "SELECT pg_reload_conf()")
        yield server


@pytest.fixture(scope="session")
def redis_server():
    yield from _serve(Redis)


@pytest.fixture(scope="session")
def minio():
    yield from _serve(Minio)


@pytest.fixture(scope="session")
def seaweed():
    yield from _serve(Seaweed)


def _running(server):
    """A test that failed may have left it stopped."""
    server.start()
    return server


@pytest.fixture
def database_url(postgres):
    return _running(postgres).database(f"test_{uuid4().hex}")


@pytest.fixture
def broker_url(redis_server):
    import redis

    url = _running(redis_server).url(0)
    with redis.Redis.from_url(url) as client:
        client.flushall()
    return url


@pytest.fixture
def bucket(minio):
    return _running(minio).bucket(f"test-{uuid4().hex}")


@pytest.fixture(params=["minio", "seaweed"])
def any_bucket(request):
    return _running(request.getfixturevalue(request.param)).bucket(f"test-{uuid4().hex}")


@pytest.fixture
def cluster_settings(tmp_path, database_url, broker_url, bucket):
    return library_settings(tmp_path / "home", database_url, broker_url, bucket.name, bucket.settings)


@pytest.fixture
def start_service(tmp_path, cluster_settings):
    """`start_service("node", "a", replicas=2)` runs `python -m workers node a` until the test ends."""
    with Services(cluster_settings, tmp_path) as services:
        yield services.start
