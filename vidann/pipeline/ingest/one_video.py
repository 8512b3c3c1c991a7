"""One video at a time, from a caller instead of a source: an upload, a registered file, or an edit."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import file_digest
from io import SEEK_END, BufferedIOBase
from typing import BinaryIO, Literal, cast

from sqlalchemy import Connection

from vidann.core.errors import Conflict, InputError, Removed, TooLarge, Unavailable, VidannError
from vidann.core.uploads import File, Metadata, Upload
from vidann.pipeline.annotate.hidden_videos import withdraw_untaught
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.ingest.identity import Known
from vidann.pipeline.ingest.statements import CALLER, amend
from vidann.pipeline.services import Services
from vidann.settings import Settings
from vidann.sources import content_hash, locations
from vidann.sources.files import unavailable
from vidann.storage import identities, journal, originals, videos
from vidann.storage.identities import Identity
from vidann.storage.leases import hold_lease
from vidann.storage.work import Priority


@dataclass(frozen=True, slots=True)
class Received:
    id: str
    outcome: Literal["new", "replaced", "edited", "unchanged"]
    """Only a `new` or a `replaced` file is decoded."""


def upload(services: Services, video_id: str, stream: BinaryIO, said: Metadata) -> Received:
    if not (size := stream.seek(0, SEEK_END)):
        raise InputError("The upload is empty. Send the file's bytes.")
    check_size(size, services.settings)
    content = content_hash(stream, size)
    stream.seek(0)
    # Of all the bytes, since samples cannot vouch that two large uploads are the same.
    stamp = file_digest(cast(BufferedIOBase, stream), "sha256").hexdigest()
    settle_encoder(services)
    with services.catalog.read() as db:
        _, old = _find(db, video_id, File("", size, stamp), content)
    if old and old.file and _is_same(old, size, stamp, content) and services.files.stat(old.file.location):
        return _store(services, video_id, said)
    with hold_lease(services.catalog, services.settings.lease_seconds) as lease:
        key = originals.key(lease)
        with services.catalog.write() as db:
            journal.note_upload(db, lease)
        stream.seek(0)
        services.objects.put_stream(key, stream)
        # If another request's copy came first, this one waits for the next collection.
        return _store(services, video_id, said, File(originals.location(key), size, stamp), content, lost=old)


def register(services: Services, video_id: str, location: str | None, said: Metadata) -> Received:
    """Without a location, a new video is text only, and a known one keeps its file."""
    settle_encoder(services)
    if location is None:
        return _store(services, video_id, said)
    if not (file := services.files.stat(location)):
        raise InputError(f"{locations.shown(location)} is not there. Write the file first, then register it.")
    try:
        with services.files.open(location) as stream:
            content = content_hash(stream, file.size)
    except OSError as error:
        raise unavailable(location, error) from error
    return _store(services, video_id, said, file, content)


def edit(services: Services, video_id: str, said: Metadata, release: Collection[str]) -> Received:
    with services.catalog.write() as db:
        key, old = _find(db, video_id)
        if not old:
            raise identities.missing(db, video_id)
        received = _update(db, key, old, old, said, release)
    return _follow_up(services, received, said)


def check_size(size: int, settings: Settings) -> None:
    if size > settings.upload_limit_mb << 20:
        raise TooLarge(
            f"The file is larger than the limit of {settings.upload_limit_mb:,} MB. "
            "Register its path instead, or raise VIDANN_UPLOAD_LIMIT_MB."
        )


def _store(
    services: Services,
    video_id: str,
    said: Metadata,
    file: File | None = None,
    content: str | None = None,
    lost: Identity | None = None,
) -> Received:
    """All is decided in one writer's turn, so two requests at once have the effect of one after the other."""
    with services.catalog.write() as db:
        key, old = _find(db, video_id, file, content)
        uploaded = file and originals.key_at(file.location)
        if uploaded and not originals.held(db, [uploaded]):
            raise Unavailable("The upload stalled for so long that it may have been collected. Send it again.")
        if not old:
            videos.add(db, [amend(said, Identity(video_id, True, CALLER, file, content))], Priority.LIVE)
            received = Received(video_id, "new")
        else:
            new = old if old.id == video_id else replace(old, id=video_id, named=True)
            if file and uploaded:
                same = _is_same(old, file.size, file.stamp, content)
                if not same or (lost and lost.file == old.file):
                    new = replace(new, source=CALLER, file=file, content=content)
                    old = old if same else replace(old, content=None)
            elif file and (not old.file or old.source == CALLER):
                new = replace(new, source=CALLER, file=file, content=content)
            elif file and old.file and file.location == old.file.location:
                new = replace(new, file=file, content=content)
            received = _update(db, key, old, new, said)
    return _follow_up(services, received, said)


def _follow_up(services: Services, received: Received, said: Metadata) -> Received:
    """Only a video that was there before can have taught anything."""
    journal.save(services.catalog, services.objects)
    if said.private and received.outcome not in ("new", "unchanged"):
        with suppress(VidannError):  # The next annotation does it too.
            withdraw_untaught(services)
    return received


def _find(
    db: Connection, video_id: str, file: File | None = None, content: str | None = None
) -> tuple[int, Identity | None]:
    """The video that a request is about, if there is one. Raises if the request may not be taken."""
    asked = Upload(video_id, True, CALLER, CALLER, file, None)
    known = Known(db, [asked])
    key = known.by_name(asked)
    old = None if key is None else known.videos[key]
    new_bytes = [content] if content and not (old and old.content == content) else []
    for was, _ in identities.removed(db, [] if old else [video_id], new_bytes):
        if was == video_id and not old:
            raise identities.missing(db, video_id)
        raise Removed(f"This file was removed, as the video {was!r}. A retry that names that id lets it in again.")
    if file and new_bytes and old and old.file and old.source != CALLER and file.location != old.file.location:
        raise Conflict(
            f"The id {video_id!r} belongs to a file in a source, which the next ingest would bring back. "
            "Replace the file there, or choose another id."
        )
    return key or 0, old


def _is_same(video: Identity, size: int, stamp: str, content: str | None) -> bool:
    if video.file and originals.key_at(video.file.location):
        return (video.file.size, video.file.stamp) == (size, stamp)
    return video.content == content


def _update(
    db: Connection, key: int, old: Identity, new: Identity, said: Metadata, release: Collection[str] = ()
) -> Received:
    stored = videos.metadata_of(videos.describe(db, [key])[key])
    new, metadata = amend(said, new, stored, release)
    if new != old:
        videos.relocate(db, key, old, new, Priority.LIVE)
    videos.edit(db, key, metadata, Priority.LIVE)
    edited = metadata != stored or (new.id, new.file) != (old.id, old.file)
    return Received(new.id, "replaced" if new.replaces(old) else "edited" if edited else "unchanged")
