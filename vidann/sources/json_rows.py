"""Rows from JSON Lines, or from a JSON array."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from vidann.core.errors import InputError
from vidann.sources.limits import MAX_RECORD
from vidann.sources.records import flatten
from vidann.sources.rows import Row
from vidann.sources.text_files import JSON, json_fault, read_lines
from vidann.sources.values import check_decoded, quoted

_ROWS_KEY = r'"(?:videos|items|entries|data|rows|results|records)"\s*:\s*'
# An array, bare or as the first list in an object such as {"count": 2, "videos": [...]}.
_ARRAY_START = re.compile(rf"\s*(?P<wrapper>\{{[^\[]{{0,2000}}?{_ROWS_KEY})?\[")
_AFTER_ARRAY = re.compile(r"\S")
_AFTER_WRAPPED_ARRAY = re.compile(rf"\}}\s*[\[{{]|{_ROWS_KEY}\[\s*\{{")
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_PEEK = 4096
_BLOCK = 4 << 20


def json_rows(text: TextIO, *, lines: bool) -> Iterator[Row]:
    """`lines` is what the file's name promises. A pretty-printed file is read as such, whatever its name."""
    head = text.read(_PEEK)
    text.seek(0)
    array = _ARRAY_START.match(head)
    if array and not (lines and array["wrapper"]):
        return _document(text, array)
    first, line_break, _ = head.lstrip().partition("\n")
    if first.strip() == "{" or (not lines and line_break and not first.rstrip(", ").endswith("}")):
        return _document(text, None)
    return _lines(text)


def _lines(text: TextIO) -> Iterator[Row]:
    for number, line in enumerate(read_lines(text), 1):
        if source := line.strip().removesuffix(","):
            try:
                check_decoded(source, text.encoding)
                yield from _rows(number, JSON.decode(source))
            except InputError as error:
                yield Row(number, fault=str(error))
            except (ValueError, RecursionError) as error:
                yield Row(number, fault=json_fault(error))


def _document(text: TextIO, array: re.Match[str] | None) -> Iterator[Row]:
    """One value at a time, so that each has its line and those before a fault are kept."""
    line = 1 + text.read(array.end() if array else 0).count("\n")
    held = more = text.read(MAX_RECORD + _BLOCK)
    position = 0
    while True:
        # The longest row allowed is always held, so a value never ends for want of reading.
        if more and len(held) - position <= MAX_RECORD:
            more = text.read(MAX_RECORD + _BLOCK - len(held) + position)
            held, position = held[position:] + more, 0
        if (gap := _BETWEEN_VALUES.match(held, position)) and gap[0]:
            line, position = line + gap[0].count("\n"), gap.end()
            continue
        if position == len(held):
            break
        if array and held[position] == "]":
            if (_AFTER_WRAPPED_ARRAY if array["wrapper"] else _AFTER_ARRAY).search(held, position + 1):
                raise InputError(f"more JSON follows the array that ends on line {line}. Join them into one array.")
            return
        value, source = _value(held, position, line)
        try:
            check_decoded(source, text.encoding)
            yield from _rows(line, value)
        except InputError as error:
            yield Row(line, fault=str(error))
        line, position = line + source.count("\n"), position + len(source)
    if array:
        raise InputError("the JSON array is never closed, so the file may be cut short. Export it again.")


def _value(held: str, start: int, line: int) -> tuple[object, str]:
    """The value that starts here, and its text."""
    fault = f"the row is longer than the limit of {MAX_RECORD:,} characters. Shorten it."
    try:
        value, end = JSON.raw_decode(held, start)
        if end - start <= MAX_RECORD:
            return value, held[start:end]
    except json.JSONDecodeError as error:
        if (len(held) if error.msg.startswith("Unterminated") else error.pos) - start <= MAX_RECORD:
            line, fault = line + held.count("\n", start, error.pos), json_fault(error)
    except (ValueError, RecursionError) as error:
        fault = json_fault(error)
    raise InputError(f"from line {line} on, nothing could be read: {fault}")


def _rows(line: int, value: object) -> Iterator[Row]:
    match value:
        case {"_type": "playlist", "entries": list(entries)}:  # As `yt-dlp -J` writes a playlist or a channel.
            for entry in entries:
                yield from _rows(line, entry)
        case dict():
            yield Row(line, flatten(value))
        case _:
            yield Row(line, fault=f'the row is {quoted(value)}. Write an object, such as {{"id": "a1", "tags": []}}.')
