import psutil
import psycopg2
import pytest
import redis
from botocore.exceptions import ClientError

from stack.host import HOST


@pytest.mark.parametrize("name", ["postgres", "redis_server", "minio", "seaweed"])
def test_a_server_listens_on_loopback_only(request, name):
    server = request.getfixturevalue(name)
    server.start()
    sockets = psutil.Process(server.process.pid).net_connections("tcp")
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} in [{HOST}, {HOST, "::1"}]


def test_postgres_and_redis_refuse_a_wrong_password(postgres, database_url, redis_server, broker_url):
    with pytest.raises(psycopg2.OperationalError, match="password"):
        psycopg2.connect(database_url.replace(postgres.password, "wrong"))
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(broker_url.replace(redis_server.password, "wrong")).ping()


@pytest.mark.parametrize("name", ["minio", "seaweed"])
def test_an_object_store_refuses_a_wrong_key(request, name):
    server = request.getfixturevalue(name)
    server.start()
    with pytest.raises(ClientError, match="Signature"):
        type(server)(server.folder, server.port, "wrong").client().list_buckets()


def test_a_restart_keeps_address_and_data(postgres, redis_server, minio, database_url, broker_url, bucket):
    bucket.client.put_object(Bucket=bucket.name, Key="key", Body=b"value")
    redis.Redis.from_url(broker_url).set("key", "value")
    for server in [postgres, redis_server, minio]:
        server.stop()
        assert not server.ready()
        server.start()
    psycopg2.connect(database_url).close()
    assert redis.Redis.from_url(broker_url).get("key") == b"value"
    assert bucket.client.get_object(Bucket=bucket.name, Key="key")["Body"].read() == b"value"
