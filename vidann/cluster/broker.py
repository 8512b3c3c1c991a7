"""The connection to Redis, for what Celery's messages do not carry."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from redis import Redis, RedisError

from vidann.core.errors import Unavailable, UsageError
from vidann.settings import Settings

TIMEOUT_SECONDS = 10


def broker_url(settings: Settings) -> str:
    url = settings.broker_url.get_secret_value() if settings.broker_url else ""
    if not url.startswith(("redis://", "rediss://")):
        raise UsageError("VIDANN_BROKER_URL: set it as redis://:PASSWORD@HOST:PORT/NUMBER.")
    return url


def broker_name(settings: Settings) -> str:
    """Its address, without the password."""
    url = urlsplit(broker_url(settings))
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"


def connect(settings: Settings) -> Redis:
    return Redis.from_url(broker_url(settings), socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS)


def broker_failure(settings: Settings, error: Exception) -> Unavailable:
    cause = str(error).rstrip(".")
    return Unavailable(
        f"The broker {broker_name(settings)} failed: {cause}. Check that Redis runs, and VIDANN_BROKER_URL."
    )


@contextmanager
def broker_errors(settings: Settings) -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise broker_failure(settings, error) from error
