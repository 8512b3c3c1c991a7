"""Reads the lists that reviewers and cataloguers keep: decisions, words, and controlled vocabularies."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from vidann.core.errors import InputError
from vidann.sources import locations
from vidann.sources.columns import plain
from vidann.sources.files import Files
from vidann.sources.limits import MAX_NAME, MAX_TAG
from vidann.sources.manifests import file_rows, manifest_format
from vidann.sources.options import SourceOptions
from vidann.sources.report import SourceReport
from vidann.sources.spreadsheets import from_text_cell
from vidann.sources.tags import read_tags
from vidann.sources.text_files import naming, open_text, read_lines
from vidann.sources.values import as_text, check_decoded, checked_id, clean, limited, quoted

T = TypeVar("T")
Cells = Mapping[str, list[object]]

# Each field's headers, as patterns on the form that `plain` gives.
_DECISION_HEADERS = {"id": "id|videoid|video", "tag": "tag|label|keyword", "decision": "decision|verdict|action|review"}
_TERM_HEADERS = {
    "id": "id|uri|termid|conceptid|identifier|code|notation",
    "label": "label|(skos)?pref(erred)?(label|term)|term|tag|name",
    "other labels": r"((skos)?(alt|alternative|other|hidden)labels?|synonyms?|alias(es)?|usedfor|uf)\d*",
}
# A spreadsheet saves one column with quotes round some cells, and may add empty ones.
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')
_WORDS_HEADER = re.compile("(tag|label|keyword|word|term)s?", re.IGNORECASE)
_VERDICTS = {
    **dict.fromkeys(["accept", "accepted", "yes", "y", "true", "1"], "accept"),
    **dict.fromkeys(["reject", "rejected", "no", "n", "false", "0"], "reject"),
    "undo": "undo",
}


@dataclass(frozen=True, slots=True)
class ListedDecision:
    origin: str
    id: str
    tag: str
    verdict: str


@dataclass(frozen=True, slots=True)
class Term:
    origin: str
    id: str
    label: str
    other_labels: tuple[str, ...]


def read_decisions(path: str, options: SourceOptions, files: Files, report: SourceReport) -> Iterator[ListedDecision]:
    """A row whose decision is empty has not been reviewed yet, and is counted as passed over."""

    def decision(origin: str, cells: Cells) -> ListedDecision | None:
        word = cell_text(cells, "decision", MAX_NAME, needed=False)
        if not word:
            report.passed_over["rows with no decision"] += 1
            return None
        if word.lower() not in _VERDICTS:
            raise InputError(f"the decision is {quoted(word)}. Write accept, reject or undo.")
        video_id = from_text_cell(cell_id(cells, "id"))
        return ListedDecision(
            origin, video_id, from_text_cell(cell_text(cells, "tag", MAX_TAG)), _VERDICTS[word.lower()]
        )

    return read_rows(path, options, files, report, _DECISION_HEADERS, decision)


def read_terms(path: str, options: SourceOptions, files: Files, report: SourceReport) -> Iterator[Term]:
    def term(origin: str, cells: Cells) -> Term:
        # Labels such as `Smith, John` hold commas, so a comma parts them only when asked to.
        parted = (_part(cell, options.tag_separator) for cell in cells["other labels"])
        term_id = checked_id(cell_text(cells, "id", MAX_NAME))
        return Term(origin, term_id, cell_text(cells, "label", MAX_TAG), read_tags(parted, None))

    return read_rows(path, options, files, report, _TERM_HEADERS, term)


def read_words(path: str, options: SourceOptions, files: Files) -> list[str]:
    """One tag a line, perhaps under a header."""
    address = locations.source_address(path)
    delimiters = ",;\t" if manifest_format(address) == "csv" else "\t"
    words = []
    with naming(address), open_text(address, files, options) as text:
        for number, line in enumerate(read_lines(text), 1):
            check_decoded(line, text.encoding)
            word = clean(limited(line.strip().rstrip(delimiters), f"tag on line {number}", MAX_TAG))
            if cell := _QUOTED_CELL.fullmatch(word):
                word = cell[1].replace('""', '"').strip()
            elif any(delimiter in word for delimiter in delimiters):
                raise InputError(f"line {number} may be several cells. Keep one column, or put quotes round the tag.")
            if word and not (
                number == 1 and manifest_format(address) in ("csv", "tsv") and _WORDS_HEADER.fullmatch(word)
            ):
                words.append(word)
        if not words:
            raise InputError("no line is filled in. Check the file.")
    return words


def read_rows(
    path: str,
    options: SourceOptions,
    files: Files,
    report: SourceReport,
    headers: Mapping[str, str],
    make: Callable[[str, Cells], T | None],
) -> Iterator[T]:
    """What `make` gives for each row's origin and cells. A row that it refuses is reported, and the rest go on."""
    address = locations.source_address(path)
    name, is_empty = locations.shown(address), True
    with naming(address):
        for row in file_rows(address, files, options, lambda note: report.note(f"{name}: {note}"), headers):
            origin = f"{name}, line {row.line}"
            try:
                if row.fault:
                    raise InputError(row.fault)
                cells = {
                    field: [cell for header, cell in row.record.items() if re.fullmatch(pattern, plain(header))]
                    for field, pattern in headers.items()
                }
                if made := make(origin, cells):
                    is_empty = False
                    yield made
            except InputError as error:
                is_empty = False
                report.problem(f"{origin}: {error}")
    if is_empty:
        report.problem(f"{name}: no row is filled in. Check the file.")


def cell_text(cells: Cells, field: str, limit: int, *, needed: bool = True) -> str:
    if len(cells[field]) != 1:
        raise InputError(
            f"{'several columns could be' if cells[field] else 'no column is'} the {field}. Name one {field!r}."
        )
    (cell,) = cells[field]
    text = clean(limited(str(cell).lower() if isinstance(cell, bool) else as_text(cell, field), field, limit))
    if needed and not text:
        raise InputError(f"the {field} is empty. Fill it in.")
    return text


def cell_id(cells: Cells, field: str) -> str:
    """A video's id as it was written, since one that is a file's name may start with a space."""
    checked_id(cell_text(cells, field, MAX_NAME))
    return locations.printable(as_text(cells[field][0], field))


def _part(cell: object, separator: str | None) -> list[object]:
    if isinstance(cell, list):
        return cell
    text = as_text(cell, "other labels")
    return list(text.split(separator) if separator else re.split(r"[|;\n]", text))
