"""Which of a record's headers holds which field."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from vidann.core.errors import InputError

# Best first, in the form that `plain` gives.
_ALIASES = {
    "id": "id videoid ytid youtubeid mediaid assetid clipid uuid identifier",
    "path": "path filepath videopath relativepath fullpath file videofile filename sourcefile s3uri",
    "title": "title videotitle videotitleoriginal fulltitle headline name",
    "description": "description videodescription videodescriptionoriginal desc summary synopsis",
    "tags": "tags videotags taglist tag keywords keyword hashtags labels label",
    "category": "category categories categoryname videocategory genre categoryid",
    "group": "group groupid channelid channel channeltitle channelname uploaderid uploader",
    "private": "private isprivate public ispublic privacy privacystatus visibility availability status",
}
ALIASES = {field: aliases.split() for field, aliases in _ALIASES.items()}
FIELDS = tuple(ALIASES)

# All of these fields' headers are read: the first channel that is filled in counts, and any privacy flag does.
_READ_ALL = {"group", "private"}

# YouTube's API keeps its fields in these objects, which a flattened table spells as `snippet.title`.
NESTS = ("snippet", "status")
_NEST = re.compile(rf"\A(?:{'|'.join(NESTS)})\.")

Columns = dict[str, tuple[str, ...]]
"""The headers of each field that has any, best first."""


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """A header without case, width, spaces or punctuation."""
    name = _NEST.sub("", unicodedata.normalize("NFKC", header).casefold().strip())
    return re.sub(r"[\W_]+", "", name) or name


def find_columns(headers: Iterable[str], chosen: Mapping[str, str]) -> Columns:
    """Match headers to fields. `chosen` is what the user named; its headers serve no other field but privacy."""
    by_name: dict[str, list[str]] = {}
    for header in headers:
        by_name.setdefault(plain(header), []).append(header)
    taken = {plain(header) for header in chosen.values()}
    columns = {}
    for field, aliases in ALIASES.items():
        if field in chosen:
            alike = by_name.get(plain(chosen[field]), []) if chosen[field] else []
            found = [header for header in alike if header == chosen[field]] or alike
        else:
            names = [name for name in aliases if name in by_name and (name not in taken or field == "private")]
            if field == "tags":
                names = names[:1] or [name for name in by_name if re.fullmatch(r"(tags?|keywords?)\d+", name)]
            elif field not in _READ_ALL:
                names = names[:1]
            found = [header for name in names for header in by_name[name]]
        if len(found) > 1 and field not in {*_READ_ALL, "tags"}:
            raise InputError(
                f"both {found[0]!r} and {found[1]!r} could be the {field}. Rename one, or give --column {field}=HEADER."
            )
        if found:
            columns[field] = tuple(found)
    return columns
