"""Uploaded files, the only videos whose bytes the library keeps.

Each is named after the lease under which it was written. So no name is used twice, and collection can tell one that is
still on its way from one that no video has any more.
"""

import re
from collections.abc import Collection

from sqlalchemy import Connection, select

from vidann.storage import backups
from vidann.storage.schema import leases, videos

AREA = "originals"
SCHEME = "library"
"""Of a location in the object store, which stays true when the library is moved or restored elsewhere."""

_LOCATION = re.compile(rf"{SCHEME}://({AREA}/[0-9a-f]{{32}})")


def key(lease: str) -> str:
    return f"{AREA}/{lease}"


def location(key: str) -> str:
    return f"{SCHEME}://{key}"


def key_at(location: str) -> str | None:
    """None for any location but an uploaded file's."""
    found = _LOCATION.fullmatch(location)
    return found and found[1]


def held(db: Connection, keys: Collection[str]) -> set[str]:
    """Those of the keys that are being written. A folder's draft is the key with an ending."""
    writing = {key(token) for token in db.scalars(select(leases.c.token))}
    return {one for one in keys if one.partition(".")[0] in writing}


def unused(db: Connection, keys: Collection[str]) -> list[str]:
    """None while a backup is open, since its dump may name them."""
    if backups.any_open(db):
        return []
    named = set(db.scalars(select(videos.c.location).where(videos.c.location.in_([location(one) for one in keys]))))
    writing = held(db, keys)
    return [one for one in keys if one not in writing and location(one) not in named]
