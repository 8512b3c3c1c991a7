"""Gives each upload that is new or has changed its row in the catalog, a page at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import inf

from sqlalchemy import Connection

from vidann.core.errors import InputError
from vidann.core.uploads import File, Upload
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.ingest.identity import Absences, Known
from vidann.pipeline.ingest.listing import hash_files, pages_of
from vidann.pipeline.ingest.object_memory import Outcome
from vidann.pipeline.ingest.report import Ingested, Keys
from vidann.pipeline.ingest.statements import CALLER, has_news, overruled, restate, speaker
from vidann.pipeline.services import Services
from vidann.sources import Files, locations
from vidann.storage import identities, journal, videos
from vidann.storage.catalog import pages
from vidann.storage.identities import Identity
from vidann.storage.work import Priority

FLOOD = 100
"""More new or changed videos than this at once must not hold up live uploads. In a new source, they are an archive."""

Witness = Callable[[Upload, Outcome], None]


class Intake:
    def __init__(
        self,
        services: Services,
        report: Ingested,
        *,
        dry_run: bool = False,
        backfill: bool = False,
        earlier: Ingested | None = None,
    ) -> None:
        """`earlier` tells of the sources that the same command has read before."""
        if not dry_run:
            settle_encoder(services)
        self.report = report
        self.listed = 0
        self.settled = True
        """Whether reading the same again would end the same, whatever has become of other sources."""
        self.kept_out: set[str] = set()
        """Ids of uploads that have been removed from the library."""
        self.hidden: set[str] = set()
        """Ids of uploads that could not be taken, and say that they are private."""
        self._services, self._dry_run, self._backfill = services, dry_run, backfill
        self._earlier = earlier or Ingested()
        self._absences = Absences(services.files)
        self._news, self._flood = 0, Priority.FLOOD
        self._listed_at = inf
        self._described = Keys()
        self._rivals: list[Upload] = []
        self._outcomes: list[tuple[Upload, Outcome]] = []

    def begin_listing(self, address: str, files: Files) -> None:
        """Before the uploads of a whole source, rather than a few that were announced."""
        self._absences = Absences(files)
        self._listed_at = self._services.catalog.now() if locations.scheme(address) else inf
        with self._services.catalog.read() as db:
            self._flood = Priority.FLOOD if videos.any_from(db, address) else Priority.BACKFILL

    def take(
        self, address: str, uploads: Iterator[Upload], *, narrowed: bool = True, witness: Witness | None = None
    ) -> None:
        """`witness` is told the outcome of each upload whose file could be read, once that is committed."""

        def take_page(page: list[Upload], whole: bool | None) -> None:
            self._outcomes.clear()
            self._take_page(page, whole)
            if witness:
                for upload, outcome in self._outcomes:
                    witness(upload, outcome)

        self._described = Keys()
        for page in pages_of(uploads):
            take_page(page, whole=None)
            self.listed += len(page)
            self._services.progress("Reading sources", sum(self._earlier.outcomes().values()) + self.listed, None)
        whole = not narrowed and address not in self.report.reading.incomplete
        rivals, self._rivals = self._rivals, []
        for page in pages_of(iter(rivals)):
            take_page(page, whole)
        self._hide_unusable(address)
        if not self._dry_run:
            journal.save(self._services.catalog, self._services.objects)

    @property
    def _priority(self) -> Priority:
        return Priority.BACKFILL if self._backfill else self._flood if self._news > FLOOD else Priority.LIVE

    def _take_page(self, page: list[Upload], whole: bool | None) -> None:
        """`whole` is whether the whole source was read, or None while that is not yet known."""
        catalog = self._services.catalog
        with catalog.read() as db:
            known = Known(db, page)
        changed = [upload for upload in page if not self._pass_unchanged(upload, known)]
        if not changed:
            return
        contents = {video.file: video.content for video in known.videos.values() if video.file and video.content}
        unread = {upload.file: None for upload in changed if upload.file and upload.file not in contents}
        contents |= hash_files(self._services, list(unread), self.report.reading)
        readable = [upload for upload in changed if not upload.file or upload.file in contents]
        self.settled &= len(readable) == len(changed)
        self._look_for_old_files(readable, contents)
        with catalog.write() as db:
            self._store(db, readable, contents, whole)
            if self._dry_run:
                db.rollback()

    def _look_for_old_files(self, uploads: list[Upload], contents: dict[File, str]) -> None:
        """Ahead of the transaction, so that other writers do not wait on a bucket."""
        self._absences.forget()
        hashes = [contents[upload.file] for upload in uploads if upload.file]
        with self._services.catalog.read() as db:
            if not identities.with_contents(db, hashes):
                return
            known = Known(db, uploads, hashes)
        for upload in uploads:
            if upload.file and not known.in_place(upload):
                known.moved(upload, contents[upload.file], self._absences.is_gone)

    def _pass_unchanged(self, upload: Upload, known: Known) -> bool:
        key = known.by_name(upload)
        if key is None:
            return False
        video = known.videos[key]
        same_name = video.id == upload.id or not upload.named
        if not same_name or upload.file not in (None, video.file) or has_news(upload, video):
            return False
        self._count_as(key, upload, "unchanged")
        return True

    def _store(self, db: Connection, uploads: list[Upload], contents: dict[File, str], whole: bool | None) -> None:
        hashes = [contents[upload.file] for upload in uploads if upload.file]
        known = Known(db, uploads, hashes)
        removed = {row.content or row.id: row.id for row in identities.removed(db, [u.id for u in uploads], hashes)}
        removed_ids = set(removed.values())
        for upload in uploads:
            # What was removed, or contests another file's id, comes back at every listing and is no news.
            fresh = known.by_name(upload) is None or known.in_place(upload)
            kept_out = upload.id in removed_ids or (upload.file and contents[upload.file] in removed)
            self._news += bool(fresh and not kept_out)
        new = []
        for upload in uploads:
            content = contents[upload.file] if upload.file else None
            key = known.by_name(upload)
            if key is None and content:
                key = known.moved(upload, content, self._absences.is_gone)
            if content:  # Another file may take a removed video's id, but the same may not come back under another.
                was = removed.get(content) or removed.get(upload.id)
            else:
                was = upload.id if upload.id in removed_ids else None
            if was and (key is None or content not in (None, known.videos[key].content)):
                self.report.count_removed(was)
                self.kept_out.add(upload.id)
                self._outcomes.append((upload, Outcome(removed=was)))
                self._keep_privacy(upload)
            elif key is None:
                identity = Identity(upload.id, upload.named, upload.source, upload.file, content)
                new.append((upload, restate(upload, identity)))
            else:
                try:
                    self._update(db, known, key, upload, content, whole)
                except InputError as clash:
                    self.report.reading.problem(f"{upload.origin}: {clash}")
                    self._outcomes.append((upload, Outcome(refusal=str(clash))))
                    self._keep_privacy(upload)
        keys = videos.add(db, [row for _, row in new], self._priority)
        for key, (upload, _) in zip(keys, new, strict=True):
            self._count_as(None if self._dry_run else key, upload, "new")

    def _update(
        self, db: Connection, known: Known, key: int, upload: Upload, content: str | None, whole: bool | None
    ) -> None:
        old = new = known.videos[key]
        if old.touched_at > self._listed_at and not self._has_met(key):
            # The listener has heard something newer than this listing, such as a sidecar that makes it private.
            self.report.unchanged += 1
            self.report.keys.add(key)
            self._keep_privacy(upload)
            return
        elsewhere = upload.file and old.file and upload.file.location != old.file.location
        if elsewhere and old.file and content != old.content:
            # Either the source now gives this id another file, or two files claim it. Only its end can tell.
            if whole is None:
                self._rivals.append(upload)
                self.settled = False
                return
            given_up = (whole and old.source == upload.source) or (upload.named and self._absences.is_deleted(old.file))
            if self._has_met(key) or not given_up:
                raise InputError(
                    f"the id {upload.id!r} already belongs to another file, {old.file.location}. "
                    "Give one of them a different id in a sidecar or a manifest, or remove the old video."
                )
        if upload.file and (not elsewhere or content != old.content or self._absences.is_gone(old)):
            new = replace(new, file=upload.file, content=content)
            if elsewhere or not old.file:
                new = replace(new, source=upload.source, id=old.id if old.named else upload.id)
        if upload.named and not old.named:
            new = replace(new, id=upload.id, named=True)
        stored = metadata = videos.metadata_of(videos.describe(db, [key])[key])
        if has_news(upload, old):
            if upload.metadata and key in self._described:
                raise InputError(f"the id {upload.id!r} came before with other details, which stand. Keep one of them.")
            for difference in overruled(upload, old, stored):
                self.report.reading.note(f"{upload.origin}: {difference}")
            new, metadata = restate(upload, new, stored)
        if new != old:
            videos.relocate(db, key, old, new, self._priority)
            known.remember(key, new)
        videos.edit(db, key, metadata, self._priority)
        moved = new.id != old.id or (elsewhere and new.file != old.file)
        changes = {"replaced": new.replaces(old), "moved": moved, "edited": metadata != stored}
        self._count_as(key, upload, next((outcome for outcome, did in changes.items() if did), "unchanged"))

    def _has_met(self, key: int) -> bool:
        return key in self.report.keys or key in self._earlier.keys

    def _keep_privacy(self, upload: Upload) -> None:
        if upload.metadata and upload.metadata.private:
            self.report.reading.private_ids.add(upload.id)

    def _hide_unusable(self, source: str) -> None:
        """An upload that could not be taken still makes its video private."""
        for page in pages(() if self._dry_run else self.report.reading.private_ids):
            with self._services.catalog.write() as db:
                for key, old in identities.find(db, "id", page).items():
                    stored = videos.metadata_of(videos.describe(db, [key])[key])
                    if stored.private and old.stated_by.get("private") == CALLER:
                        continue
                    new = replace(old, declared="", stated_by={**old.stated_by, "private": speaker(source)})
                    if new != old:
                        videos.relocate(db, key, old, new, self._priority)
                    videos.edit(db, key, replace(stored, private=True), self._priority)
        self.hidden, self.report.reading.private_ids = self.report.reading.private_ids, set()

    def _count_as(self, key: int | None, upload: Upload, outcome: str) -> None:
        setattr(self.report, outcome, getattr(self.report, outcome) + 1)
        self._outcomes.append((upload, Outcome(key)))
        if key is not None:
            self.report.keys.add(key)
            if upload.metadata:
                self._described.add(key)

    def count_recalled(self, outcome: Outcome) -> None:
        self.listed += 1
        if outcome.key is None:
            self.report.count_removed(outcome.removed)
        else:
            self.report.unchanged += 1
            self.report.keys.add(outcome.key)
            self._described.add(outcome.key)
