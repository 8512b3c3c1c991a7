"""Opens a manifest, sidecar or playlist as text, and reads JSON from it."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from vidann.core.errors import InputError
from vidann.sources.files import Files, unavailable
from vidann.sources.limits import MAX_RECORD
from vidann.sources.options import SourceOptions
from vidann.sources.values import wrong_encoding

# Not strict, so that a tab or a line break typed inside a string is kept.
JSON = json.JSONDecoder(strict=False)


@contextmanager
def open_text(location: str, files: Files, options: SourceOptions) -> Iterator[TextIO]:
    """Bytes that do not decode come through as surrogates, for `check_decoded` to find record by record."""
    try:
        with files.open(location) as stream:
            data = gzip.GzipFile(fileobj=stream) if location.lower().endswith(".gz") else stream
            with io.TextIOWrapper(data, options.codec, errors="surrogateescape") as text:
                yield text
    except UnicodeError as error:
        raise wrong_encoding(options.encoding) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError("the gzip data is damaged or cut short. Copy or compress the file again.") from error
    except OSError as error:
        raise unavailable(location, error) from error


def read_lines(text: TextIO) -> Iterator[str]:
    number = 0
    while line := text.readline(MAX_RECORD + 1):
        number += 1
        if len(line) > MAX_RECORD:
            raise InputError(f"line {number} is longer than the limit of {MAX_RECORD:,} characters. Shorten it.")
        yield line


def json_fault(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). Correct it."
    return "the JSON is nested too deeply or holds too long a number. Simplify it."
