"""The part of the Python API that takes one video at a time: uploads, registered files, edits, and suggestions now."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, TypedDict, Unpack

from vidann.core.errors import Conflict, Forbidden, InputError, NotFound, UsageError
from vidann.core.uploads import METADATA_FIELDS, Metadata
from vidann.library.base import Base, Source
from vidann.pipeline.ingest import one_video
from vidann.pipeline.ingest.one_video import Received
from vidann.pipeline.ingest.statements import CALLER
from vidann.seams import source_buckets
from vidann.sources import allowed, locations
from vidann.sources.files import unavailable
from vidann.sources.limits import MAX_DESCRIPTION, MAX_NAME
from vidann.sources.tags import read_tags
from vidann.sources.values import checked_id, clean, limited, quoted
from vidann.storage import features, identities, originals
from vidann.storage.suggestions import SuggestedTag


class Details(TypedDict, total=False):
    """A field that is left out, or None, stays as it is."""

    title: str | None
    description: str | None
    tags: Sequence[str] | None
    category: str | None
    group: str | None
    private: bool | None


class Uploading(Base):
    def upload(self, video_id: str, file: Source | BinaryIO, **details: Unpack[Details]) -> Received:
        """Keep a copy of a file, or of a seekable stream, and queue it for extraction."""
        if not isinstance(file, str | os.PathLike):
            return one_video.upload(self.services, _new_id(video_id), file, _metadata(details))
        try:
            with Path(file).open("rb") as stream:
                return self.upload(video_id, stream, **details)
        except OSError as error:
            raise unavailable(os.fspath(file), error) from error

    def register(self, video_id: str, path: Source | None = None, **details: Unpack[Details]) -> Received:
        """Take a file where it lies, which must be in `allowed_paths`. Without one, a new video is text only."""
        location = None if path is None else self._allowed(os.fspath(path))
        return one_video.register(self.services, _new_id(video_id), location, _metadata(details))

    def edit(self, video_id: str, *, release: Collection[str] = (), **details: Unpack[Details]) -> Received:
        """What is set here outlasts what a source says, until `release` names the field."""
        _check_names(release)
        return one_video.edit(self._existing(), locations.as_id(video_id), _metadata(details), release)

    def suggest_now(
        self,
        file: Source | None = None,
        *,
        top: int | None = None,
        threshold: float | None = None,
        model: str | None = None,
        **details: Unpack[Details],
    ) -> tuple[SuggestedTag, ...]:
        """Tags for an upload form: from a title, a description and tags, with or without the file. Stores nothing."""
        from vidann.pipeline.suggest import suggest_one

        chosen = {"top": top, "threshold": threshold, "model": model}
        asked = self.settings if set(chosen.values()) == {None} else self.settings.changed(**chosen)
        location = None if file is None else locations.source_address(os.fspath(file))
        return suggest_one(self._existing(), location, _metadata(details), asked)

    def open_file(self, video_id: str) -> BinaryIO:
        """A video's own bytes. A path can name any file, so one that was not uploaded must have been decoded."""
        services, video_id = self._existing(), locations.as_id(video_id)
        with services.catalog.read() as db:
            key, video = identities.require(db, video_id)
            decoded = features.has_any(db, key)
        if not video.file:
            raise NotFound(f"The video {video_id!r} is text only, and has no file.")
        location = video.file.location
        if not originals.key_at(location):
            if not decoded:
                raise Conflict(f"The file of {video_id!r} has not been decoded, so it may be no video. Extract it.")
            if video.source == CALLER:  # It may have become a link since.
                location = self._allowed(location)
        if not (present := services.files.stat(location)):
            raise NotFound(f"The file of {video_id!r} is not there. Check that its disk or share is mounted.")
        if present.size != video.file.size:
            raise Conflict(f"The file of {video_id!r} has changed since it was decoded. Ingest or register it again.")
        return services.files.open(location)

    def _allowed(self, path: str) -> str:
        """The refusal is the same whether or not the file exists."""
        settings, location = self.settings, allowed.resolved(path)
        places = filter(None, map(str.strip, settings.allowed_paths.splitlines()))
        if (
            not location
            or not allowed.lies_in(location, places)
            or allowed.lies_in(location, [str(settings.home), str(settings.model_cache)])
            or source_buckets(settings).hides(location)
        ):
            raise Forbidden(
                f"{quoted(path)} may not be registered. Give an absolute path or an s3:// address that lies in "
                "VIDANN_ALLOWED_PATHS and is not the library's own, or upload the file."
            )
        return location


def _new_id(video_id: str) -> str:
    video_id = checked_id(locations.as_id(video_id))
    if not video_id or clean(video_id) != video_id:
        raise InputError(f"{quoted(video_id)} cannot be an id. Give one with no control character or space at an end.")
    return video_id


def _metadata(details: Details) -> Metadata:
    _check_names(details)
    if isinstance(tags := details.get("tags") or (), str) or details.get("private") not in (None, True, False):
        raise UsageError("Give `tags` as a list, and `private` as True or False.")

    def text(value: str | None, name: str, limit: int = MAX_NAME) -> str:
        return clean(limited(value or "", name, limit))

    return Metadata(
        title=text(details.get("title"), "title"),
        description=text(details.get("description"), "description", MAX_DESCRIPTION),
        tags=read_tags([list(tags)], None),
        category=text(details.get("category"), "category"),
        group=text(details.get("group"), "group"),
        private=bool(details.get("private")),
        stated=frozenset(name for name, value in details.items() if value is not None),
    )


def _check_names(names: Iterable[str]) -> None:
    if unknown := sorted(set(names).difference(METADATA_FIELDS)):
        raise UsageError(f"A video has no field {unknown[0]!r}. Choose from {', '.join(METADATA_FIELDS)}.")
