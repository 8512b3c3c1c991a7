"""The only place that chooses a side of each seam. The cluster's side is imported only if the settings ask for it."""

from pathlib import Path
from typing import TYPE_CHECKING

from vidann.core.errors import LibraryError, Unavailable, UsageError
from vidann.pipeline.services import Progress, Runner, Searchers, Services, no_progress
from vidann.processes.runner import LocalRunner
from vidann.settings import Settings
from vidann.sources import Files
from vidann.sources.buckets import Buckets
from vidann.sources.uploaded import UploadedFiles
from vidann.storage import backups, journal, originals
from vidann.storage.catalog import Catalog, postgres_catalog, sqlite_catalog
from vidann.storage.objects import AREAS, FolderStore, ObjectStore
from vidann.storage.s3_store import S3Store
from vidann.storage.snapshots import Snapshot

if TYPE_CHECKING:
    from vidann.core.neighbours import Searcher

SQLITE_FILE = "catalog.sqlite"


def library_exists(settings: Settings) -> bool:
    return bool(settings.database_url) or (settings.home / SQLITE_FILE).exists()


def open_services(settings: Settings, progress: Progress = no_progress, *, restoring: bool = False) -> Services:
    try:
        catalog, objects = _catalog(settings), _objects(settings)
        runner, searchers = _runner(settings), _searchers(settings, catalog, objects)
    except ModuleNotFoundError as error:
        raise UsageError(f"These settings need {error.name}. Install vidann with its `cluster` extra.") from error
    catalog.upgrade()
    with catalog.read() as db:
        if backups.awaits_restore(db) and not restoring:
            raise LibraryError(
                f"{catalog.name} was restored from a dump, and may hold videos that have been removed since. "
                "Copy back the objects and the newest journal, then run `vidann restore`."
            )
    if not restoring and not settings.object_store:  # Some services cannot reach a bucket. Their set-up checks it.
        journal.require_current(catalog, objects)
    uploaded = UploadedFiles(settings.store_address(), settings.store_access())
    files = Files({"s3": source_buckets(settings), originals.SCHEME: uploaded})
    return Services(settings, catalog, objects, runner, searchers, files, progress)


def _catalog(settings: Settings) -> Catalog:
    if settings.database_url:
        return postgres_catalog(settings.database_url.get_secret_value(), settings.lease_seconds)
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"{settings.home} cannot hold a library: {error.strerror}. Choose another --home.") from error
    return sqlite_catalog(settings.home / SQLITE_FILE)


def _objects(settings: Settings) -> ObjectStore:
    if settings.object_store:
        return S3Store(settings.object_store, settings.store_access(), settings.home / "cache")
    return FolderStore(Path(settings.store_address()))


def source_buckets(settings: Settings) -> Buckets:
    areas = (*AREAS, journal.AREA)
    own = [f"{settings.object_store.rstrip('/')}/{area}/" for area in areas] if settings.object_store else []
    return Buckets(settings.sources_access(), own)


def _runner(settings: Settings) -> Runner:
    if not settings.broker_url:
        return LocalRunner(settings)
    from vidann.cluster.runner import CeleryRunner

    return CeleryRunner(settings)


def _searchers(settings: Settings, catalog: Catalog, objects: ObjectStore) -> Searchers:
    if not settings.broker_url:
        return LocalSearchers(objects)
    from vidann.cluster.shards import NodeSearchers

    return NodeSearchers(settings, catalog, objects)


class LocalSearchers:
    """Shards memory-mapped in this process."""

    def __init__(self, objects: ObjectStore) -> None:
        self._objects = objects

    def open(self, snapshot: Snapshot) -> "Searcher":
        from vidann.storage.indexes import open_local_searcher

        return open_local_searcher(self._objects, snapshot)

    def preload(self, snapshot: Snapshot) -> None:
        """Each process maps what it needs in moments, so there is nothing to wait for."""

    def check(self) -> str:
        return "Mapped by each process that searches."
