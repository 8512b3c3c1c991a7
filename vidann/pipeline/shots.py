"""Shot boundaries alone, which need no library and no model."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

from vidann.core.errors import InputError, Unavailable
from vidann.processes.child import Pool
from vidann.processes.decoder import Decoder, about
from vidann.processes.quota import usable_processes
from vidann.settings import Settings
from vidann.sources import locations


@dataclass(frozen=True, slots=True)
class Shot:
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Shots:
    id: str
    duration: float
    shots: tuple[Shot, ...]
    warning: str
    """Why only part of the file was used, if so."""


def find_shots(path: str | os.PathLike[str]) -> Shots:
    """The shots of one video. They tile it, in seconds from its first frame."""
    (found,) = find_all_shots([os.fspath(path)], Settings.load())
    if isinstance(found, Exception):
        raise found
    return found


def find_all_shots(paths: Iterable[str], settings: Settings) -> Iterator[Shots | InputError | Unavailable]:
    """Each file's shots or its error, in order."""
    addresses = [locations.source_address(path) for path in paths]
    processes = usable_processes(settings)

    def read(location: str) -> Shots | InputError | Unavailable:
        try:
            with decoders.borrow() as decoder:
                found = decoder.shots(location, max(1, processes // len(addresses)))
        except (InputError, Unavailable) as error:
            return type(error)(about(location, error))
        shots = tuple(Shot(round(start, 4), round(end, 4)) for start, end in found["spans"])
        warning = found["warning"] and about(location, found["warning"])
        return Shots(locations.as_id(locations.split(location)[1]), round(found["duration"], 4), shots, warning)

    with ThreadPoolExecutor(processes) as threads, closing(Pool(lambda: Decoder(settings))) as decoders:
        yield from threads.map(read, addresses)
