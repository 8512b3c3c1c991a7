"""MinIO's stream of notifications for one source. It has its own thread, since MinIO drops what is not read in time."""

import logging
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from boto3 import Session
from minio import Minio
from minio.error import MinioException
from urllib3 import BaseHTTPResponse, PoolManager, Timeout
from urllib3.exceptions import HTTPError

from vidann.storage.s3 import CONNECT_SECONDS, Access, split_address

EVENTS = ("s3:ObjectCreated:*", "s3:ObjectRemoved:*")
QUIET_SECONDS = 30
"""MinIO sends something every few seconds, so a longer silence is a broken connection."""
RECONNECT_SECONDS = 2

log = logging.getLogger("vidann")


class _Unsupported(Exception):
    pass


class _Connections(PoolManager):
    """The client reconnects by itself and says nothing, but each break may have lost notifications."""

    def __init__(self) -> None:
        super().__init__(timeout=Timeout(connect=CONNECT_SECONDS, read=QUIET_SECONDS), retries=False)
        self.current: object | None = None

    def urlopen(self, method: str, url: str, redirect: bool = False, **options: Any) -> BaseHTTPResponse:  # type: ignore[override]
        self.current = None
        response = super().urlopen(method, url, redirect, **options)
        if "events=" in url:
            # Other servers refuse the request, or take it for a listing.
            streams = response.headers.get("Content-Type", "").startswith("text/event-stream")
            if response.status in {405, 501} or (response.status == 200 and not streams):
                raise _Unsupported
            self.current = object() if streams else None
        return response


class Subscription(threading.Thread):
    def __init__(self, source: str, access: Access, heard: Callable[[str], None], stop: threading.Event) -> None:
        super().__init__(daemon=True)
        self._source, self._access, self._heard, self._stopping = source, access, heard, stop
        self._connections = _Connections()

    @property
    def connection(self) -> object | None:
        """Another object after each break, and None during one."""
        return self._connections.current

    def run(self) -> None:
        told = False
        while not self._stopping.is_set():
            try:
                self._listen()
            except _Unsupported:
                log.info("The server of %s sends no notifications. Its listing will find the uploads.", self._source)
                return
            except (HTTPError, MinioException, OSError) as error:
                if self.connection or not told:
                    cause = getattr(error, "code", None) or type(error).__name__
                    log.warning(
                        "%s cannot be listened to (%s). Trying again; its listing goes on.", self._source, cause
                    )
                told = True
            finally:
                self._connections.current = None
            self._stopping.wait(RECONNECT_SECONDS)

    def _listen(self) -> None:
        bucket, prefix = split_address(f"{self._source}/")
        try:
            stream = self._client().listen_bucket_notification(bucket, prefix, events=EVENTS)
        except ValueError:  # The client knows AWS by its address.
            raise _Unsupported from None
        with stream as events:
            for event in events:
                for record in event["Records"]:
                    # Unlike in notifications that are pushed, the key is not percent-encoded.
                    self._heard(f"s3://{bucket}/{record['s3']['object']['key']}")

    def _client(self) -> Minio:
        access = self._access
        if not access.endpoint:
            raise _Unsupported
        found = None if access.anonymous else Session(access.access_key, access.secret_key).get_credentials()
        key, secret, token = found.get_frozen_credentials()[:3] if found else (None, None, None)
        server = urlsplit(access.endpoint)
        return Minio(
            endpoint=server.netloc,
            access_key=key,
            secret_key=secret,
            session_token=token,
            secure=server.scheme == "https",
            region=access.region,
            http_client=self._connections,
        )
