"""Rows from CSV and TSV, as databases, scripts and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TextIO

from vidann.core.errors import InputError
from vidann.sources.columns import ALIASES, find_columns, plain
from vidann.sources.limits import MAX_COLUMNS, MAX_RECORD
from vidann.sources.options import SourceOptions
from vidann.sources.rows import Row
from vidann.sources.text_files import read_lines
from vidann.sources.values import check_decoded, quoted

DELIMITERS = ",;\t|"
# Room for a title, a date and some remarks above the header.
MAX_LINES_TO_HEADER = 50
# How much of each of those lines is searched for a field's name.
_HEADER_CHARACTERS = 100_000

# Kaggle's YouTube tables write tags as "a"|"b, c", which is not CSV until the inner quotes are gone.
_QUOTES_ROUND_BAR = re.compile(r'(?<!")"\|"(?!")')
# How exports keep a spreadsheet from dropping the zeros of 007.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


def table_rows(
    text: TextIO, options: SourceOptions, note: Callable[[str], None], fields: Mapping[str, str] | None = None
) -> Iterator[Row]:
    """For a table that is not a manifest, `fields` gives the pattern of each field's header."""
    # The module's own limit is 131,072 characters, and can only be set for the whole process.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    lines = read_lines(text)
    top = [line[:_HEADER_CHARACTERS] for line in islice(lines, MAX_LINES_TO_HEADER)]
    if not any(map(str.strip, top)) and not any(map(str.strip, lines)):
        return
    above, delimiter = _find_header(top, options, fields)
    if any(line.strip() for line in top[:above]):
        note(f"the header is on line {above + 1}. What stands above it was not read.")
    text.seek(0)
    rows = _cells(islice(read_lines(text), above, None), delimiter, above)
    _, header = next(rows)
    if isinstance(header, InputError):
        raise InputError(f"the header on line {above + 1} cannot be read: {header}")
    keys, names = _distinct(header), _names(header)
    # Programs that drop empty cells at the end of a row are common, but a privacy flag is never taken on trust.
    private = ({} if fields else find_columns(keys, options.columns)).get("private", ())
    fewest = max([min(2, len(keys)), *(keys.index(key) + 1 for key in private)])
    padded = False
    for line, cells in rows:
        if isinstance(cells, InputError):
            yield Row(line, fault=str(cells))
        elif (joined := "".join(cells)).strip() and not _repeats_header(line, cells, names):
            try:
                check_decoded(joined, text.encoding)
                fitted = cells if len(cells) == len(keys) else _fit(cells, len(keys), fewest, delimiter)
            except InputError as error:
                yield Row(line, fault=str(error))
                continue
            if len(cells) < len(keys) and not padded:
                padded = True
                note(f"line {line} is the first with too few cells. The last columns were taken to be empty.")
            yield Row(line, dict(zip(keys, map(_unguarded, fitted) if '="' in joined else fitted, strict=True)))


def _find_header(top: list[str], options: SourceOptions, fields: Mapping[str, str] | None) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter: whichever name an id or path and the most fields."""
    needed = {*ALIASES["id"], *ALIASES["path"], *(plain(options.columns.get(f, "id")) for f in ("id", "path"))} - {""}
    known = needed.union(*ALIASES.values(), map(plain, options.columns.values())) - {""}
    best, found = (0, 0), None
    for above, line in enumerate(top):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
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
    first = next(filter(None, map(str.strip, top)), "")
    check_decoded(first, options.encoding)
    if fields:
        raise InputError(f"no header names {', '.join(fields)}; the file starts with {quoted(first)}. Add a header.")
    raise InputError(
        f"no header names an id or a path; the file starts with {quoted(first)}. "
        "Add a header, or name one with --column id=HEADER or --column path=HEADER."
    )


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _repeats_header(line: int, cells: list[str], names: list[str]) -> bool:
    """Exports that were joined end to end each bring their header."""
    if cells[0].strip().lower() not in names:
        return False
    again = _names(cells)
    if again != names and len(set(again).intersection(names) - {""}) >= max(2, len(names) / 2):
        raise InputError(f"line {line} starts a table with other columns. Save each table in a file of its own.")
    return again == names


def _unguarded(cell: str) -> str:
    return found[1] if (found := _TEXT_FORMULA.fullmatch(cell)) else cell


def _distinct(header: list[str]) -> list[str]:
    """Pad a repeated header with spaces, so that its cells are kept and `find_columns` sees the repeat."""
    keys: dict[str, None] = {}
    if len(header) > MAX_COLUMNS:
        raise InputError(f"the header has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer.")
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
    row: list[str] = []
    row_length = 0

    def feed() -> Iterator[str]:
        nonlocal row_length
        for line in lines:
            row.append(line)
            row_length += len(line)
            if row_length > MAX_RECORD:
                raise InputError(f"the row on line {start} is longer than {MAX_RECORD:,} characters. Check its quotes.")
            yield _QUOTES_ROUND_BAR.sub("|", line) if '"|"' in line and delimiter != "|" else line

    reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        start, row_length = above + reader.line_num + 1, 0
        row.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        # Many programs write TSV with no quoting at all, so two quotes that pair up by chance would join rows.
        if delimiter == "\t" and len(row) == 1:
            cells = row[0].rstrip("\n").split("\t") if cells is None else cells
        elif delimiter == "\t" and cells and all(line.count("\t") == len(cells) - 1 > 0 for line in row):
            cells = None
        if cells is None:
            lost = f", so nothing up to line {start + len(row) - 1} could be read" if len(row) > 1 else ""
            yield start, InputError(f"a quote is out of place{lost}. Double each quote inside a quoted cell.")
        else:
            yield start, cells
