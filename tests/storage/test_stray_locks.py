import os
from math import inf

from vidann import Library
from vidann.storage.leases import discard_stray_locks, expire_leases, hold_lease


def test_collection_deletes_the_lock_of_a_holder_that_died_without_a_lease(tmp_path):
    with Library(tmp_path, encoder="jec") as library, hold_lease(catalog := library.services.catalog, 600) as token:
        (stray := catalog.locks / ("0" * len(token))).touch()
        os.utime(stray, (0, 0))
        library.collect()
        assert not stray.exists()
        discard_stray_locks(catalog, inf)
        assert expire_leases(catalog) == 0
