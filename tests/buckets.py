"""Filling a test's bucket, and counting the requests that vidann makes."""

import json
from contextlib import contextmanager
from unittest.mock import patch

from botocore.client import BaseClient
from sqlalchemy import select

from vidann.storage.s3 import Access
from vidann.storage.schema import videos, work


def access_to(bucket, **changed):
    return Access(**{name.removeprefix("s3_"): value for name, value in bucket.settings.items()} | changed)


def put(bucket, key, content=None, **metadata):
    """A dictionary is written as JSON, and by default the key is the content."""
    body = content if isinstance(content, bytes) else json.dumps(content or key).encode()
    bucket.client.put_object(Bucket=bucket.name, Key=key, Body=body, Metadata=metadata)
    return f"s3://{bucket.name}/{key}"


@contextmanager
def requests_made():
    """The names of this process's requests, which still go to the real server."""
    names, real = [], BaseClient._make_api_call

    def call(client, name, arguments):
        names.append(name)
        return real(client, name, arguments)

    with patch.object(BaseClient, "_make_api_call", call):
        yield names


def catalogued(library):
    with library.services.catalog.read() as db:
        return {row.id: row for row in db.execute(select(videos))}


def priorities(library):
    with library.services.catalog.read() as db:
        return dict(db.execute(select(videos.c.id, work.c.priority).join(work)).all())
