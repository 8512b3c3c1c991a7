"""Each format as a stream of text, and as a file for each video."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Literal, get_args

import numpy as np

from vidann.concepts.interface import Spans
from vidann.core.errors import UsageError
from vidann.export import google
from vidann.export.tables import CSV_START, csv_rows, json_line
from vidann.export.videos import Filters, chosen_pages
from vidann.export.webvtt import webvtt
from vidann.pipeline.extract.thumbnails import read_pictures
from vidann.pipeline.services import Services
from vidann.storage.status import VideoState

Format = Literal["jsonl", "csv", "vtt", "google"]
FORMATS: tuple[str, ...] = (*get_args(Format), "sidecar")
# Never NAME.json, which would replace an uploader's sidecar, and teach the models their own suggestions.
ENDINGS = {"sidecar": ".vidann.json", "vtt": ".vidann.vtt", "google": ".vidann-google.json"}


def stream(services: Services, form: str, filters: Filters) -> Iterator[str]:
    """Wrong arguments raise at once, before anything is written."""
    if form == "sidecar" or (form == "vtt" and len(filters.ids) != 1):
        one = "one video, or " * (form == "vtt")
        raise UsageError(f"{form} is a file for each video. Name {one}a folder with --to.")
    chosen = chosen_pages(services, filters)
    if form == "google":
        return _response(text for _, text in _results(services, chosen))
    if form == "csv":
        return (text for part in ([CSV_START], ("".join(map(csv_rows, page)) for page in chosen)) for text in part)
    if form not in FORMATS:
        raise _unknown(form)
    return ("".join(map(webvtt if form == "vtt" else json_line, page)) for page in chosen)


def files(services: Services, form: str, filters: Filters) -> Iterator[tuple[str, str]]:
    """Each video's id, and its file's text."""
    if form not in FORMATS:
        raise _unknown(form)
    if form not in ENDINGS:
        raise UsageError(f"{form} is one file for all videos. In place of --to, write: > tags.{form}")
    chosen = chosen_pages(services, filters)
    if form == "google":
        return ((video_id, "".join(_response([text]))) for video_id, text in _results(services, chosen))
    return ((video.id, webvtt(video) if form == "vtt" else _sidecar(video)) for page in chosen for video in page)


def _sidecar(video: VideoState) -> str:
    return json.dumps(asdict(video), ensure_ascii=False, indent=2) + "\n"


def _results(services: Services, chosen: Iterable[list[VideoState]]) -> Iterator[tuple[str, str]]:
    for page in chosen:
        pictured = read_pictures(services, [video.id for video in page])
        shots: dict[str, Spans] = {video_id: found.shots.copy() for video_id, found in pictured}
        for video in page:
            yield video.id, google.annotation_results(video, shots.get(video.id, np.empty((0, 2))))


def _response(results: Iterable[str]) -> Iterator[str]:
    yield google.START
    yield from ("," * bool(place) + text for place, text in enumerate(results))
    yield google.END


def _unknown(form: str) -> UsageError:
    return UsageError(f"There is no format {form!r}. Choose from: {', '.join(FORMATS)}.")
