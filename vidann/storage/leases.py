"""Leases: a holder renews its own while it lives, and whatever it has claimed is freed when it stops."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from sqlalchemy import delete, insert, select, update

from vidann.core.errors import Unavailable, disk_errors
from vidann.storage.catalog import Catalog, Now
from vidann.storage.schema import leases, snapshots, work

RENEWALS_PER_LEASE = 4


@contextmanager
def hold_lease(catalog: Catalog, seconds: float) -> Iterator[str]:
    """Yield the token of a lease that is renewed in the background until the block ends."""
    token = uuid4().hex
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(seconds / RENEWALS_PER_LEASE):
            with suppress(Unavailable), catalog.claim() as db:
                db.execute(update(leases).where(leases.c.token == token).values(expires_at=Now() + seconds))

    with ExitStack() as stack:
        if catalog.locks:
            with disk_errors(catalog.locks):
                lock = FileLock(catalog.locks / token).acquire().lock
            stack.callback(_discard, catalog.locks / token)
            stack.callback(lock.release)
        with catalog.claim() as db:
            db.execute(insert(leases).values(token=token, expires_at=Now() + seconds))
        stack.callback(_end, catalog, token, abandoned=False)
        stack.callback(finished.set)
        threading.Thread(target=renew, daemon=True).start()
        yield token


def expire_leases(catalog: Catalog) -> int:
    """Free what dead and stalled holders had claimed, and return how many there were."""
    with catalog.read() as db:
        held = db.execute(select(leases.c.token, leases.c.expires_at < Now())).all()
    over = [token for token, expired in held if expired or (catalog.locks and _is_free(catalog.locks / token))]
    for token in over:
        _end(catalog, token, abandoned=True)
    return len(over)


def discard_stray_locks(catalog: Catalog, before: float) -> None:
    """A holder that is killed just before its lease begins, or just after it ends, leaves a file that no row names."""
    for lock in catalog.locks.glob("?" * len(uuid4().hex)) if catalog.locks else []:
        with suppress(OSError):
            if lock.stat().st_mtime < before:
                _is_free(lock)


def _is_free(lock: Path) -> bool:
    """The system releases a dead process's file locks at once, long before its lease would expire."""
    try:
        FileLock(lock, blocking=False).acquire().lock.release()
    except OSError:  # It is held, or the disk cannot tell.
        return False
    _discard(lock)
    return True


def _discard(lock: Path) -> None:
    with suppress(OSError):
        lock.unlink()


def _end(catalog: Catalog, token: str, *, abandoned: bool) -> None:
    # During an outage the lease is left to expire.
    with suppress(Unavailable), catalog.write() as db:
        db.execute(delete(leases).where(leases.c.token == token))
        db.execute(update(work).where(work.c.lease == token).values(lease=None, tries=work.c.tries + int(abandoned)))
        db.execute(update(snapshots).where(snapshots.c.lease == token).values(lease=None))
