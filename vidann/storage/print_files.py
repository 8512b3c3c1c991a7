"""A run of the fingerprint index in the object store."""

import mmap
from collections.abc import Iterable
from uuid import uuid4

from vidann.core.arrays import Arrays
from vidann.storage import codec
from vidann.storage.objects import MissingObject, ObjectStore
from vidann.storage.prints import Run, part_key


def write(objects: ObjectStore, parts: Iterable[Arrays], first_serial: int, last_serial: int) -> Run:
    name, count, size = uuid4().hex, 0, 0
    for part in parts:
        objects.put(part_key(name, count), codec.encode(part))
        count, size = count + 1, size + len(part["serials"])
    return Run(name, count, size, first_serial, last_serial)


def read(objects: ObjectStore, run: Run) -> list[Arrays] | None:
    """Its parts, memory-mapped. None if one is missing, cut short or unreadable."""
    parts: list[Arrays] = []
    try:
        for key in run.keys:
            with objects.path(key).open("rb") as file:
                parts.append(codec.decode(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
        whole = {sum(len(part[name]) for part in parts) for name in ("signatures", "serials")} == {run.size}
    except (MissingObject, FileNotFoundError, ValueError, OverflowError, KeyError, TypeError):
        return None
    return parts if whole else None
