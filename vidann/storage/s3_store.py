"""The object store in a bucket."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from vidann.core.errors import Unavailable, disk_errors
from vidann.storage.cache import Cache
from vidann.storage.catalog import pages
from vidann.storage.objects import MissingObject, StoredObject
from vidann.storage.s3 import S3, Access, Refused, split_address

DOWNLOAD_BYTES = 32 << 20
"""The most that a download holds in memory."""


class S3Store:
    def __init__(self, address: str, access: Access, cache: Path) -> None:
        self.name = address.rstrip("/")
        self._bucket, self._prefix = split_address(f"{self.name}/")
        self._s3 = S3(access)
        self._cache = Cache(cache)

    def prepare(self) -> None:
        try:
            next(self._s3.pages(f"{self.name}/", size=1))
        except Refused as error:
            if error.code != "NoSuchBucket":
                raise
            self.create_bucket()
            # On a SeaweedFS that has just started, a bucket's first write is slow, and others beside it can fail.
            self.put("scratch/setup/first", b"written")
            self.delete(["scratch/setup/first"])

    def create_bucket(self) -> None:
        with self._s3.request(self.name) as client:
            region = client.meta.region_name
            # AWS refuses to be told its default region.
            place = {"CreateBucketConfiguration": {"LocationConstraint": region}}
            try:
                client.create_bucket(Bucket=self._bucket, **({} if region in {"us-east-1", "aws-global"} else place))
            except (client.exceptions.BucketAlreadyOwnedByYou, client.exceptions.BucketAlreadyExists):
                client.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix, MaxKeys=1)  # It may be a stranger's.

    def put(self, key: str, data: bytes) -> None:
        with self._s3.request(self._address(key)) as client:
            client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=data)

    def put_stream(self, key: str, stream: BinaryIO) -> None:
        """In parts, if it is large. boto3 abandons them on an error."""
        with self._s3.request(self._address(key)) as client:
            client.upload_fileobj(stream, self._bucket, self._prefix + key)

    def get(self, key: str, start: int = 0, end: int | None = None) -> bytes:
        with self._must_exist(key):
            # HTTP has no empty range.
            data = self._s3.read(self._address(key), start, None if end is None else max(end, start + 1)).data
        return b"" if end == start else data

    def path(self, key: str) -> Path:
        address = self._address(key)
        with self._must_exist(key):
            _, size, etag, _ = self._s3.read(address, 0, 1)
            blocks = (
                self._s3.read(address, at, at + DOWNLOAD_BYTES, etag).data for at in range(0, size, DOWNLOAD_BYTES)
            )
            with disk_errors(self._cache.folder):
                return self._cache.find(address, etag) or self._cache.add(address, etag, blocks)

    def drop_copy(self, key: str) -> None:
        self._cache.drop([self._address(key)])

    def list(self, prefix: str) -> Iterator[StoredObject]:
        for page in self._s3.pages(self._address(prefix)):
            for item in page.objects:
                if not item.key.endswith("/"):
                    yield StoredObject(item.key.removeprefix(self._prefix), item.size, item.written_at)

    def delete(self, keys: Iterable[str]) -> None:
        for page in pages(keys):
            self._cache.drop(map(self._address, page))
            with self._s3.request(self.name) as client:
                named = [{"Key": self._prefix + key} for key in page]
                answer = client.delete_objects(Bucket=self._bucket, Delete={"Objects": named, "Quiet": True})
            for fault in answer.get("Errors", ()):
                if fault["Code"] != "NoSuchKey":
                    raise Unavailable(
                        f"s3://{self._bucket}/{fault['Key']} could not be deleted ({fault['Code']}). "
                        "Let the library's keys delete objects."
                    )

    def _address(self, key: str) -> str:
        return f"{self.name}/{key}"

    @contextmanager
    def _must_exist(self, key: str) -> Iterator[None]:
        try:
            yield
        except Refused as error:
            if error.code == "NoSuchKey":
                raise MissingObject(key, self.name) from None
            raise
