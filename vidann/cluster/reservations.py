"""Keeping a snapshot on the shard nodes while it is in use, whether or not it is live."""

import threading
import time
from contextlib import suppress
from math import inf

from vidann.core.errors import LibraryError, Unavailable
from vidann.settings import Settings
from vidann.storage import nodes
from vidann.storage.catalog import Catalog
from vidann.storage.leases import RENEWALS_PER_LEASE


class Reservation:
    """Lapses within a lease of being released, or of lying unused for as long as a search may wait.

    The second is for a searcher that a traceback keeps alive, which must not pin a snapshot for ever.
    """

    def __init__(self, settings: Settings, catalog: Catalog, snapshot: str) -> None:
        self._settings = settings
        self._catalog = catalog
        self._snapshot = snapshot
        self._used_at = -inf
        self._released = threading.Event()
        self.use()
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    def use(self) -> None:
        if self._idle() and not self._renew():
            raise LibraryError(f"Snapshot {self._snapshot} has been discarded. Run the step again.")
        self._used_at = time.monotonic()

    def release(self) -> None:
        self._released.set()

    def _idle(self) -> bool:
        return time.monotonic() - self._used_at > self._settings.patience_seconds

    def _renew(self) -> bool:
        with self._catalog.claim() as db:
            return nodes.want(db, self._snapshot, self._settings.lease_seconds)

    def _keep_renewing(self) -> None:
        while not self._released.wait(self._settings.lease_seconds / RENEWALS_PER_LEASE):
            if not self._idle():
                with suppress(Unavailable):
                    self._renew()
