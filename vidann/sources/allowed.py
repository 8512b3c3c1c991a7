"""Whether a path that a caller names lies in a place that the operator has allowed."""

import os
import re
from collections.abc import Iterable

from vidann.sources import locations

# Some S3 servers and proxies resolve these, so the key that was checked would not be the one that is read.
_UNPLAIN = re.compile(r"\\|//|/\.\.?(/|\Z)")


def resolved(path: str) -> str | None:
    """The one spelling of a path, with every link followed. None if it has none, as when it is relative."""
    if "\0" in path or locations.printable(path) != path:
        return None
    if path.startswith("s3://"):
        return None if _UNPLAIN.search(path.removeprefix("s3://")) else path
    return locations.from_path(os.path.realpath(path)) if os.path.isabs(path) else None  # noqa: PTH117


def lies_in(location: str, places: Iterable[str]) -> bool:
    """For a resolved location. `/media` does not hold `/media-private`, nor `s3://up` `s3://uploads`."""
    for place in map(locations.source_address, places):
        if locations.scheme(place) != locations.scheme(location):
            continue
        if location.startswith(f"{place}/") if locations.scheme(place) else locations.within(location, place):
            return True
    return False
