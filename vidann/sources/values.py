"""Turns a cell or a JSON value into text that can be stored."""

import re
import unicodedata

from vidann.core.errors import InputError
from vidann.sources.limits import MAX_ID_BYTES

# How databases and data frames write an empty cell.
NOTHING = frozenset({"", "NULL", "null", "None", "NaN", "nan", "N/A", "n/a", "NA", "#N/A", "\\N", "[none]"})

NULL = frozenset({"NULL", "\\N"})
"""The few of those that are nobody's title or id."""

# Terminal colour codes, control characters other than tabs and line breaks, and lone surrogates.
_NOT_TEXT = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff]")
_UNDECODED = re.compile("[\udc80-\udcff]")
# What a spreadsheet saves for text that starts like a formula, such as the id -abc.
FORMULA_ERROR = re.compile(r"#((NAME|NOME?|NAAM|NAMN|NAVN|NAZWA|¿NOMBRE|ИМЯ)\?|(REF|VALUE|ERROR|NUM|DIV/0)!|N/A)")
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
# Beyond this, a float has lost digits.
_EXACT = 2**53


def clean(text: str) -> str:
    """In NFC and trimmed, with ordinary spaces, and with nothing that a database or a terminal would choke on."""
    if text.isprintable():
        return (text if text.isascii() else unicodedata.normalize("NFC", text)).strip()
    return unicodedata.normalize("NFC", _NOT_TEXT.sub("", text)).replace("\xa0", " ").strip()


def as_text(value: object, field: str) -> str:
    """The text of a value, untouched. APIs often give a thing as an object with a name."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if value != value:  # NaN is how pandas writes an empty cell.
            return ""
        case float() if value.is_integer() and abs(value) < _EXACT:
            return str(int(value))
        case int() | float():
            return str(value)
        case {"name": str(name)} | {"label": str(name)} | {"title": str(name)} | {"tag": str(name)}:
            return name
    raise InputError(f"the {field} is {quoted(value)}, not text. Correct it, or choose another with --column {field}=.")


def limited(text: str, field: str, limit: int) -> str:
    if len(text) > limit:
        raise InputError(f"the {field} has {len(text):,} characters, and the limit is {limit:,}. Shorten it.")
    return text


def checked_id(text: str) -> str:
    if len(text.encode()) > MAX_ID_BYTES:
        raise InputError(f"the id {quoted(text)} is longer than the limit of {MAX_ID_BYTES:,} bytes. Shorten it.")
    return undamaged(text, "id")


def undamaged(text: str, field: str) -> str:
    """For a value that tells things apart, which a spreadsheet may have made alike."""
    if FORMULA_ERROR.fullmatch(text) or _ROUNDED.fullmatch(text):
        raise InputError(f"a spreadsheet has replaced the {field} with {text!r}. Export it again, as text.")
    return text


def check_decoded(text: str, encoding: str) -> None:
    """Refuse text that holds bytes which `surrogateescape` let through, so that one bad row costs no other."""
    if not text.isascii() and _UNDECODED.search(text):
        raise wrong_encoding(encoding)


def wrong_encoding(encoding: str) -> InputError:
    return InputError(
        f"the text is not valid {encoding}. Save it as UTF-8, or give --encoding (such as cp1252 or shift_jis)."
    )


def quoted(value: object) -> str:
    """A value as a message shows it."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
