"""Reads the lists that reviewers and cataloguers keep: decisions, words, and controlled vocabularies."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from vidann.core.errors import InputError
from vidann.sources import locations
from vidann.sources.columns import plain
from vidann.sources.files import Files
from vidann.sources.json_rows import json_rows
from vidann.sources.limits import MAX_NAME, MAX_TAG
from vidann.sources.manifests import manifest_format
from vidann.sources.options import SourceOptions
from vidann.sources.report import SourceReport
from vidann.sources.spreadsheets import from_text_cell
from vidann.sources.table_rows import table_rows
from vidann.sources.tags import read_tags
from vidann.sources.text_files import open_text, read_lines
from vidann.sources.values import as_text, check_decoded, checked_id, clean, limited, quoted, wrong_encoding

T = TypeVar("T")
Cells = Mapping[str, list[object]]

# Each field's headers, as patterns on the form that `plain` gives.
_DECISION_HEADERS = {"id": "id|videoid|video", "tag": "tag|label|keyword", "decision": "decision|verdict|action|review"}
_TERM_HEADERS = {
    "id": "id|uri|termid|conceptid|identifier|code|notation",
    "label": "label|(skos)?pref(erred)?(label|term)|term|tag|name",
    "other labels": r"((skos)?(alt|alternative|other|hidden)labels?|synonyms?|alias(es)?|usedfor|uf)\d*",
}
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
        video_id = checked_id(from_text_cell(cell_text(cells, "id", MAX_NAME)))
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
    """One tag a line."""
    address = locations.source_address(path)
    try:
        with open_text(address, files, options) as text:
            lines = list(read_lines(text))
        if any("\0" in line for line in lines[:2]):
            raise wrong_encoding(options.encoding)
        check_decoded("".join(lines), options.encoding)
        return [limited(word, "tag", MAX_TAG) for word in map(clean, lines) if word]
    except InputError as error:
        raise InputError(f"{locations.shown(address)}: {error}") from error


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
    name, form = locations.shown(address), manifest_format(address)
    try:
        with open_text(address, files, options) as text:
            if form in ("json", "jsonl", "ndjson"):
                rows = json_rows(text, options, lines=form != "json")
            else:
                rows = table_rows(text, options, lambda note: report.note(f"{name}: {note}"), headers)
            for row in rows:
                origin = f"{name}, line {row.line}"
                try:
                    if row.fault:
                        raise InputError(row.fault)
                    cells = {
                        field: [cell for header, cell in row.record.items() if re.fullmatch(pattern, plain(header))]
                        for field, pattern in headers.items()
                    }
                    if made := make(origin, cells):
                        yield made
                except InputError as error:
                    report.problem(f"{origin}: {error}")
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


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


def _part(cell: object, separator: str | None) -> list[object]:
    if isinstance(cell, list):
        return cell
    text = as_text(cell, "other labels")
    return list(text.split(separator) if separator else re.split(r"[|;\n]", text))
