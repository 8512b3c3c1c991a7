"""The part of a bucket that bears on some objects, which a notification has named."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from vidann.sources import locations
from vidann.sources.buckets import Buckets, add_to_tree
from vidann.sources.files import Entry
from vidann.sources.kinds import Kind, kind_of
from vidann.sources.renditions import upload_name
from vidann.sources.segments import Segments
from vidann.sources.sidecars import is_sidecar, sidecar_start


def families_of(name: str) -> list[str]:
    """The uploads, by `upload_name`, of which a file may be a rendition or a sidecar. The shortest comes first."""
    if is_sidecar(name):
        start = sidecar_start(name)
        return [upload_name(start), upload_name(f"{start}.mp4")]
    if kind_of(name) in {Kind.VIDEO, Kind.UNKNOWN} and not Segments().holds(name, beside_stream=False):
        return [upload_name(name)]
    return []


class Announced:
    """Listed in a few requests, however large the bucket is."""

    def __init__(self, buckets: Buckets, source: str, objects: Iterable[str]) -> None:
        self._wanted: set[tuple[str, str]] = set()
        starts: defaultdict[str, set[str]] = defaultdict(set)
        for location in objects:
            folder, name = locations.split(location)
            families = families_of(name)
            self._wanted.update((folder, _loosely(family)) for family in families)
            starts[folder].update(_spellings(families[0]) if families else ())
            while len(folder) > len(source):  # A playlist above may say that they are segments.
                folder = locations.split(folder)[0]
                starts.setdefault(folder, set())
        found: dict[str, Entry] = {}
        for folder, names in starts.items():
            entries, whole = buckets.glance(folder)
            for name in () if whole else names:
                entries += buckets.starting(f"{folder}/{name}")
            found.update((entry.location, entry) for entry in entries)
        self._folders: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in found.values():
            add_to_tree(self._folders, source, entry)

    def entries(self, folder: str) -> list[Entry]:
        return self._folders[folder]

    def wants(self, folder: str, family: str) -> bool:
        return (folder, _loosely(family)) in self._wanted


def _loosely(name: str) -> str:
    return locations.as_id(name).lower()


def _spellings(name: str) -> set[str]:
    """A sidecar's name may differ from its video's in case and in accents, and a prefix may not."""
    cases = (name, name.lower(), name.upper(), name.capitalize())
    return {name} | {unicodedata.normalize(form, case) for case in cases for form in ("NFC", "NFD")}
