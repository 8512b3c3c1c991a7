"""The part of the Python API for operators: removals, collection, backups, snapshots and checks."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field

from vidann.core.errors import UsageError, VidannError
from vidann.library.base import Base
from vidann.pipeline.annotate.hidden_videos import withdraw_untaught
from vidann.pipeline.care.collect import Collected, collect
from vidann.pipeline.care.doctor import Check, checked, doctor
from vidann.pipeline.care.restore import Restored, restore
from vidann.pipeline.rebuild.step import switch_snapshot
from vidann.seams import open_services
from vidann.sources import locations
from vidann.storage import backups, identities, journal, snapshots, videos, work
from vidann.storage.catalog import pages
from vidann.storage.snapshots import Snapshot


@dataclass(frozen=True, slots=True)
class Retried:
    queued: int = 0
    readmitted: list[str] = field(default_factory=list)
    """Removed videos that the next ingest will take in again."""
    unknown: list[str] = field(default_factory=list)


class Care(Base):
    def retry(self, *ids: str) -> Retried:
        """Queue set-aside videos again, all by default. Naming a removed video lets it be ingested again."""
        named = [locations.as_id(video_id) for video_id in ids]
        with self._existing().catalog.write() as db:
            found = identities.find(db, "id", named)
            readmitted = [video_id for video_id in named if videos.readmit(db, video_id)]
            known = {*readmitted, *(video.id for video in found.values())}
            queued = work.retry(db, found if ids else None)
        journal.save(self.services.catalog, self.services.objects)
        return Retried(queued, readmitted, [i for i in named if i not in known])

    def remove(self, *ids: str) -> list[str]:
        """Remove videos at once, and return the ids that were not found. Their bytes go at the next `collect`."""
        named = [locations.as_id(video_id) for video_id in ids]
        with self._existing().catalog.write() as db:
            removed = {video_id for page in pages(named) for video_id in videos.remove(db, page)}
        journal.save(self.services.catalog, self.services.objects)
        with suppress(VidannError):  # The next annotation does it too.
            withdraw_untaught(self.services)
        return [video_id for video_id in named if video_id not in removed]

    def collect(self) -> Collected:
        return collect(self._existing())

    def begin_backup(self, hours: float = 6) -> str:
        """Keep every object until `end_backup` is given this name. Dump the catalog first, then copy the objects."""
        if not 0 < hours <= backups.MAX_HOURS:
            raise UsageError(f"A backup may stay open for more than 0 and up to {backups.MAX_HOURS} hours.")
        with self._existing().catalog.write() as db:
            return backups.begin(db, hours * 3600)

    def end_backup(self, name: str) -> None:
        with self._existing().catalog.write() as db:
            backups.end(db, name)

    def restore(self, *, repair: bool = False) -> Restored:
        """Make a restored backup fit to run, and repeat the removals made since."""
        self._must_exist()
        with closing(open_services(self.settings, self._progress, restoring=True)) as services:
            return restore(services, repair=repair)

    def snapshots(self) -> list[Snapshot]:
        """The kept snapshots, newest first."""
        with self._existing().catalog.read() as db:
            return snapshots.kept(db)

    def rollback(self, snapshot: str | None = None) -> Snapshot:
        """Withdraw the live snapshot, and hold automatic publishing. `annotate` then redoes its suggestions first."""
        return switch_snapshot(self._existing(), snapshot, back=True)

    def publish(self, snapshot: str | None = None) -> Snapshot:
        """Publish a snapshot, by default the newest that was not withdrawn, and resume automatic publishing."""
        return switch_snapshot(self._existing(), snapshot, back=False)

    def doctor(self, *, repair: bool = False) -> Iterator[Check]:
        yield (catalog := checked("catalog", lambda: f"{self.services.catalog.name} is up to date."))
        if catalog.ok:
            yield from doctor(self.services, repair=repair)
