"""What every part of the Python API has: the settings, and the services that they name."""

import os
from functools import cached_property
from typing import Any, Self

from vidann.core.errors import LibraryError
from vidann.pipeline.services import Progress, Services, no_progress
from vidann.seams import library_exists, open_services
from vidann.settings import Settings

Source = str | os.PathLike[str]


class Base:
    def __init__(self, home: Source | None = None, *, progress: Progress = no_progress, **settings: Any) -> None:
        self.settings = Settings.load(home=home, **settings)
        self._progress = progress

    @cached_property
    def services(self) -> Services:
        """Opened on first use, which creates the library."""
        return open_services(self.settings, self._progress)

    def close(self) -> None:
        if services := self.__dict__.pop("services", None):
            services.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _existing(self) -> Services:
        self._must_exist()
        return self.services

    def _must_exist(self) -> None:
        if not library_exists(self.settings):
            raise LibraryError(f"There is no library in {self.settings.home}. Start one with `vidann run SOURCE`.")
