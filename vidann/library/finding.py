"""The part of the Python API that reads what is stored: states, the feed, search, duplicates and exports."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidann.library.base import Base, Source
from vidann.seams import library_exists
from vidann.sources import locations
from vidann.storage import changes, identities
from vidann.storage.status import Status, VideoState, read_status, read_videos

if TYPE_CHECKING:
    from vidann.duplicates import Duplicate
    from vidann.export.folder import Written
    from vidann.export.videos import Filters
    from vidann.search import Found


class Finding(Base):
    def show(self, video_id: str) -> VideoState:
        with self._existing().catalog.read() as db:
            key, _ = identities.require(db, locations.as_id(video_id))
            return read_videos(db, [key])[0]

    def changes(self, cursor: int = 0, limit: int = 1000) -> list[changes.Change]:
        """The videos whose suggestions changed, or that were removed, after `cursor`. Go on from the last one's."""
        with self._existing().catalog.read() as db:
            return changes.after(db, cursor, limit)

    def status(self) -> Status:
        if not library_exists(self.settings):
            return Status()
        with self.services.catalog.read() as db:
            return read_status(db)

    def search(self, words: str | None = None, **query: Any) -> "Found":
        """By `words`, `image`, `clip`, or `video` with `start` and `end`. Also takes `top`, `tag` and `category`."""
        from vidann.search import search

        return search(self._existing(), words, **query)

    def duplicates(
        self, video_id: str | None = None, *, after: str | None = None, limit: int | None = None, refresh: bool = True
    ) -> "Iterator[Duplicate]":
        """Copies and excerpts. `refresh` first compares the videos that have not been compared."""
        from vidann.duplicates import duplicates

        return duplicates(self._existing(), video_id, after=after, limit=limit, refresh=refresh)

    def export(self, form: str = "jsonl", filters: "Filters | None" = None) -> Iterator[str]:
        """The text of an export, a piece at a time."""
        from vidann.export import formats
        from vidann.export.videos import Filters

        return formats.stream(self._existing(), form, filters or Filters())

    def export_files(self, folder: Source, form: str = "sidecar", filters: "Filters | None" = None) -> "Written":
        from vidann.export import formats
        from vidann.export.folder import delete_files, write_files
        from vidann.export.videos import Filters, withheld

        filters, folder = filters or Filters(), Path(folder).expanduser()
        texts = formats.files(self._existing(), form, filters)
        left = delete_files(folder, formats.ENDINGS.values(), withheld(self.services, filters))
        written = write_files(folder, formats.ENDINGS[form], texts)
        written.problems += left
        return written
