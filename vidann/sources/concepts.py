"""Reads the lists that go with concept detectors: definitions, judgements and reference shots."""

import re
from collections import Counter

from vidann.concepts.definitions import Concept, concept_key
from vidann.concepts.interface import LACKS, SHOWS, UNKNOWN
from vidann.concepts.judgements import Judgement, ReferenceShot
from vidann.core.errors import InputError
from vidann.sources.files import Files
from vidann.sources.limits import MAX_NAME, MAX_TAG
from vidann.sources.lists import Cells, cell_id, cell_text, read_rows
from vidann.sources.options import SourceOptions
from vidann.sources.report import SourceReport
from vidann.sources.times import Times
from vidann.sources.values import FORMULA_ERROR, NOTHING, checked_id, quoted

_CAPS = {
    "max_videos": "(max(imum)?)?(videos|clips)",
    "max_seconds": "max(imum)?(seconds|secs?|duration|length)(s|seconds)?",
}
_CONCEPT_HEADERS = {
    "name": "name|concept|conceptname",
    "query": "(youtube|search)?query",
    "category": "(youtube)?category",
    **_CAPS,
    "other cap": f"(?!(?:{'|'.join(_CAPS.values())})$)max.*",
}
_UNIT = "(time)?(s|secs?|seconds)?"
_SPAN_HEADERS = {
    "video": "video|videoid|videoname",
    "start": f"(start|begin|from|in){_UNIT}|timestart",
    "end": f"(end|stop|to|out){_UNIT}|timeend",
}
_JUDGEMENT_HEADERS = {
    **_SPAN_HEADERS,
    "concept": "concept|conceptname|topic|feature",
    "judgement": "judge?ment|relevance|relevant|verdict",
}
_SHOT_HEADERS = {**_SPAN_HEADERS, "shot": "shot|shotid|shotname"}

_JUDGEMENTS = {
    word: relevance
    for relevance, words in {
        SHOWS: "shows,show,shown,yes,y,true,t,positive,pos,p,relevant,present,+",
        LACKS: "lacks,lack,no,n,false,f,negative,neg,not relevant,non relevant,nonrelevant,irrelevant,absent,not shown",
        UNKNOWN: "unjudged,not judged,pooled,skip,skipped,unknown,unsure,?",
    }.items()
    for word in words.split(",")
}
# The paper's table has a dash where a concept has no category.
_NO_VALUE = NOTHING | {"-", "–", "—", "none"}


def read_concepts(path: str, options: SourceOptions, files: Files, report: SourceReport) -> list[Concept]:
    """Of two rows with one name, the first stands."""
    origins: dict[str, str] = {}
    times = Times()

    def concept(origin: str, cells: Cells) -> Concept:
        name, query = " ".join(cell_text(cells, "name", MAX_TAG).split()), cell_text(cells, "query", MAX_NAME)
        if concept_key(name) in origins:
            raise InputError(f"{quoted(name)} is already defined ({origins[concept_key(name)]}). Rename one.")
        if FORMULA_ERROR.fullmatch(query):
            raise InputError(f"a spreadsheet has replaced the query with {query}. Type it again, with a word first.")
        if any(cell not in ("", None) for cell in cells["other cap"]):
            raise InputError("a column holds a cap that is not known. Name it 'max_videos' or 'max_seconds'.")
        videos, seconds = _optional(cells, "max_videos"), _optional(cells, "max_seconds")
        try:
            made = Concept(
                name,
                query,
                _optional(cells, "category"),
                _count(videos) if videos else None,
                times.seconds(max_seconds=seconds)[0] if seconds else None,
            )
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        origins[concept_key(name)] = origin
        return made

    return list(read_rows(path, options, files, report, _CONCEPT_HEADERS, concept))


def read_judgements(path: str, options: SourceOptions, files: Files, report: SourceReport) -> list[Judgement]:
    """A row whose judgement is empty is counted as passed over. Concepts keep their spelling; see `concept_key`."""
    times = Times()

    def judgement(origin: str, cells: Cells) -> Judgement | None:
        word = cell_text(cells, "judgement", MAX_TAG, needed=False)
        if word in NOTHING:
            report.passed_over["rows with no judgement"] += 1
            return None
        return Judgement(origin, *_span(cells, times), cell_text(cells, "concept", MAX_TAG), _relevance(word))

    return list(read_rows(path, options, files, report, _JUDGEMENT_HEADERS, judgement))


def read_reference_shots(path: str, options: SourceOptions, files: Files, report: SourceReport) -> list[ReferenceShot]:
    """In the file's order. A shot with no id is called VIDEO_N, for the video's Nth row."""
    times = Times()
    origins: dict[str, str] = {}
    rows: Counter[str] = Counter()

    def shot(origin: str, cells: Cells) -> ReferenceShot:
        # Counted first, so that a bad row does not rename those after it.
        rows[tidy := cell_text(cells, "video", MAX_NAME)] += 1
        video, start, end = _span(cells, times)
        name = checked_id(_optional(cells, "shot")) or f"{tidy}_{rows[tidy]}"
        if name in origins:
            raise InputError(
                f"the shot {quoted(name)} is already listed ({origins[name]}). "
                "Give each an id that no other video uses, or leave the column out."
            )
        origins[name] = origin
        return ReferenceShot(origin, name, video, start, end)

    return list(read_rows(path, options, files, report, _SHOT_HEADERS, shot))


def _optional(cells: Cells, field: str) -> str:
    text = cell_text(cells, field, MAX_NAME, needed=False) if cells[field] else ""
    return "" if text in _NO_VALUE else text


def _count(text: str) -> int:
    found = re.fullmatch(r"(\d{1,9}|\d{1,3}(?:[,.' \u202f]\d{3}){1,2})(?:[.,]00?)?", text)
    if not found:
        raise InputError(f"max_videos is {quoted(text)}. Write a whole number, or leave it empty for no cap.")
    return int(re.sub(r"\D", "", found[1]))


def _span(cells: Cells, times: Times) -> tuple[str, float, float]:
    video = cell_id(cells, "video")
    start, end = times.seconds(start=cell_text(cells, "start", MAX_TAG), end=cell_text(cells, "end", MAX_TAG))
    if end <= start:
        raise InputError(f"the end, {end:g} s, is not after the start, {start:g} s. Correct one of them.")
    return video, start, end


def _relevance(word: str) -> int:
    if grade := re.fullmatch(r"(\+?\d|[-−]1)(?:[.,]0+)?(?:[eE]\+?0+)?", word):
        return min(int(grade[1].replace("−", "-")), SHOWS)
    relevance = _JUDGEMENTS.get(re.sub(r"[\s_-]+", " ", word.lower()))
    if relevance is None:
        raise InputError(f"the judgement is {quoted(word)}. Write shows, lacks or unjudged, or 1, 0 or -1.")
    return relevance
