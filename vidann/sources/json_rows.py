"""Rows from JSON Lines, or from a JSON array."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from vidann.core.errors import InputError
from vidann.sources.limits import MAX_JSON_ARRAY, MAX_RECORD
from vidann.sources.options import SourceOptions
from vidann.sources.records import flatten
from vidann.sources.rows import Row
from vidann.sources.text_files import JSON, json_fault, read_lines
from vidann.sources.values import check_decoded, quoted, wrong_encoding

_BETWEEN_VALUES = re.compile(r"[\s,]*")
# An array, bare or as the first list in an object such as {"count": 2, "videos": [...]}.
_ARRAY_START = re.compile(r'\s*(?:\{[^\[]{0,2000}?"(?:videos|items|entries|data|rows|results|records)"\s*:\s*)?\[')
_MORE_VALUES = re.compile(r"[\]}]\s*[\[{]")
_PEEK = 4096


def json_rows(text: TextIO, options: SourceOptions, *, lines: bool) -> Iterator[Row]:
    """`lines` is what the file's name promises. A pretty-printed file is read as such, whatever its name."""
    head = text.read(_PEEK)
    text.seek(0)
    if "\0" in head[:4]:
        raise wrong_encoding(options.encoding)
    array = _ARRAY_START.match(head)
    if array and (not lines or head.lstrip().startswith("[")):
        return _document(text, options, array.end(), in_array=True)
    first, line_break, _ = head.lstrip().partition("\n")
    if first.strip() == "{" or (not lines and line_break and not first.rstrip(", ").endswith("}")):
        return _document(text, options, 0, in_array=False)
    return _lines(text, options)


def _lines(text: TextIO, options: SourceOptions) -> Iterator[Row]:
    for number, line in enumerate(read_lines(text), 1):
        # Files that were joined end to end have a byte-order mark in the middle.
        if source := line.lstrip("\ufeff").strip().removesuffix(","):
            try:
                yield _row(number, JSON.decode(source), source, options)
            except (ValueError, RecursionError) as error:
                yield Row(number, fault=json_fault(error))


def _document(text: TextIO, options: SourceOptions, position: int, *, in_array: bool) -> Iterator[Row]:
    """One value at a time, so that each has its line and those before a fault are kept."""
    whole = text.read(MAX_JSON_ARRAY + 1)
    if len(whole) > MAX_JSON_ARRAY:
        raise InputError(f"a JSON array is limited to {MAX_JSON_ARRAY:,} characters. Save it as JSON Lines.")
    line, counted = 1, 0
    while (gap := _BETWEEN_VALUES.match(whole, position)) and (start := gap.end()) < len(whole):
        line, counted = line + whole.count("\n", counted, start), start
        if in_array and whole[start] == "]":
            if _MORE_VALUES.search(whole, start):
                raise InputError(f"more JSON follows the array that ends on line {line}. Join them into one array.")
            return
        try:
            value, position = JSON.raw_decode(whole, start)
        except (ValueError, RecursionError) as error:
            at = error.lineno if isinstance(error, json.JSONDecodeError) else line
            raise InputError(f"from line {at} on, nothing could be read: {json_fault(error)}") from error
        yield _row(line, value, whole[start:position], options)
    if in_array:
        raise InputError("the JSON array is never closed, so the file may be cut short. Export it again.")


def _row(line: int, value: object, source: str, options: SourceOptions) -> Row:
    if not isinstance(value, dict):
        return Row(line, fault=f'the row is {quoted(value)}. Write an object, such as {{"id": "a1", "tags": []}}.')
    if len(source) > MAX_RECORD:
        return Row(line, fault=f"the row is longer than the limit of {MAX_RECORD:,} characters. Shorten it.")
    try:
        check_decoded(source, options.encoding)
    except InputError as error:
        return Row(line, fault=str(error))
    return Row(line, flatten(value))
