"""Reads the fields of one record, which is a manifest's row or a sidecar."""

from collections.abc import Mapping

from vidann.core.errors import InputError
from vidann.core.uploads import METADATA_FIELDS, Metadata
from vidann.sources.columns import NESTS, Columns, plain
from vidann.sources.limits import MAX_DESCRIPTION, MAX_NAME
from vidann.sources.tags import read_tags
from vidann.sources.values import NOTHING, NULL, as_text, checked_id, clean, limited, quoted, undamaged

Record = Mapping[str, object]

# With the words that spreadsheets in the larger European languages write for TRUE and FALSE.
_YES = {"true", "yes", "y", "t", "1", "1.0", "x", "on", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "истина"}
_NO = {"false", "no", "n", "f", "0", "0.0", "off", "falsch", "faux", "falso", "ложь"}
# Whatever the whole world cannot find counts as private.
_HIDDEN = {"private", "unlisted", "internal", "hidden", "restricted", "needs_auth", "premium_only", "subscriber_only"}
# Under these headers, 1 or "yes" could mean either.
_LEVEL_HEADERS = {"privacy", "privacystatus", "visibility", "availability"}
_PUBLIC_HEADERS = {"public", "ispublic"}


def flatten(value: dict[str, object]) -> Record:
    """A JSON object as a record, with the fields of its well-known nested objects beside its own."""
    for nest in NESTS:
        if isinstance(inner := value.get(nest), dict):
            value = {**inner, **value, nest: None}
    return value


def read_id(record: Record, columns: Columns) -> str:
    """The id, or "" if the record gives none."""
    return checked_id(clean(_first(record, columns, "id")))


def read_path(record: Record, columns: Columns) -> str:
    """The path as it was written, or "" if the record gives none."""
    path = limited(_first(record, columns, "path").strip(), "path", MAX_NAME)
    return "" if path in NOTHING else path


def read_metadata(record: Record, columns: Columns, tag_separator: str | None) -> Metadata:
    return Metadata(
        title=clean(limited(_first(record, columns, "title"), "title", MAX_NAME)),
        description=clean(limited(_first(record, columns, "description"), "description", MAX_DESCRIPTION)),
        tags=read_tags([record[header] for header in columns.get("tags", ())], tag_separator),
        category=_name(record, columns, "category"),
        group=undamaged(_name(record, columns, "group"), "group"),
        private=read_private(record, columns),
        stated=frozenset(columns.keys() & METADATA_FIELDS),
    )


def read_private(record: Record, columns: Columns) -> bool:
    return any(_is_private(header, record[header]) for header in columns.get("private", ()))


def _first(record: Record, columns: Columns, field: str) -> str:
    text = as_text(record[columns[field][0]], field) if field in columns else ""
    return "" if text in NULL else text


def _name(record: Record, columns: Columns, field: str) -> str:
    """The first that is filled in. Of a list, such as yt-dlp's categories, the first item counts."""
    for header in columns.get(field, ()):
        value = record[header]
        if isinstance(value, list):
            value = value[0] if value else None
        elif isinstance(value, dict) and field == "group":
            value = value.get("id", value)
        name = clean(limited(as_text(value, field), field, MAX_NAME))
        if name not in NOTHING:
            return name
    return ""


def _is_private(header: str, value: object) -> bool:
    name = plain(header)
    if name == "status":  # Usually about something else, such as processing, so only a plain word counts.
        return isinstance(value, str) and clean(value).lower() in _HIDDEN
    text = clean(as_text(value, "private"))
    word = text.lower()
    if word in _HIDDEN or word == "public":
        return word in _HIDDEN
    if (not text or text in NULL) and name not in _PUBLIC_HEADERS:
        return False
    if name not in _LEVEL_HEADERS and (word in _YES or word in _NO):
        return (word in _YES) != (name in _PUBLIC_HEADERS)
    allowed = "public or private" if name in _LEVEL_HEADERS else "true or false"
    raise InputError(f"{header} is {quoted(value)}, which does not say whether the video is private. Write {allowed}.")
