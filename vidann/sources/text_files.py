"""Opens a user's file as text, and reads JSON from it."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from vidann.core.errors import InputError
from vidann.sources import locations
from vidann.sources.files import Files, unavailable
from vidann.sources.limits import MAX_GZIP_RATIO, MAX_RECORD
from vidann.sources.options import SourceOptions
from vidann.sources.values import quoted, wrong_encoding

# Not strict, so that a tab or a line break typed inside a string is kept.
JSON = json.JSONDecoder(strict=False)
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
# A small file does no harm, however well it packs.
_FREE_BYTES = 1 << 20


@contextmanager
def open_text(location: str, files: Files, options: SourceOptions) -> Iterator[TextIO]:
    """Bytes that do not decode come through as surrogates, for `check_decoded` to find record by record."""
    if location.lower().endswith(WORKBOOKS):
        raise InputError("a workbook cannot be read. Save its sheet as CSV UTF-8.")
    encoding = options.encoding
    try:
        with files.open(location) as stream:
            data = _Unpacked(fileobj=stream) if location.lower().endswith(".gz") else stream
            # Windows marks UTF-8 and UTF-16 in their first bytes, which JSON's own rule reads.
            if (marked := json.detect_encoding(data.read(4))) != "utf-8":
                encoding = marked
            data.seek(0)
            with io.TextIOWrapper(data, encoding, errors="surrogateescape") as text:
                yield text
    except UnicodeError as error:
        raise wrong_encoding(encoding) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError("the gzip data is damaged or cut short. Copy or compress the file again.") from error
    except OSError as error:
        raise unavailable(location, error) from error


class _Unpacked(gzip.GzipFile):
    fileobj: io.BufferedReader

    def read1(self, size: int = -1) -> bytes:
        data = super().read1(size)
        if self.tell() > _FREE_BYTES + MAX_GZIP_RATIO * self.fileobj.tell():
            raise InputError(f"it unpacks to more than the limit of {MAX_GZIP_RATIO} times its size. Unpack it first.")
        return data


@contextmanager
def naming(location: str) -> Iterator[None]:
    """Puts the file's name before any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{locations.shown(location)}: {error}") from error


def read_lines(text: TextIO) -> Iterator[str]:
    number = 0
    while line := text.readline(MAX_RECORD + 1):
        number += 1
        if len(line) > MAX_RECORD:
            raise InputError(f"line {number} is longer than the limit of {MAX_RECORD:,} characters. Shorten it.")
        # Files that were joined end to end have a byte-order mark in the middle.
        yield line.removeprefix("\ufeff")


def json_fault(error: ValueError | RecursionError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "the JSON is nested too deeply or holds too long a number. Simplify it."
    place = error.doc[error.pos : error.pos + 20]
    return f"not valid JSON ({error.msg.removesuffix(' at')} at {quoted(place) if place else 'the end'}). Correct it."
