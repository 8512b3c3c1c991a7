"""Reads TREC's judgements (qrels) and runs. Fields are parted by white space, and ids are percent-decoded."""

import re
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import unquote

from vidann.core.errors import InputError
from vidann.sources import locations
from vidann.sources.files import Files
from vidann.sources.options import SourceOptions
from vidann.sources.report import SourceReport
from vidann.sources.text_files import naming, open_text, read_lines
from vidann.sources.values import check_decoded, clean, quoted

T = TypeVar("T")


def read_qrels(path: str, options: SourceOptions, files: Files, report: SourceReport) -> dict[str, dict[str, int]]:
    """Grades by topic and shot. A negative one means pooled but not judged."""

    def grade(fields: list[str]) -> int:
        if not re.fullmatch(r"[-+]?\d{1,9}", fields[3]):
            raise InputError(f"the relevance is {quoted(fields[3])}. Write a whole number, such as 1, 0 or -1.")
        return int(fields[3])

    return _read(path, options, files, report, "TOPIC 0 SHOT RELEVANCE", grade)


def read_run(path: str, options: SourceOptions, files: Files, report: SourceReport) -> dict[str, dict[str, float]]:
    """Scores by topic and shot. Ranks are ignored, as by trec_eval."""

    def score(fields: list[str]) -> float:
        # Single precision ends at 3e38, and that is what scores are compared in.
        if not re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", fields[4]) or abs(float(fields[4])) > 3e38:
            raise InputError(f"the score is {quoted(fields[4])}. Write a number, with a decimal point.")
        return float(fields[4])

    return _read(path, options, files, report, "TOPIC Q0 SHOT RANK SCORE RUN", score)


def _read(
    path: str, options: SourceOptions, files: Files, report: SourceReport, layout: str, value: Callable[[list[str]], T]
) -> dict[str, dict[str, T]]:
    address = locations.source_address(path)
    name, width = locations.shown(address), len(layout.split())
    topics: dict[str, dict[str, T]] = {}

    def add(fields: list[str]) -> None:
        if len(fields) != width:
            raise InputError(f"the line has {len(fields)} fields. Write {layout}, with %20 for a space in an id.")
        topic, shot, given = _decoded(fields[0]), _decoded(fields[2]), value(fields)
        if shot in topics.setdefault(topic, {}):
            raise InputError(f"{quoted(shot)} is already listed for {quoted(topic)}. Remove one of the lines.")
        topics[topic][shot] = given

    with naming(address), open_text(address, files, options) as text:
        for number, line in enumerate(read_lines(text), 1):
            try:
                check_decoded(line, text.encoding)
                if (fields := clean(line).split()) and not fields[0].startswith("#"):
                    add(fields)
            except InputError as error:
                report.problem(f"{name}, line {number}: {error}")
    if not topics:
        report.problem(f"{name}: no line could be used. Each must read {layout}.")
    return topics


def _decoded(field: str) -> str:
    return locations.printable(unquote(field, errors="surrogateescape")) if "%" in field else field
