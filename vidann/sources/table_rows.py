"""Rows from CSV and TSV, as databases, scripts and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import TextIO

from vidann.core.errors import InputError
from vidann.sources.columns import ALIASES, find_columns, plain
from vidann.sources.limits import MAX_RECORD
from vidann.sources.options import SourceOptions
from vidann.sources.rows import Row
from vidann.sources.text_files import read_lines
from vidann.sources.values import check_decoded, quoted, wrong_encoding

DELIMITERS = ",;\t|"
# Room for a title, a date and some remarks above the header.
MAX_LINES_TO_HEADER = 50

# Kaggle's YouTube tables write tags as "a"|"b, c", which is not CSV until the inner quotes are gone.
_QUOTES_ROUND_BAR = re.compile(r'(?<!")"\|"(?!")')


def table_rows(
    text: TextIO, options: SourceOptions, note: Callable[[str], None], fields: Mapping[str, str] | None = None
) -> Iterator[Row]:
    """For a table that is not a manifest, `fields` gives the pattern of each field's header."""
    # The module's own limit is 131,072 characters, and can only be set for the whole process.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    lines = read_lines(text)
    top = list(islice(lines, MAX_LINES_TO_HEADER))
    if not any(line.strip() for line in top):
        return
    above, delimiter = _find_header(top, options, fields)
    if any(line.strip() for line in top[:above]):
        note(f"the header is on line {above + 1}. What stands above it was not read.")
    rows = _cells(chain(top[above:], lines), delimiter, above)
    _, header = next(rows)
    if isinstance(header, InputError):
        raise InputError(f"the header on line {above + 1} cannot be read: {header}")
    keys = _distinct(header)
    # Programs that drop empty cells at the end of a row are common, but a privacy flag is never taken on trust.
    private = ({} if fields else find_columns(keys, options.columns)).get("private", ())
    fewest = max([min(2, len(keys)), *(keys.index(key) + 1 for key in private)])
    padded = False
    for line, cells in rows:
        try:
            if isinstance(cells, InputError):
                raise cells
            joined = "".join(cells)
            if not joined.strip() or cells == header:
                continue
            check_decoded(joined, options.encoding)
            if len(cells) != len(keys):
                is_short = len(cells) < len(keys)
                cells = _fit(cells, len(keys), fewest, delimiter)
                if is_short and not padded:
                    padded = True
                    note(f"line {line} is the first with too few cells. The last columns were taken to be empty.")
            yield Row(line, dict(zip(keys, cells, strict=True)))
        except InputError as error:
            yield Row(line, fault=str(error))


def _find_header(top: list[str], options: SourceOptions, fields: Mapping[str, str] | None) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter: whichever name an id or path and the most fields."""
    needed = {*ALIASES["id"], *ALIASES["path"], *(plain(options.columns.get(f, "id")) for f in ("id", "path"))} - {""}
    known = needed.union(*ALIASES.values(), map(plain, options.columns.values())) - {""}
    best, found = (0, 0), None
    for above, line in enumerate(top):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            names = {plain(cell) for cell in cells if len(cell) < 200 and "\0" not in cell}
            if fields:
                needed = known = {name for name in names if re.fullmatch("|".join(fields.values()), name)}
            if names & needed and (score := (min(len(names & known), 2), len(cells) > 1)) > best:
                best, found = score, (above, delimiter)
        if best == (2, True):
            break
    if found:
        check_decoded(top[found[0]], options.encoding)
        return found
    first = next(line.strip() for line in top if line.strip())
    if "\0" in first:
        raise wrong_encoding(options.encoding)
    check_decoded(first, options.encoding)
    if fields:
        raise InputError(f"no header names {', '.join(fields)}; the file starts with {quoted(first)}. Add a header.")
    raise InputError(
        f"no header names an id or a path; the file starts with {quoted(first)}. "
        "Add a header, or name one with --column id=HEADER or --column path=HEADER."
    )


def _distinct(header: list[str]) -> list[str]:
    """Pad a repeated header with spaces, so that its cells are kept and `find_columns` sees the repeat."""
    keys: dict[str, None] = {}
    for number, cell in enumerate(header):
        key = cell.strip() or f"column {number + 1}"
        keys[key if key not in keys else key + " " * number] = None
    return list(keys)


def _fit(cells: list[str], width: int, fewest: int, delimiter: str) -> list[str]:
    if len(cells) < fewest or any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"the row has {len(cells)} cells and the header has {width}. "
            f"Give every column a cell, and put quotes round any that holds {delimiter!r} or a line break."
        )
    return cells[:width] + [""] * (width - len(cells))


def _cells(lines: Iterable[str], delimiter: str, above: int) -> Iterator[tuple[int, list[str] | InputError]]:
    """Each row's first line and its cells. Strict, because a stray quote otherwise swallows rows in silence."""
    row_length, last = 0, ""

    def feed() -> Iterator[str]:
        nonlocal row_length, last
        for last in lines:
            row_length += len(last)
            if row_length > MAX_RECORD:
                raise InputError(f"the row on line {start} is longer than {MAX_RECORD:,} characters. Check its quotes.")
            yield _QUOTES_ROUND_BAR.sub("|", last) if '"|"' in last and delimiter != "|" else last

    reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        start, row_length = above + reader.line_num + 1, 0
        try:
            yield start, next(reader)
        except StopIteration:
            return
        except csv.Error:
            end = above + reader.line_num
            if delimiter == "\t" and end == start:
                # Many programs write TSV with no quoting at all.
                yield start, last.rstrip("\n").split("\t")
            else:
                lost = f", so nothing up to line {end} could be read" if end > start else ""
                yield start, InputError(f"a quote is out of place{lost}. Double each quote inside a quoted cell.")
