import numpy as np
import pytest
from redis import Redis, RedisError

from vidann.cluster import mailboxes


@pytest.fixture
def redis(broker_url):
    with Redis.from_url(broker_url) as client:
        yield client


def noise(size):
    return {"bytes": np.random.default_rng(size).integers(256, size=size, dtype=np.uint8)}


def test_messages_arrive_whole_and_in_order_and_leave_nothing_behind(redis):
    sizes = [0, 3 * mailboxes.PIECE_BYTES + 5, *range(mailboxes.PIECE_BYTES - 100, mailboxes.PIECE_BYTES, 4)]
    for size in sizes:
        mailboxes.send(redis, "box", {"note": f"a\n{size}"}, noise(size), 60)
    assert all(0 < redis.ttl(key) <= 60 for key in ["box", *redis.keys("vidann:shards:rest:*")])
    for size in sizes:
        header, arrays = mailboxes.receive(redis, "box")
        assert header == {"note": f"a\n{size}"}
        np.testing.assert_array_equal(arrays["bytes"], noise(size)["bytes"])
    assert mailboxes.receive(redis, "box") is None
    assert not redis.keys("vidann:shards:rest:*")


def test_a_message_that_lost_a_piece_is_refused(redis):
    mailboxes.send(redis, "box", {}, noise(2 * mailboxes.PIECE_BYTES), 60)
    redis.delete(*redis.keys("vidann:shards:rest:*"))
    with pytest.raises(RedisError, match="lost part"):
        mailboxes.receive(redis, "box")
