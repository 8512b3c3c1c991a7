"""Requests to an S3 server, and what their failures mean. The object store and the sources both use it."""

import base64
import hashlib
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from vidann.core.errors import Outage, Unavailable

# Together they end an outage in well under the time after which a decoder counts as stalled.
CONNECT_SECONDS, READ_SECONDS, ATTEMPTS = 4, 10, 2
CONNECTIONS = 32

_BAD_KEYS = {"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "RequestTimeTooSkewed"}
_BAD_LINE = {"RequestTimeout", "IncompleteBody", "BadDigest", "XAmzContentSHA256Mismatch"}
"""The request was cut or garbled on its way. AWS sends these with status 400."""
_TRY_LATER = {408, 429}


@dataclass(frozen=True, slots=True)
class Access:
    """A server, and the keys that belong to it."""

    endpoint: str | None = None
    region: str | None = None
    access_key: str | None = field(default=None, repr=False)
    secret_key: str | None = field(default=None, repr=False)
    anonymous: bool = False
    settings: str = "VIDANN_S3_*"
    """What a message tells the user to check."""


class Refused(Unavailable):
    """The server is up, and said no to this one request."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class Part(NamedTuple):
    """Some of an object's bytes, and facts about the whole."""

    data: bytes
    size: int
    etag: str
    metadata: dict[str, str]


class Listed(NamedTuple):
    key: str
    size: int
    etag: str
    written_at: float
    age: float
    """In seconds, by the server's own clock, and never too high."""


class Page(NamedTuple):
    objects: list[Listed]
    is_last: bool


def split_address(address: str) -> tuple[str, str]:
    """The bucket and the key. Nothing is percent-decoded, just as in the AWS command line."""
    bucket, _, key = address.partition("://")[2].partition("/")
    return bucket, key


class S3:
    """Imports boto3 and connects only on first use, which is after any fork."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self._client: Any = None
        self._turn = threading.Lock()

    def read(self, address: str, start: int = 0, end: int | None = None, etag: str = "") -> Part:
        """The bytes of a range, fewer only where the object ends. With `etag`, only from that version."""
        bucket, key = split_address(address)
        wanted = {"Bucket": bucket, "Key": key} | ({"IfMatch": f'"{etag}"'} if etag else {})
        with self.request(address) as client:
            from botocore.exceptions import ClientError

            try:
                answer = client.get_object(**wanted, Range=f"bytes={start}-{'' if end is None else end - 1}")
            except ClientError as error:
                if error.response["ResponseMetadata"].get("HTTPStatusCode") == 500:
                    # A server that can still list has lost this object alone, which must not stop the others.
                    client.list_objects_v2(Bucket=bucket, Prefix=key, MaxKeys=1)
                    raise Refused(
                        f"{address} cannot be read by its server. Upload it again.", "InternalError"
                    ) from None
                if error.response["Error"].get("Code") != "InvalidRange":
                    raise
                answer, data = client.head_object(**wanted), b""
            else:
                with closing(answer["Body"]) as body:
                    data = body.read()
        size = int(answer.get("ContentRange", "").rpartition("/")[2] or answer["ContentLength"])
        if len(data) != len(range(size)[start:end]):
            raise self._outage(address, "it sent another range than was asked for")
        return Part(data, size, answer.get("ETag", "").strip('"'), answer.get("Metadata", {}))

    def pages(self, prefix: str, *, deep: bool = True, size: int = 1000) -> Iterator[Page]:
        """The objects whose addresses start with `prefix`. Unless `deep`, none from a folder below it."""
        from email.utils import parsedate_to_datetime

        bucket, start = split_address(prefix)
        wanted = {"Bucket": bucket, "Prefix": start, "MaxKeys": size} | ({} if deep else {"Delimiter": "/"})
        with self.request(prefix) as client:
            for answer in client.get_paginator("list_objects_v2").paginate(**wanted):
                # boto3 reads any well-formed page as a listing, and ends without a word if it is given no token.
                if answer.get("IsTruncated", True) and not answer.get("NextContinuationToken"):
                    raise self._outage(prefix, "its answer is not a whole ListObjectsV2 listing")
                now = parsedate_to_datetime(answer["ResponseMetadata"]["HTTPHeaders"]["date"]).timestamp()
                yield Page([_listed(item, now) for item in answer.get("Contents", ())], not answer.get("IsTruncated"))

    @contextmanager
    def request(self, address: str) -> Iterator[Any]:
        """boto3's client, with its errors turned into ours. Its own messages are left out: they can quote keys."""
        try:
            from botocore import exceptions
        except ModuleNotFoundError:
            raise Outage(f"{address} needs boto3. Install vidann with its `cluster` extra.") from None
        from botocore.parsers import ResponseParserError
        from urllib3.exceptions import HTTPError

        try:
            yield self._connect()
        except exceptions.ClientError as error:
            status = error.response["ResponseMetadata"].get("HTTPStatusCode", 500)
            raise self._failure(address, status, error.response["Error"].get("Code") or str(status)) from None
        except exceptions.ParamValidationError:
            raise Refused("An s3:// address is not valid. Write it as s3://BUCKET/KEY.", "Invalid") from None
        except (exceptions.BotoCoreError, ResponseParserError, HTTPError) as error:
            raise self._outage(address, type(error).__name__) from None

    def _connect(self) -> Any:
        with self._turn:
            self._client = self._client or self._new_client()
            return self._client

    def _new_client(self) -> Any:
        from boto3 import Session
        from botocore import UNSIGNED
        from botocore.config import Config

        access = self.access
        config = Config(
            connect_timeout=CONNECT_SECONDS,
            read_timeout=READ_SECONDS,
            retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
            max_pool_connections=CONNECTIONS,
            signature_version=UNSIGNED if access.anonymous else None,
            # Older servers refuse the newer checksums, and all that vidann stores carries its own.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        try:
            session = Session(access.access_key, access.secret_key, region_name=access.region)
            client = session.client("s3", endpoint_url=access.endpoint, config=config)
        except ValueError:
            raise Outage(f"Check {access.settings}: write the endpoint as https://HOST or http://HOST:PORT.") from None
        client.meta.events.register("before-sign.s3.DeleteObjects", _add_md5)
        return client

    def _failure(self, address: str, status: int, code: str) -> Unavailable:
        if status >= 500 or status in _TRY_LATER or code in _BAD_KEYS | _BAD_LINE:
            return self._outage(address, code)
        cause = {
            "NoSuchKey": "is not there. Check its name",
            "NoSuchBucket": "is in a bucket that does not exist. Check its name, or create it",
            "PreconditionFailed": "changed while it was being read. Ingest it again",
        }.get(code, f"was refused by the server ({code}). Check {self.access.settings}, and what those keys may do")
        return Refused(f"{address} {cause}.", code)

    def _outage(self, address: str, cause: str) -> Outage:
        server = urlsplit(self.access.endpoint or "//AWS").netloc.rpartition("@")[2]
        return Outage(
            f"{address}: the S3 server at {server} cannot be used ({cause}). "
            f"Check that it is running and has space, and check {self.access.settings}."
        )


def _add_md5(request: Any, **_: Any) -> None:
    """Since 1.36 boto3 sends only a CRC with a deletion, whatever it is told, and many servers insist on the MD5."""
    del request.headers["Content-MD5"]  # A repeated request is signed again.
    digest = hashlib.md5(request.body, usedforsecurity=False).digest()
    request.headers["Content-MD5"] = base64.b64encode(digest).decode()


def _listed(item: dict[str, Any], now: float) -> Listed:
    written_at = item["LastModified"].timestamp()
    age = max(0, int(now) - int(written_at) - 1)  # Either time may have been cut to whole seconds.
    return Listed(item["Key"], item["Size"], item.get("ETag", "").strip('"'), written_at, age)
