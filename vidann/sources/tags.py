"""Reads a list of tags from the forms in which exports write one."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from vidann.core.errors import InputError
from vidann.sources.limits import MAX_TAG, MAX_TAGS
from vidann.sources.values import FORMULA_ERROR, NOTHING, as_text, clean, limited, quoted

# The rarer a mark is inside a tag, the earlier it stands.
SEPARATORS = ("|", ";", "\n", ",", "；", "，", "、", "،")
# A mark separates a manifest's tags if this share of the cells with any mark have it.
_SEPARATOR_SHARE = 0.3

_ITEM = r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)\""""
_ITEMS = re.compile(rf"\s*+(?:(?:{_ITEM})\s*+,?\s*+)*+")
_ESCAPE = re.compile(r"""\\([\\'"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})""")
_HASHTAGS = re.compile(r"(?:#[^\s#,;|]++\s*+){2,}+")


def choose_separator(cells: Iterable[str]) -> str | None:
    """One separator for many cells, so that `Earth, Wind & Fire` stays whole among tags parted by `|`."""
    marked = [cell for cell in cells if _listed(cell.strip()) is None and any(mark in cell for mark in SEPARATORS)]
    for mark in SEPARATORS:
        if marked and sum(mark in cell for cell in marked) >= _SEPARATOR_SHARE * len(marked):
            return mark
    return None


def read_tags(values: Iterable[object], separator: str | None) -> tuple[str, ...]:
    """Tags in the order and spelling given, each once. The items of a list are never split."""
    tags: dict[str, None] = {}
    for value in values:
        if isinstance(value, str) and value not in NOTHING and FORMULA_ERROR.fullmatch(value):
            raise InputError(f"a spreadsheet has replaced the tags with {value!r}. Export it again, as text.")
        items = value if isinstance(value, list) else split_tags(as_text(value, "tags"), separator)
        if len(tags) + len(items) > MAX_TAGS:
            raise InputError(f"there are {len(tags) + len(items):,} tags, and the limit is {MAX_TAGS:,}. Keep fewer.")
        for tag in _cleaned(items):
            if len(tag) > MAX_TAG:
                raise InputError(
                    f"the tag {quoted(tag)} is longer than the limit of {MAX_TAG} characters. "
                    "If it is several tags, give --tag-separator."
                )
            tags[tag] = None
    tags.pop("", None)
    return tuple(tags)


def _cleaned(items: list[Any]) -> Iterable[str]:
    with suppress(TypeError):
        # Nearly all lists need only trimming, which one look at the whole can tell.
        if (whole := " ".join(items)).isprintable() and unicodedata.is_normalized("NFC", whole):
            return map(str.strip, items)
    return (clean(as_text(item, "tags")) for item in items)


def split_tags(cell: str, separator: str | None) -> list[object]:
    text = limited(cell.replace("\0", "").strip(), "list of tags", MAX_TAG * MAX_TAGS)
    if text.strip('"') in NOTHING:
        return []
    if (items := _listed(text)) is not None:
        return items
    if _HASHTAGS.fullmatch(text):
        return list(text.split("#"))
    separator = separator or next((mark for mark in SEPARATORS if mark in text), "|")
    if '"' not in text:
        return list(text.split(separator))
    if separator == "|" or len(separator) > 1 or separator in '"\r\n':
        # These exports put quotes round each tag, or round all of them, and escape nothing.
        return [tag.strip().strip('"') for tag in text.split(separator)]
    return _quoted_items(text, separator)


def _listed(text: str) -> list[object] | None:
    """The items of a list as JSON, Python, Spark or PostgreSQL prints one."""
    brackets, inner = text[:1] + text[-1:], text[1:-1]
    if brackets not in ("[]", "()", "{}"):
        return None
    if brackets == "[]":
        with suppress(ValueError, RecursionError):
            return list(json.loads(text))
    if (brackets != "{}" or inner.startswith("'")) and _ITEMS.fullmatch(inner):
        with suppress(ValueError):
            return [_unescape(single or double) for single, double in re.findall(_ITEM, inner)]
    if brackets == "{}" and "{" not in inner:
        return _quoted_items(inner, ",", escape="\\")
    # `[MV]` and `[a], [b]` are tags.
    return list(inner.split(", ")) if brackets == "[]" and ", " in inner and "]" not in inner else None


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), text)


def _quoted_items(text: str, separator: str, escape: str | None = None) -> list[object]:
    line = " ".join(text.splitlines())
    try:
        return list(next(csv.reader([line], delimiter=separator, escapechar=escape, skipinitialspace=True), []))
    except (csv.Error, ValueError):
        return list(line.split(separator))
