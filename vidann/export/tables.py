"""JSON Lines, and CSV for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from vidann.sources.spreadsheets import as_text_cell
from vidann.storage.catalog import to_json
from vidann.storage.status import VideoState

# Without the byte-order mark, Excel reads the file in the machine's own code page.
CSV_START = '\ufeff"id","title","tag","tag_id","kind","score","start","end","decision"\r\n'


def json_line(video: VideoState) -> str:
    return to_json(asdict(video)) + "\n"


def csv_rows(video: VideoState) -> str:
    """The last column is for a reviewer to fill in, and `vidann review import` to read."""
    rows: list[Sequence[object]] = [
        *((one.tag, one.id, "suggested", one.score, *next(iter(one.evidence.seconds), ("", ""))) for one in video.tags),
        *((tag, "", "accepted", "", "", "") for tag in video.accepted),
        *((tag, "", "rejected", "", "", "") for tag in video.rejected),
        *((hit.concept, "", "concept", hit.score, hit.start, hit.end) for hit in video.concepts),
    ]
    return _written((video.id, video.title, *row, "") for row in rows or [("",) * 6])


def _written(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    # Quoted, a cell stays whole even where the spreadsheet expects semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows([as_text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()
