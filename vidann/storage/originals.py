"""Uploaded files, the only videos whose bytes the library keeps.

Each is named after the lease under which it was written. So no name is used twice, and collection can tell one that is
still on its way from one that no video has any more.
"""

import re
from collections.abc import Collection

from sqlalchemy import Connection, func, select

from vidann.storage import backups
from vidann.storage.schema import leases, videos

AREA = "originals"
UNCLAIMED = "unclaimed"
"""Where a restore puts those that its catalog does not know. Only the operator deletes them."""
SCHEME = "library"
"""Of a location in the object store, which stays true when the library is moved or restored elsewhere."""

_LOCATION = re.compile(rf"{SCHEME}://({AREA}/[0-9a-f]{{32}})")


def key(lease: str) -> str:
    return f"{AREA}/{lease}"


def leases_of(keys: Collection[str]) -> list[str]:
    """Those that wrote whole files."""
    return [one.removeprefix(key("")) for one in keys if key_at(location(one))]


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


def count(db: Connection) -> int:
    return db.execute(select(func.count()).where(videos.c.location.startswith(location(AREA)))).scalar_one()


def named(db: Connection, keys: Collection[str]) -> set[str]:
    by_location = {location(one): one for one in keys}
    return {by_location[one] for one in db.scalars(select(videos.c.location).where(videos.c.location.in_(by_location)))}


def unused(db: Connection, keys: Collection[str]) -> list[str]:
    """None while a backup is open, since its dump may name them."""
    return [] if backups.any_open(db) else sorted(set(keys) - held(db, keys) - named(db, keys))
