"""The library's visual words. Keyframes are stored under the identity of the codebook that counted them."""

import hashlib

from sqlalchemy import Connection, delete, exists, insert, select, update

from vidann.features.keyframes import RECIPE
from vidann.storage.catalog import Now, Record, library_state
from vidann.storage.schema import codebooks, snapshots
from vidann.storage.work import KEYFRAMES

_CURRENT = codebooks.c.replaced_at.is_(None)
_USABLE = codebooks.c.recipe == RECIPE
# A snapshot that was begun before a codebook was replaced may hold detectors that need it.
_SNAPSHOT_NEEDING = exists().where(snapshots.c.started_at <= codebooks.c.replaced_at)


def current(db: Connection) -> Record | None:
    """Its `identity`, whether it is `in_use`, and how many `videos` it was learnt from."""
    return db.execute(select(*codebooks.c["identity", "in_use", "videos"]).where(_CURRENT, _USABLE)).first()


def in_use(db: Connection) -> list[str]:
    """Those that new uploads get keyframes for: the current one, and a replaced one while its detectors are live."""
    serving = _SNAPSHOT_NEEDING.where(snapshots.c.id == library_state(db).snapshot)
    wanted = select(codebooks.c.identity).where(codebooks.c.in_use, _USABLE, _CURRENT | serving)
    return list(db.scalars(wanted.order_by(codebooks.c.identity)))


def words(db: Connection, identity: str) -> bytes:
    return bytes(db.execute(select(codebooks.c.words).where(codebooks.c.identity == identity)).scalar_one())


def add(db: Connection, words: bytes, videos: int) -> None:
    """Make these the current words."""
    identity = KEYFRAMES + hashlib.sha256(b"%d:%b" % (RECIPE, words)).hexdigest()[:8]
    db.execute(delete(codebooks).where(codebooks.c.identity == identity))
    db.execute(update(codebooks).where(_CURRENT).values(replaced_at=Now()))
    db.execute(insert(codebooks).values(identity=identity, recipe=RECIPE, words=words, videos=videos, in_use=False))


def set_in_use(db: Connection, used: bool) -> None:
    db.execute(update(codebooks).values(in_use=used))


def forget_replaced(db: Connection) -> list[str]:
    """Delete those that no snapshot can need, and return the others."""
    db.execute(delete(codebooks).where(~_CURRENT, ~_SNAPSHOT_NEEDING))
    return list(db.scalars(select(codebooks.c.identity)))
